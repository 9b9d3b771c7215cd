"""Korean from end to end, on real weights. Whisper `base` listens, so the limits are loose."""

import asyncio

import numpy as np
import pytest
from browsing import launched
from playwright.sync_api import expect
from sounds import load, silence
from wyoming.client import AsyncTcpClient
from wyoming.tts import Synthesize, SynthesizeVoice

from voxken import HeardTurn, ReplyAudio, ReplyEnded, Voxken
from voxken.audio import samples
from voxken.core.errors import ModelUnavailable
from voxken.engines.tts.supertonic import Supertonic
from voxken.evaluation.text_errors import errors_and_length
from voxken.tts.text.reading import read_aloud

GREETING = "안녕하세요, 반갑습니다."


@pytest.fixture(scope="module")
def hear(household):
    def transcript(sound, rate=24_000, language="ko"):
        if isinstance(sound, bytes):
            sound = np.frombuffer(sound, "<i2")
        else:
            sound = np.concatenate([chunk.samples for chunk in sound])
        return household.turn(sound, rate, language=language).text

    return transcript


def is_understood(text, transcript):
    said, heard = (" ".join(p for p, _ in read_aloud([each], "ko")) for each in (text, transcript))
    return np.divide(*errors_and_length(said, heard, "ko")) < 0.25


def test_kokoro_speaks_when_no_other_engine_can_and_says_so(household, hear, monkeypatch):
    def refuse(*_):
        raise ModelUnavailable("refused")

    synthesizer = household._wiring().synthesizer()
    monkeypatch.setattr(Supertonic, "start", refuse)
    monkeypatch.setattr(synthesizer, "_started", set())
    monkeypatch.setattr(synthesizer, "_refusals", {})
    # OpenAI's clients always name a voice, and the stock ones are English.
    reply = household.say("오늘은 날씨가 맑고 따뜻합니다.", voice="af_alloy", language="ko")
    assert is_understood("오늘은 날씨가 맑고 따뜻합니다.", hear(reply))
    assert reply.to_dict()["fallbacks"] == ["kokoro speaks 'ko', as supertonic: refused"]


@pytest.mark.parametrize(
    ("text", "voice", "spoken"),
    [
        ("오후 3시 30분에 사과 5개가 와요.", None, "오후 세 시 삼십 분에 사과 다섯 개가 와요."),
        ("모두 12,500원입니다.", "km_blend", "모두 만 이천오백 원입니다."),
    ],
)
def test_numbers_and_counters_are_understood(household, tmp_path, text, voice, spoken):
    reply = household.say(text, engine="kokoro", voice=voice)
    sound = np.concatenate([chunk.samples for chunk in reply])
    with Voxken(tmp_path, settings={"model": "small"}) as listener:  # `base` misses "다섯 개"
        assert is_understood(text, listener.turn(sound, 24_000, language="ko").text)
    assert reply.to_dict()["spoken_text"] == spoken


def test_an_english_word_keeps_the_korean_voice(household, hear):
    (chunk,) = household.say("지금 YouTube 영상을 찾았어요.", engine="kokoro")
    assert chunk.language == "ko"
    assert is_understood("지금 유튜브 영상을 찾았어요.", hear([chunk]))


def test_a_hangul_name_keeps_the_english_voice(household, hear):
    (chunk,) = household.say("I told 민아 about it!")
    assert (chunk.language, chunk.text) == ("en", "I told Mina about it!")
    assert hear([chunk], language="en").rstrip(".!") == "I told Mina about it"


def test_a_person_is_addressed_with_the_right_particle(voice, hear):
    voice.enroll("지훈", samples.enrolment("john"))
    replies = [
        list(voice.say(text, to="지훈", engine="kokoro"))
        for text in ("{name}는 지금 집에 있어요.", "밥 먹자.")
    ]
    assert [" ".join(chunk.text for chunk in reply) for reply in replies] == [
        "지훈은 지금 집에 있어요.",
        "지훈아, 밥 먹자.",
    ]
    assert is_understood("지훈은 지금 집에 있어요.", hear(replies[0]))


def test_a_live_korean_turn_is_answered_in_korean(household, hear, corpus):
    clip = corpus("korean", "test")[0]
    with household.stream(reply=lambda _: iter(["네, 알겠", "습니다."]), realtime=False) as stream:
        for part in (load(clip.path), silence(1)):
            stream.push(part.samples)
        stream.end()
        events = list(stream)
    assert {event.turn.language for event in events if isinstance(event, HeardTurn)} == {"ko"}
    assert [event.text for event in events if isinstance(event, ReplyEnded)] == ["네, 알겠습니다."]
    chunks = [event.chunk for event in events if isinstance(event, ReplyAudio)]
    assert is_understood("네, 알겠습니다.", hear(chunks, chunks[0].sample_rate))


def test_wyoming_speaks_korean(server, hear):
    async def synthesize():
        async with AsyncTcpClient("127.0.0.1", server.wyoming) as client:
            await client.write_event(Synthesize(GREETING, SynthesizeVoice("auto-ko")).event())
            events = [await client.read_event()]
            while events[-1].type in ("audio-start", "audio-chunk"):
                events.append(await client.read_event())
            return events

    start, *chunks, stop = asyncio.run(asyncio.wait_for(synthesize(), 120))
    assert stop.type == "audio-stop"
    assert is_understood(GREETING, hear(b"".join(c.payload for c in chunks), start.data["rate"]))


def test_http_says_a_sentence_with_a_hangul_name_to_its_end(server, hear):
    asked = {"input": "I told 민아 about it.", "voice": "alloy", "response_format": "pcm"}
    response = server.http.post("/v1/audio/speech", json=asked, headers=server.key)
    assert hear(response.content, language="en").endswith("about it.")


def test_the_page_speaks_korean(server, hear):
    sounds = []

    def listen_in(route):
        sounds.append((response := route.fetch()).body())
        route.fulfill(response=response)

    with launched(samples.turn("john")) as browser:
        page = browser.new_page(locale="ko-KR")
        page.route("**/audio/speech", listen_in)
        page.goto(server.link)
        page.locator("#say-text").fill(GREETING)
        page.locator("#say-text").press("Enter")
        expect(page.locator("#say")).to_have_attribute("data-state", "speaking", timeout=60_000)
    assert is_understood(GREETING, hear(sounds[0]))
