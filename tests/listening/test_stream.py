import asyncio
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from room import LONG_REPLY
from sounds import RATE, eventually, hiss, load, silence, spoken, turn_of

from voxken import (
    HeardTurn,
    Ignored,
    Interrupted,
    InvalidInput,
    Notice,
    PartialText,
    ReplyAudio,
    ReplyEnded,
    SpeechEnded,
    SpeechStarted,
    VoxkenError,
)
from voxken.audio import decode
from voxken.core.audio import Audio, Span, joined
from voxken.transcription.turn import TurnRunner


def events_of(voxken, *parts, **options):
    with voxken.stream(**{"realtime": False, **options}) as stream:
        for part in parts:
            stream.push(part.samples)
        stream.end()
        return list(stream)


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def until(stream, kind):
    events = []
    while not only(kind, events):
        events.append(stream.get(30))
        assert events[-1], events
    return events


def test_live_turns_equal_turns_on_the_same_audio(household):
    audio = joined([turn_of("linda"), silence(1), turn_of("cori"), silence(1), turn_of("john")])
    events = events_of(household, audio, partials=False)
    assert [type(e) for e in events if e.number == 1] == [SpeechStarted, SpeechEnded, HeardTurn]
    turns = only(HeardTurn, events)
    assert [heard.turn.speaker.name for heard in turns] == ["Linda", None, "John"]
    for heard in turns:
        alone = household.turn(audio.cut(Span(heard.start, heard.end)))
        assert (heard.turn.text, heard.turn.speaker) == (alone.text, alone.speaker)


def test_the_turn_is_worked_out_during_the_pause_and_only_once(household, monkeypatch):
    calls, measure = [], TurnRunner.measure
    monkeypatch.setattr(TurnRunner, "measure", lambda *a: (measure(*a), calls.append(1))[0])
    with household.stream(realtime=False, pause=2) as stream:
        stream.push(joined([turn_of("john"), silence(1)]).samples)
        eventually(lambda: calls)
        assert stream.state == "hearing"
        done = len(calls)
        stream.push(silence(2).samples)
        assert until(stream, HeardTurn)[-1].turn.speaker.name == "John"
    assert len(calls) == done


def test_speech_that_resumes_is_one_turn(household):
    first, second = spoken("Turn on the lamp."), spoken("The one in the kitchen.")
    (heard,) = only(HeardTurn, events_of(household, first, silence(0.15), second))
    assert "lamp" in heard.turn.text
    assert "kitchen" in heard.turn.text


def test_words_show_while_they_are_spoken(household):
    with household.stream(realtime=False) as stream:
        stream.push(turn_of("john").cut(Span(0, 2)).samples)
        assert until(stream, PartialText)[-1].text.lower().startswith("what")


def test_a_soft_first_syllable_is_kept_and_a_click_is_not_a_turn(household):
    samples = turn_of("john").samples.copy()
    samples[: RATE // 2] *= 0.1
    parts = hiss(1, 1e-3), hiss(0.02, 0.5), hiss(2, 1e-3), Audio(samples)
    (heard,) = only(HeardTurn, events_of(household, *parts))
    assert heard.turn.text.lower().startswith("what")


def test_one_short_word_at_the_very_start_is_a_turn(household):
    word = spoken("Stop.")
    word = word.cut(Span(np.flatnonzero(np.abs(word.samples) > 0.01)[0] / RATE, word.seconds))
    (heard,) = only(HeardTurn, events_of(household, word, silence(2)))
    assert "stop" in heard.turn.text.lower()


def test_the_same_phrase_is_found_every_time_for_five_minutes(household):
    period = joined([turn_of("linda"), hiss(10, 1e-3)]).cut(Span(0, 10))
    turns = only(HeardTurn, events_of(household, *[period] * 30, partials=False))
    assert [heard.turn.speaker.name for heard in turns] == ["Linda"] * 30


def test_time_without_frames_is_silence(household):
    stereo = np.repeat(np.repeat(spoken("Open the door.").samples, 3)[:, None], 2, axis=1)
    with household.stream() as stream:
        for _ in range(2):
            for frame in np.array_split((stereo * 32767).astype(np.int16), len(stereo) // 960):
                stream.push(frame, 48_000)
            assert "door" in until(stream, HeardTurn)[-1].turn.text


def test_a_turn_closes_on_its_owner_over_unbroken_talk(household):
    talk = np.resize(turn_of("cori").samples[RATE // 4 : -RATE // 3], 16 * RATE) * np.float32(0.25)
    command = turn_of("john")
    talk[4 * RATE :][: len(command.samples)] += command.samples
    events = events_of(household, Audio(talk), only_enrolled=True)
    (heard,) = only(HeardTurn, events)
    assert (heard.turn.speaker.name, "weather" in heard.turn.text) == ("John", True)
    (ended,) = [e for e in only(SpeechEnded, events) if e.number == heard.number]
    assert ended.endpoint < 4 + command.seconds + 1.5
    assert "not_enrolled" in {event.reason for event in only(Ignored, events)}


def test_endless_speech_is_cut_into_turns(household):
    talk = Audio(np.tile(turn_of("cori").samples[RATE // 4 : -RATE // 3], 8))
    turns = only(HeardTurn, events_of(household, talk, longest_turn=5))
    assert max(heard.end - heard.start for heard in turns) <= 5.3
    assert sum(heard.end - heard.start for heard in turns) == pytest.approx(talk.seconds, abs=0.3)


def test_streams_share_the_models_and_not_their_turns(household):
    async def hear(name):
        with household.stream(realtime=False) as stream:
            stream.push(turn_of(name).samples)
            stream.end()
            return [e.turn.speaker.name async for e in stream if isinstance(e, HeardTurn)]

    async def main():
        return await asyncio.gather(*map(hear, ["linda", "john"] * 3))

    assert asyncio.run(main()) == [["Linda"], ["John"]] * 3
    eventually(
        lambda: not {"voxken-listen", "voxken-turns_0"} & {t.name for t in threading.enumerate()}
    )


def test_idle_streams_hold_no_thread_of_the_loop_and_outlive_a_timeout(household):
    async def first_turn(stream):
        return await anext(event async for event in stream if isinstance(event, HeardTurn))

    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        async with AsyncExitStack() as stack:
            opening = [household.astream(realtime=False) for _ in range(6)]
            stream, *others = [await stack.enter_async_context(each) for each in opening]
            waiting = [asyncio.create_task(first_turn(other)) for other in others]
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(first_turn(stream), 0.05)
            assert await stream.aget(0.01) is None
            assert (await household.aturn(turn_of("linda"))).speaker.name == "Linda"
            await stream.apush(joined([turn_of("john"), silence(1)]).samples)
            assert (await first_turn(stream)).turn.speaker.name == "John"
        await asyncio.gather(*waiting, return_exceptions=True)
        assert stream.state == "closed"

    asyncio.run(asyncio.wait_for(main(), 120))


def test_a_callback_may_use_the_models_and_holds_up_only_its_own_stream(household):
    seen, released = [], threading.Event()

    def on_event(event):
        seen.append(type(event))
        if seen.count(PartialText) == 1 and isinstance(event, PartialText):
            seen.append(household.turn(turn_of("linda")).speaker.name)
            released.wait()

    with household.stream(realtime=False, on_event=on_event) as stream:
        try:
            stream.push(turn_of("john").cut(Span(0, 2)).samples)
            eventually(lambda: "Linda" in seen)
            stream.end()
            assert only(HeardTurn, events_of(household, turn_of("john")))
        finally:
            released.set()
        assert list(stream) == []
        assert seen == [SpeechStarted, PartialText, "Linda", SpeechEnded, HeardTurn]


def test_without_endpointing_only_a_commit_ends_a_turn(household):
    with household.stream(realtime=False, endpointing=False) as stream:
        for _ in range(2):
            parts = spoken("Turn on the lamp."), silence(3), spoken("The one in the kitchen.")
            stream.push(joined(parts).samples)
            stream.commit()
        stream.end()
        texts = [heard.turn.text for heard in only(HeardTurn, list(stream))]
    assert [("lamp" in text, "kitchen" in text) for text in texts] == [(True, True)] * 2


def test_a_very_quiet_word_is_a_turn_as_it_is_for_turn(household, corpus):
    words = [load(clip.path).scaled(0.05) for clip in corpus("commands", "test")]
    detector = household._wiring().backend().detector
    faintest = sorted(words, key=lambda word: detector.probabilities(word).max())[:3]
    for word in faintest:
        assert only(SpeechEnded, events_of(household, silence(1), word, silence(1)))


def test_a_backlog_is_announced_and_bounded(household, monkeypatch):
    monkeypatch.setattr("voxken.listening.turn_queue._PATIENCE", 0.01)
    stalled = threading.Event()
    wiring = household._wiring()
    for _ in range(wiring.recognizer().concurrency):
        wiring.lanes.stt.submit(stalled.wait)
    try:
        with household.stream(close_on_owner=False) as stream:
            one = joined([turn_of("john"), silence(1)]).samples
            for _ in range(5):
                stream.push(one)
            assert until(stream, Notice)[-1].code == "behind"
            for _ in range(500):
                stream.push(one, block=False)
            stalled.set()
            stream.end()
            events = list(stream)
    finally:
        stalled.set()
    assert "audio_dropped" in {notice.code for notice in only(Notice, events)}
    assert 5 <= len(only(HeardTurn, events)) <= 10


def test_bad_audio_and_options_are_refused(household):
    with pytest.raises(InvalidInput, match="pause"):
        household.stream(pause=0)
    with pytest.raises(InvalidInput, match="not a program"):
        household.stream(reply="no-such-program --at-all")
    with household.stream() as stream, pytest.raises(InvalidInput, match="NaN"):
        stream.push(np.full(512, np.nan, np.float32))
    with pytest.raises(VoxkenError, match="closed"):
        stream.push(silence(1).samples)


def asked_and_answered(stream):
    stream.push(joined([turn_of("linda"), silence(0.7)]).samples)
    chunks = [event.chunk for event in only(ReplyAudio, until(stream, ReplyEnded))]
    return decode.load(np.concatenate([c.samples for c in chunks]), chunks[0].sample_rate, 60)


@pytest.fixture
def unhurried(monkeypatch):
    """The stream's time is only what is pushed."""
    monkeypatch.setattr("voxken.listening.stream._JITTER", 600)
    monkeypatch.setattr("voxken.listening.turn_queue._PATIENCE", 600)


@pytest.mark.parametrize("canceller", ["working", "deaf"])
def test_the_reply_fed_back_makes_no_turn_and_no_barge_in(household, unhurried, canceller):
    with household.stream(reply=lambda _: LONG_REPLY) as stream:
        if canceller == "deaf":  # as when the loudspeaker's delay is beyond it
            stream._replier._echo._processor = type(
                "Deaf", (), {"process": lambda _, near, far: near}
            )()
        reply = asked_and_answered(stream)
        stream.push(joined([silence(0.12), reply.scaled(10 ** (-15 / 20)), silence(2)]).samples)
        stream.end()
        assert not only(HeardTurn | Interrupted, list(stream))


def test_the_owner_can_interrupt_through_the_echo(household, unhurried):
    replies = iter([LONG_REPLY, "All right."])
    with household.stream(reply=lambda _: next(replies)) as stream:
        reply = asked_and_answered(stream)
        room = joined(
            [silence(0.12), reply.cut(Span(0, 2.5)).scaled(0.18), silence(4)]
        ).samples.copy()
        room[int(1.5 * RATE) :][: len(turn_of("john").samples)] += turn_of("john").samples
        stream.push(room)
        events = only(Interrupted | HeardTurn | ReplyEnded, until(stream, ReplyEnded))
    assert [type(event) for event in events] == [Interrupted, HeardTurn, ReplyEnded]
    assert (events[1].turn.speaker.name, events[2].text) == ("John", "All right.")


def test_a_reply_cut_off_before_its_audio_gives_none_and_the_next_is_whole(household, unhurried):
    released = threading.Event()

    def respond(heard):
        if heard.turn.speaker.name == "Linda":
            released.wait()
        return f"This is for {heard.turn.speaker.name}. That is all."

    with household.stream(reply=respond) as stream:
        stream.push(joined([turn_of("linda"), silence(0.7)]).samples)
        until(stream, HeardTurn)
        eventually(lambda: stream._replier.is_replying)
        stream.push(joined([turn_of("john"), silence(0.7)]).samples)
        until(stream, Interrupted)
        released.set()
        texts = [event.chunk.text for event in only(ReplyAudio, until(stream, ReplyEnded))]
    assert texts == ["This is for John.", "That is all."]


RESPONDER = """
import json, sys, time
name = json.load(sys.stdin)["speaker"]["name"]
if name == "Linda": sys.exit(4)
if name is None: time.sleep(600)
print("Hello,", name, sys.argv[1])
"""


def test_a_failed_or_slow_command_costs_one_reply(household, tmp_path):
    (script := tmp_path / "my responder.py").write_text(RESPONDER)
    parts = [joined([turn_of(name), silence(1)]) for name in ("linda", "cori", "john")]
    events = events_of(
        household, *parts, reply=f"{sys.executable} '{script}' ;exit", reply_timeout=1.5
    )
    assert [notice.message for notice in only(Notice, events)] == [
        "the reply command ended with status 4",
        "no reply came in 1.5 s",
    ]
    assert [event.text for event in only(ReplyEnded, events)] == ["Hello, John ;exit"]


def test_a_chat_endpoint_is_told_who_speaks_and_histories_stay_apart(household):
    requests = []

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            self.send_response(500 if len(requests) == 4 else 200)
            self.end_headers()
            for delta in ({"role": "assistant"}, {"content": "**Ye"}, {"content": "s**."}):
                self.wfile.write(
                    f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode()
                )
            self.wfile.write(b"data: [DONE]\n\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        parts = [joined([turn_of(name), silence(1)]) for name in ("linda", "john", "linda", "cori")]
        url = f"http://127.0.0.1:{server.server_port}/v1"
        events = events_of(household, *parts, reply=url, chat_key="secret")
        server.shutdown()
    assert [event.text for event in only(ReplyEnded, events)] == ["Yes."] * 3
    assert only(Notice, events)[0].message == "the chat endpoint answered 500"
    assert {request[:2] for request in requests} == {("/v1/chat/completions", "Bearer secret")}
    assert [len(body["messages"]) for *_, body in requests] == [2, 2, 4, 2]
    assert '"name": "John"' in requests[1][2]["messages"][0]["content"]
