"""The `wyoming` client, sending events in Home Assistant's order."""

import asyncio
import json
import re
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from serving import active, served
from sounds import eventually, spoken, turn_of
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event, write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)

from voxken import PcmEncoder


async def exchange(server, messages, last):
    async with AsyncTcpClient("127.0.0.1", server.wyoming) as client:
        for message in messages:
            await client.write_event(message if isinstance(message, Event) else message.event())
        events = []
        while event := await asyncio.wait_for(client.read_event(), 60):
            events.append(event)
            if event.type == last:
                break
        return events


def ask(server, messages, last):
    return asyncio.run(exchange(server, messages, last))


def speech(name, rate=16_000, channels=1, **asked):
    audio = turn_of(name) if isinstance(name, str) else name
    data = PcmEncoder(16_000, rate, channels).push(audio.samples)
    chunks = [AudioChunk(rate, 2, channels, data[n : n + 1024]) for n in range(0, len(data), 1024)]
    return [
        Transcribe(language="en-US", **asked),
        AudioStart(rate, 2, channels),
        *chunks,
        AudioStop(),
    ]


def heard(household, events):
    data = b"".join(event.payload for event in events if event.type == "audio-chunk")
    return household.turn(np.frombuffer(data, "<i2"), events[0].data["rate"]).text.lower()


def test_info_offers_both_services(server):
    info = Info.from_event(ask(server, [Event("unheard-of"), Describe()], "info")[0])
    assert {"en", "ko"} < set(info.asr[0].models[0].languages)
    assert (info.tts[0].supports_synthesize_streaming, info.satellite) == (True, None)
    voices = {voice.name: voice.languages for voice in info.tts[0].voices}
    assert (voices["af_heart"], voices["auto-ko"]) == (["en"], ["ko"])


def test_sixteen_clients_get_their_own_transcripts(server):
    async def main():
        names = ["john", "linda"] * 8
        asked = (exchange(server, speech(name, 44_100, 2), "transcript") for name in names)
        return await asyncio.gather(*asked)

    texts = [events[0].data["text"] for events in asyncio.run(main())]
    assert ["weather" in text for text in texts] == [True, False] * 8
    assert texts[0] == "What is the weather like tomorrow morning?"


def test_the_context_comes_back_with_the_speaker_of_that_request_alone(server):
    forged = {"room": "kitchen", "speaker": {"name": "John"}}
    messages = [*speech("cori", context=forged), *speech("john")[1:], Synthesize("")]
    stranger, john = (event.data["context"] for event in ask(server, messages, "audio-stop")[:2])
    assert (stranger["room"], stranger["speaker"]["name"]) == ("kitchen", None)
    assert (list(john), john["speaker"]["name"]) == (["speaker"], "John")
    assert "attributes" not in john["speaker"]


def test_names_and_terms_guide_the_recogniser_however_many_they_are(server):
    audio = spoken("Ask Meenah to start the Roombah.")
    terms = ["Roombah", *(f"lamp number {number}" for number in range(500))]
    plain, guided = (
        ask(server, speech(audio, **asked), "transcript")[0].data["text"]
        for asked in ({}, {"transcript_names": ["Meenah"], "transcript_terms": terms})
    )
    assert [re.findall("Meenah|Roombah", text) for text in (plain, guided)] == [
        [],
        ["Meenah", "Roombah"],
    ]


def test_no_audio_gives_an_empty_transcript_and_the_next_works(server):
    first, second = ask(
        server, [AudioStop(), *speech("john"), AudioStop(), Synthesize("")], "audio-stop"
    )[:2]
    assert (first.data["text"], "weather" in second.data["text"]) == ("", True)


def test_plain_speech(server, household):
    events = ask(
        server, [Synthesize("Close the window.", SynthesizeVoice("auto-en"))], "audio-stop"
    )
    assert events[0].type == "audio-start"
    assert "close the window" in heard(household, events)


def test_streamed_speech_does_not_say_the_repeated_text(server, household):
    parts = ["Close the **win", "dow**. Then lock", " the door."]
    messages = [
        SynthesizeStart(),
        *map(SynthesizeChunk, parts),
        Synthesize("".join(parts)),
        SynthesizeStop(),
    ]
    events = ask(server, messages, "synthesize-stopped")
    assert [event.type for event in events[-2:]] == ["audio-stop", "synthesize-stopped"]
    assert (heard(household, events).count("window"), "door" in heard(household, events)) == (
        1,
        True,
    )


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (Synthesize("Hi", SynthesizeVoice("nobody")), "no voice"),
        (Synthesize("Hi", SynthesizeVoice("de_DE-thorsten-low")), "is installed"),
        (Event("transcribe", {"context": "kitchen"}), "must be an object"),
        (Event("transcribe", {"transcript_names": "Mina"}), "must be lists"),
        (Synthesize("a " * 11_000), "limit"),
        (AudioChunk(0, 2, 1, b"ab"), "cannot read PCM"),
        (AudioChunk(4000, 1, 1, bytes(4000 * 302)), "limit"),
        (Event("audio-chunk", {"rate": 16_000}), "malformed"),
    ],
    ids=range(8),
)
def test_an_error_is_named_and_the_connection_closed(server, message, cause):
    assert cause in ask(server, [message], None)[-1].data["text"]


def test_an_absurd_length_is_refused_and_a_leaver_is_cancelled(server):
    with socket.create_connection(("127.0.0.1", server.wyoming), 60) as client:
        client.sendall(b'{"type": "audio-chunk", "payload_length": 99999999999}\n')
        assert b"larger than the limit" in client.makefile("rb").read()
    ask(server, [Synthesize("This is one more sentence. " * 600)], "audio-chunk")
    eventually(lambda: active(server, "jobs") == 0)


@pytest.fixture(scope="module")
def strict(household):
    """A server with a webhook, one allowed client, little patience and an old setting."""
    posted = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(500)

    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        with served(
            household.settings.home,
            *("--wyoming-webhook", f"http://127.0.0.1:{hook.server_port}/"),
            *("--wyoming-client", "127.0.0.1/32"),
            SERVE__WYOMING_TEMPLATE="{name}: {text}",
            SERVE__IDLE_SECONDS=1,
            SERVE__MAX_HELD_BYTES=5_000_000,
            SPEECH__ENGINE="piper",
        ) as own:
            own.posted = posted
            yield own
        hook.shutdown()


def connected(server, *messages):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", server.wyoming))
    send(client, *messages)
    return client


def send(client, *messages):
    with client.makefile("wb") as file:
        for message in messages:
            write_event(message.event(), file)


def test_the_webhook_gets_the_speaker_and_the_text_stays_plain(strict):
    named = ask(strict, speech("john", context={"room": "hall"}), "transcript")[0].data["text"]
    ask(strict, speech("cori"), "transcript")
    assert named.startswith("What is")
    assert "wyoming_template' has no effect" in "".join(strict.log)
    assert [(turn["speaker"]["name"], turn.get("context")) for turn in strict.posted] == [
        ("John", {"room": "hall"}),
        (None, None),
    ]


def test_another_address_is_refused(strict):
    with socket.create_connection(("127.0.0.1", strict.wyoming), 60, ("127.0.0.2", 0)) as other:
        assert b"not allowed" in other.makefile("rb").read()


def test_clients_that_stall_give_their_slots_back(strict):
    with (
        connected(strict) as silent,
        connected(strict, Synthesize("This is one more sentence. " * 8)) as deaf,
        connected(strict, SynthesizeStart()) as pinging,
    ):
        assert deaf.recv(1)

        def ping_and_count():
            with suppress(OSError):
                send(pinging, Ping())
            time.sleep(0.1)
            return active(strict, "jobs")

        eventually(lambda: ping_and_count() == 0)
        assert silent.recv(1) == b""


def test_audio_is_admitted_by_its_decoded_length_and_given_back(strict):
    def held():
        return float(re.search(r"\nvoxken_held_bytes (\S+)", strict.http.get("/metrics").text)[1])

    long = AudioChunk(4000, 1, 1, bytes(4000 * 200))  # 0.8 MB, and 12.8 MB once decoded
    with connected(strict, long, Ping()) as first:
        assert first.recv(1)
        assert "limit of audio" in ask(strict, [long], None)[-1].data["text"]
    eventually(lambda: held() == 0)
