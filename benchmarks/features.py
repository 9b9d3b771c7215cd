"""Speaking, enrolling, checking and transcribing: each interface beside its peer, warm."""

import socket
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
from clients import running
from corpus import (
    audio_of,
    by_speaker,
    dev_other,
    enrolment_sets,
    reading,
    seconds_of,
    size_and_parts,
    word_error_percent,
)
from enrolment import half_and_half
from figures import publish, table
from peers import THREADS, Campplus, FasterWhisper, installed, sherpa_diarizer, skipped
from serving import served, wav
from speech import REPLIES, first_ms, spoken, word_errors
from timing import ms, race, with_ratio
from wyoming.event import read_event, write_event
from wyoming.tts import Synthesize

from voxken import Voxken
from voxken.engines.tts.scripts.framing import REQUEST
from voxken.engines.tts.sidecar import read_reply

DIARIZER, WHISPER = "sherpa-onnx", "faster-whisper"


def upload(audio):
    return {"file": ("a.wav", wav(audio))}


def saying(voice, server, started, sized):
    def floats(data):
        return np.frombuffer(data, "<i2") / np.float32(32768)

    def over_http(text):
        asked = {"input": text, "response_format": "pcm"}
        with server.http.stream("POST", "/v1/audio/speech", json=asked) as response:
            yield from map(floats, response.iter_bytes(2400))

    def over_wyoming(text):
        with socket.create_connection(("127.0.0.1", server.wyoming)) as line:
            write_event(Synthesize(text).event(), file := line.makefile("rwb"))
            while (event := read_event(file)).type != "audio-stop":
                if event.payload:
                    yield floats(event.payload)

    def over_frames(text):
        sidecar.stdin.write(REQUEST.pack(1, len(text.encode())) + text.encode())
        yield read_reply(replies, 1).samples

    command = running("-m", "voxken", "sidecar", "tts", VOXKEN_HOME=str(voice.settings.home))
    sidecar = started.enter_context(command)
    replies = open(sidecar.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115
    assert replies.readline() == b"READY\n"
    sources = {
        "Library": lambda text: (chunk.samples for chunk in voice.say(text)),
        "HTTP": over_http,
        "Wyoming": over_wyoming,
        "Sidecar": over_frames,
    }
    runners = {label: partial(spoken, source) for label, source in sources.items()}
    texts, count = REPLIES[::4][: sized(6)], sized(6)
    short = race(runners, texts, warm_up="Warming up, with 2 clauses.")
    long = race(runners, [" ".join(REPLIES[1::4][:count])])
    rows = [
        ("A reply, first audio", *(f"{first_ms(runs):.0f}" for runs in short.values())),
        ("A reply, whole", *map(ms, short.values())),
        (f"{count} replies as one, whole", *map(ms, long.values())),
        ("WER, heard by `base`", *(word_errors(voice, texts, runs) for runs in short.values())),
    ]
    publish("speech-interfaces", table(["ms", *sources], rows))


def households(sized):
    """The usual five sets of some people, and the five longest recordings of some."""
    longest = [
        sorted(own, key=seconds_of, reverse=True)[:5] for own in by_speaker(dev_other()).values()
    ]
    longest.sort(key=lambda own: -sum(map(seconds_of, own)))
    longest = [list(map(audio_of, own)) for own in longest[: sized(2)]]
    for people in (list(enrolment_sets("en").values())[: sized(5)], longest):
        yield f"{np.mean([[a.seconds for a in own] for own in people]):.0f} s", people


def enrolling(voice, server, _, sized):
    embed, diarizer = Campplus(), installed(DIARIZER, sherpa_diarizer, 0.9)

    def is_one_voice(audio):
        return diarizer.process(audio.samples).num_speakers == 1

    def averaged(sets):
        return np.mean([embed(audio.samples) for audio in sets], axis=0).any()

    def over_http(sets):
        asked = {"name": "A", "challenge": False, "replace": True}
        number = server.http.post("/v1/enrollments", json=asked, headers=server.key).json()["id"]
        for audio in sets:
            path = f"/v1/enrollments/{number}/sets"
            progress = server.http.post(path, files=upload(audio), headers=server.key).json()
        return progress["stage"] == "enrolled"

    def row(job, runs):
        peer = runs["Peer"]
        cells = (with_ratio(runs.get(own, {}), peer, runs.get(own)) for own in enrollers)
        passed = (f"{sum(runs[own].results)}" if runs[own] else "" for own in ("Peer", "Library"))
        return job, *cells, f"{' / '.join(passed)} of {len(runs['Library'])}"

    enrollers = {
        "Peer": diarizer and (lambda sets: averaged(sets) & all([*map(is_one_voice, sets)])),
        "CAM++ alone, with no checks": averaged,
        "Library": lambda sets: bool(voice.enroll("A", sets, replace=True)),
        "HTTP": over_http,
    }
    checkers = {"Peer": diarizer and is_one_voice, "Library": lambda audio: voice.check(audio).ok}
    rows = []
    for length, people in households(sized):
        runs = race(enrollers, people, warm_up=None if rows else people[0])
        rows.append(row(f"Enrol, five sets of {length}", runs))
        rows.append(row(f"Check, {length}", race(checkers, [a for own in people for a in own])))
    mixtures = list(half_and_half(enrolment_sets("en"), sized(100)))
    rows.append(row("Check, two voices, which should not pass", race(checkers, mixtures)))
    header = "P50 ms", *enrollers, "Pass, peer / library"
    publish("enrolment-speed", table(header, rows), skipped(DIARIZER))


def transcribing(voice, server, _, sized):
    whisper = installed(WHISPER, FasterWhisper, "base")
    diarizer = installed(DIARIZER, sherpa_diarizer, 0.5)

    def peer(audio):
        diarizer.process(audio.samples)
        return whisper(audio.samples, "en", without_timestamps=False)

    def over_http(audio):
        fields = {"language": "en", "response_format": "diarized_json"}
        answer = server.http.post("/v1/audio/transcriptions", files=upload(audio), data=fields)
        return answer.json()["text"]

    def in_process(audio):
        return " ".join(part.text for part in voice.transcribe(audio, language="en").segments)

    runners = {"Peer": whisper and diarizer and peer, "Library": in_process, "HTTP": over_http}
    rows = []
    for count, rounds in ((sized(5), sized(2)), (sized(60), 1)):
        audio, text = reading(count)
        runs = race(runners, [audio] * rounds, warm_up=None if rows else reading(1)[0])
        rates = (
            f"{word_error_percent([text], own.results[:1]):.1f}" if own else ""
            for own in runs.values()
        )
        times = (with_ratio(own, runs["Peer"], own) for own in runs.values())
        rows.append((f"{audio.seconds:.0f} s", *times, ", ".join(rates)))
    header = "Recording, ms", *runners, "WER, same order"
    publish("transcribe", table(header, rows), skipped(WHISPER, DIARIZER))


if __name__ == "__main__":
    size, parts = size_and_parts(__doc__, saying, enrolling, transcribing)
    for part in parts:
        with TemporaryDirectory() as home, Voxken(home, THREADS) as opened, ExitStack() as stack:
            opened.warm()
            part(opened, stack.enter_context(served(home)), stack, size)
