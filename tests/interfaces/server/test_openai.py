"""The real `openai` client against the server."""

import base64
import json

import numpy as np
import openai
import pytest
from serving import active
from sounds import encoded, eventually, sets_of, silence, spoken, turn_of
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from voxken import PcmEncoder
from voxken.core.audio import Audio, Span, joined

QUESTION = "What is the weather like tomorrow morning?"


def file_of(*parts):
    return "clip.wav", encoded(joined(parts), "wav", "pcm_s16le")


JOHN = file_of(turn_of("john"))
MEETING = file_of(turn_of("john"), silence(0.5), turn_of("cori"), silence(0.5), turn_of("linda"))


@pytest.fixture
def client(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="anything") as opened:
        yield opened


@pytest.fixture
def transcribe(client):
    return lambda file=JOHN, **options: client.audio.transcriptions.create(
        file=file, model="whisper-1", **options
    )


def test_every_plain_format(transcribe):
    assert transcribe().text == transcribe(response_format="text").strip() == QUESTION
    assert transcribe(response_format="srt").splitlines()[::2] == ["1", QUESTION]
    assert transcribe(response_format="vtt").splitlines()[::3] == ["WEBVTT", QUESTION]
    assert all(word in transcribe(MEETING).text for word in ("weather", "door", "lights"))
    assert all(-5 < each.logprob <= 0 for each in transcribe(include=["logprobs"]).logprobs)
    assert transcribe(languages=["ko", "en"]).languages[0].code == "en"


def test_verbose_json_has_words_and_segments(transcribe):
    result = transcribe(response_format="verbose_json", timestamp_granularities=["word", "segment"])
    openai.types.audio.TranscriptionVerbose.model_validate(result.model_dump())
    assert (result.language, [word.word for word in result.words]) == ("english", QUESTION.split())
    assert 0 <= result.words[0].start < result.words[-1].end <= result.duration
    assert (len(result.segments[0].tokens), -1 < result.segments[0].avg_logprob < 0) == (8, True)


def test_diarized_json_has_enrolled_and_known_names(transcribe):
    def speakers(**options):
        result = transcribe(
            MEETING, response_format="diarized_json", chunking_strategy="auto", **options
        )
        openai.types.audio.TranscriptionDiarized.model_validate(result.model_dump())
        return [segment.speaker for segment in result.segments]

    assert speakers() == ["John", "A", "Linda"]
    clips = [file_of(audio)[1] for audio in (turn_of("cori"), joined(sets_of("john")[:2]))]
    urls = [f"data:audio/wav;base64,{base64.b64encode(clip).decode()}" for clip in clips]
    known = {"known_speaker_names": ["guest", "agent"], "known_speaker_references": urls}
    assert speakers(**known) == ["agent", "guest", "Linda"]


def test_a_prompt_guides_the_spelling(transcribe):
    clip = file_of(spoken("Please call Kathryn now."))
    assert "Catherine" in transcribe(clip, prompt="My friend Catherine.").text
    assert "Kathryn" in transcribe(clip, prompt="My friend Kathryn.").text


def test_a_long_recording_streams(transcribe):
    long = file_of(*sets_of("linda"), *sets_of("john"))
    events = list(transcribe(long, stream=True, response_format="diarized_json"))
    deltas = [event.delta for event in events if event.type == "transcript.text.delta"]
    assert len(deltas) > 1
    assert "".join(deltas) == events[-1].text
    assert {e.speaker for e in events if e.type == "transcript.text.segment"} == {"Linda", "John"}


def test_translation_gives_english(client):
    spanish = client.audio.speech.create(
        model="tts-1", voice="ef_dora", input="La casa es muy grande."
    )
    result = client.audio.translations.create(
        file=("a.mp3", spanish.content), model="whisper-1", response_format="verbose_json"
    )
    assert (result.language, "house" in result.text) == ("english", True)


def test_errors_are_the_clients_own(transcribe, client):
    with pytest.raises(openai.BadRequestError, match="no language 'xx'") as refusal:
        transcribe(language="xx")
    assert refusal.value.code == "invalid_value"
    with pytest.raises(openai.BadRequestError, match="data URL"):
        transcribe(
            response_format="diarized_json",
            known_speaker_names=["a"],
            known_speaker_references=["http://127.0.0.1/a"],
        )
    with pytest.raises(openai.BadRequestError, match="no voice"):
        client.audio.speech.create(model="tts-1", voice="nobody", input="Hi")
    assert client.models.retrieve("whisper-1").id in [model.id for model in client.models.list()]


@pytest.mark.parametrize("form", ["mp3", "opus", "aac", "flac", "wav", "pcm"])
def test_speech_in_every_format(client, household, form):
    asked = {"model": "gpt-4o-mini-tts", "voice": {"id": "onyx"}, "response_format": form}
    content = client.audio.speech.create(input="Close the window.", **asked).content
    source = (np.frombuffer(content, "<i2"), 24_000) if form == "pcm" else (content,)
    assert "close the window" in household.turn(*source).text.lower()
    assert bool(client.audio.speech.create(input="🙂", **asked).content) == (form != "pcm")


def test_speech_streams_and_stops_when_the_client_leaves(client, server):
    asked = {"model": "tts-1", "voice": "alloy", "input": "This is one more sentence. " * 600}
    with client.audio.speech.with_streaming_response.create(**asked, stream_format="sse") as answer:
        lines = answer.iter_lines()
        assert json.loads(next(lines)[6:])["type"] == "speech.audio.delta"
        assert active(server, "jobs") == 1
    eventually(lambda: active(server, "jobs") == 0)


@pytest.fixture
def live(server):
    client = openai.OpenAI(
        api_key="anything", websocket_base_url=f"ws://127.0.0.1:{server.port}/v1"
    )
    with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        assert connection.recv().type == "session.created"
        yield connection
    eventually(lambda: active(server, "streams") == 0)


def append(live, data):
    for start in range(0, len(data), 4801):
        live.input_audio_buffer.append(audio=base64.b64encode(data[start : start + 4801]).decode())


def until_completed(live):
    events = [live.recv()]
    while not events[-1].type.endswith(("completed", "error")):
        events.append(live.recv())
    return events


def test_realtime_finds_turns_and_names_them(live):
    previous = None
    for name in ("john", "linda"):
        append(live, PcmEncoder(16_000, 24_000).push(joined([turn_of(name), silence(1)]).samples))
        events = until_completed(live)
        kinds = [event.type.rpartition(".")[2] for event in events]
        assert kinds == ["speech_started", "speech_stopped", "committed", "delta", "completed"]
        assert (len({event.item_id for event in events}), events[2].previous_item_id) == (
            1,
            previous,
        )
        assert events[-1].speaker["name"] == name.title()
        previous = events[0].item_id
    assert "lights" in events[-1].transcript
    live.input_audio_buffer.commit()  # as LiveKit does once its own detector hears the pause
    assert until_completed(live)[-1].transcript == ""
    live.input_audio_buffer.commit()
    assert live.recv().error.code == "input_audio_buffer_commit_empty"


def test_realtime_with_commits_and_telephone_audio(live):
    own = {
        "format": {"type": "audio/pcmu"},
        "turn_detection": None,
        "transcription": {"language": "en"},
    }
    live.session.update(session={"type": "transcription", "audio": {"input": own}})
    assert live.recv().session.audio.input.turn_detection is None
    append(live, encoded(turn_of("linda"), "mulaw", "pcm_mulaw", 8000))
    live.input_audio_buffer.clear()
    live.input_audio_buffer.commit()
    assert [live.recv().type for _ in range(2)] == ["input_audio_buffer.cleared", "error"]
    append(live, encoded(turn_of("john"), "mulaw", "pcm_mulaw", 8000))
    live.input_audio_buffer.commit()
    assert until_completed(live)[-1].transcript == QUESTION


def configure(live, **own):
    own = {"format": {"type": "audio/pcm", "rate": 16_000}, **own}
    live.session.update(session={"type": "transcription", "audio": {"input": own}})


def pcm(*parts):
    return PcmEncoder(16_000, 16_000).push(joined(parts).samples)


def test_realtime_answers_a_late_commit_after_the_turn_and_refuses_an_empty_one(live):
    configure(live)
    append(live, pcm(turn_of("john"), silence(0.8)))
    live.input_audio_buffer.commit()
    live.input_audio_buffer.commit()
    spoken_turn, late, empty = (until_completed(live)[-1] for _ in range(3))
    assert (spoken_turn.transcript, spoken_turn.to_dict()["languages"]) == (
        QUESTION,
        [{"code": "en"}],
    )
    assert (late.transcript, empty.error.code) == ("", "input_audio_buffer_commit_empty")


def test_realtime_ends_a_turn_when_audio_stops_and_times_count_only_audio(live):
    configure(live)
    starts = []
    for _ in range(2):
        append(live, pcm(silence(1), turn_of("john")))
        *events, completed = until_completed(live)
        assert completed.transcript == QUESTION
        starts += [each.audio_start_ms for each in events if each.type.endswith("started")]
    assert starts[1] - starts[0] == pytest.approx(1000 * (1 + turn_of("john").seconds), abs=100)


def test_realtime_keywords_guide_the_spelling_and_do_not_cut_a_turn(live):
    clip = spoken("Please call Kathryn now.")
    for name, following in (("Catherine", "Kathryn"), ("Kathryn", "Catherine")):
        configure(live, transcription={"languages": ["en"], "keywords": [name]})
        append(live, pcm(clip.cut(Span(0, 0.8))))
        while not live.recv().type.endswith("started"):
            pass
        configure(live, transcription={"keywords": [following]})
        append(live, pcm(clip.cut(Span(0.8, 9)), silence(0.8)))
        assert until_completed(live)[-1].transcript.startswith(f"Please call {name}")


def test_realtime_drops_old_silence_for_a_client_that_commits_late(live):
    configure(live, turn_detection=None)
    room = Audio(np.random.default_rng(0).normal(0, 0.002, 16_000 * 155).astype(np.float32))
    data = pcm(room, turn_of("john"), room, turn_of("linda"), silence(0.3))
    for start in range(0, len(data), 32_000):
        live.input_audio_buffer.append(audio=base64.b64encode(data[start:][:32_000]).decode())
    live.input_audio_buffer.commit()
    completed = until_completed(live)[-1]
    assert completed.transcript.startswith(QUESTION)
    assert ("lights" in completed.transcript, completed.turn["duration"] < 30) == (True, True)


def test_realtime_drops_a_committed_turn_when_its_client_leaves(live, server):
    def turns_done():
        lines = server.http.get("/metrics", headers=server.key).text.splitlines()
        return [line for line in lines if line.startswith("voxken_turns_total")]

    own = {"format": {"type": "audio/pcm", "rate": 16_000}, "turn_detection": None}
    live.session.update(session={"type": "transcription", "audio": {"input": own}})
    append(live, PcmEncoder(16_000, 16_000).push(joined(sets_of("john") * 8).samples))
    before = turns_done()
    live.input_audio_buffer.commit()
    assert [live.recv().type for _ in "12"] == ["session.updated", "input_audio_buffer.committed"]
    live.close()
    eventually(lambda: active(server, "streams") == 0)
    assert turns_done() == before


def test_realtime_survives_bad_events_and_checks_the_origin(server):
    url = f"ws://127.0.0.1:{server.port}/v1/realtime"
    bad_input = (
        {"format": {"rate": 1}},
        {"transcription": {"language": "xx"}},
        {"turn_detection": {"silence_duration_ms": -1}},
    )
    updates = [
        json.dumps({"type": "session.update", "session": {"audio": {"input": own}}})
        for own in bad_input
    ]
    with connect(url) as socket:
        socket.recv()
        for message in (
            "{",
            b"\xff",
            '{"type": "response.create"}',
            '{"type": "input_audio_buffer.append", "audio": "é"}',
            *updates,
        ):
            socket.send(message)
            assert json.loads(socket.recv())["error"]["type"] == "invalid_request_error"
    with pytest.raises(InvalidStatus, match="403"):
        connect(url, origin="http://other.example")
