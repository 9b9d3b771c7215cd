import numpy as np
import pytest
from room import LONG_REPLY, chat_endpoint, room
from sounds import load, silence, spoken, turn_of

from voxken import (
    HeardTurn,
    Ignored,
    Interrupted,
    InvalidInput,
    ReplyAudio,
    ReplyEnded,
    ReplyRestored,
    ReplySoftened,
    SpeechEnded,
    VoxkenError,
)
from voxken.core.audio import Span, joined

ECHO = pytest.mark.parametrize("echo", [0, 0.18], ids=["headset", "echo"])


def words(text, name="john"):
    """With no silence around them."""
    audio = spoken(text, name)
    loud = np.flatnonzero(np.abs(audio.samples) > 0.01) / 16_000
    return audio.cut(Span(loud[0], loud[-1]))


def weather(question):
    return LONG_REPLY if "weather" in question else "All right."


def ask(kitchen, question=None):
    kitchen.hear(question or words("What is the weather like?"))
    kitchen.wait_for(ReplyEnded)


def texts(kitchen):
    return [heard.turn.text.lower() for heard in kitchen.all(HeardTurn)]


@pytest.mark.parametrize("echo", [0, 0.18, 1.5], ids=["headset", "echo", "loud"])
def test_stop_ends_a_reply_at_once_and_gets_no_answer(household, echo):
    with chat_endpoint(weather) as chat, room(household, echo, reply=chat.url) as kitchen:
        ask(kitchen)
        kitchen.wait(3)
        kitchen.hear(words("Stop!"))
        end = kitchen.now
        kitchen.wait(1)
    assert kitchen.times(ReplySoftened)[0] < end
    assert kitchen.times(Interrupted)[0] < end + 0.5
    assert (texts(kitchen)[1][:4], len(chat.requests)) == ("stop", 1)


@ECHO
def test_a_question_over_a_reply_is_whole_and_the_history_is_what_was_played(household, echo):
    with chat_endpoint(weather) as chat, room(household, echo, reply=chat.url) as kitchen:
        ask(kitchen)
        kitchen.wait(2.5)
        ask(kitchen, joined([words("Wait,"), silence(0.2), words("what time is it?")]))
    _, said, question = chat.requests[-1]
    assert question.lower().replace(",", "").replace(".", "") == "wait what time is it?"
    assert LONG_REPLY.startswith(said)
    assert "morning" in said
    assert "lunch" not in said


@pytest.mark.parametrize(("echo", "softens"), [(0, True), (0.18, True), (0.18, False)])
def test_a_reply_outlives_a_backchannel_and_a_television(household, echo, softens):
    with room(household, echo, softens=softens, reply=lambda _: LONG_REPLY) as kitchen:
        ask(kitchen)
        kitchen.wait(1)
        kitchen.hear(words("Yeah, okay."))
        assert kitchen.wait_for(Ignored).reason == "backchannel"
        assert len(kitchen.all(ReplySoftened)) == len(kitchen.all(ReplyRestored)) == 1
        kitchen.hear(turn_of("cori").scaled(0.2))
        kitchen.wait(2)
    assert len(kitchen.all(HeardTurn)) == 1
    assert not kitchen.all(Interrupted)


def test_a_reply_outlives_a_sneeze(household, corpus):
    sneeze = next(c for c in corpus("noise", "noise") if c.path.stem == "sneeze-3-142605-A")
    with room(household, 0.18, reply=lambda _: LONG_REPLY) as kitchen:
        ask(kitchen)
        kitchen.wait(1)
        kitchen.hear(load(sneeze.path))
    assert not kitchen.all(Interrupted)


@pytest.mark.parametrize(("answer", "delay"), [("Coffee.", 0.3), ("Okay.", -0.3)])
def test_a_question_takes_a_short_answer_with_the_history(voice, answer, delay):
    with (
        chat_endpoint(lambda _: "Tea or coffee?") as chat,
        room(voice, 0.18, reply=chat.url) as kitchen,
    ):
        ask(kitchen, words("I would like a drink."))
        kitchen.wait(sum(event.chunk.seconds for event in kitchen.all(ReplyAudio)) + delay)
        ask(kitchen, words(answer))
    first, said, second = chat.requests[-1]
    assert ("drink" in first, said[:6], second[0]) == (True, "Tea or", answer[0])


def test_an_unfinished_sentence_waits_for_its_end(household):
    asked = []
    with room(household, reply=lambda heard: asked.append(heard) or "All right.") as kitchen:
        kitchen.hear(words("Set a timer for"))
        kitchen.wait(0.9)
        ask(kitchen, words("twelve minutes."))
    (heard,) = asked
    assert "timer" in heard.turn.text
    assert "minutes" in heard.turn.text
    assert heard.audio.seconds == pytest.approx(heard.end - heard.start)
    assert "audio" not in heard.to_dict()


def test_another_voice_does_not_finish_someones_sentence(household):
    with room(household) as kitchen:
        kitchen.hear(words("Please would you open the"))
        kitchen.wait(0.9)
        kitchen.hear(words("Front door.", "linda"))
        kitchen.wait(1)
    first, second = kitchen.all(HeardTurn)
    assert (first.turn.speaker.name, "door" in first.turn.text) == ("John", False)
    assert (second.turn.speaker.name != "John", "door" in second.turn.text) == (True, True)


@pytest.mark.parametrize(
    ("second", "gap"),
    [("Never unlock the front door.", 0.15), ("Unlock the door.", 0.1), ("Unlock the door.", 0.3)],
)
def test_each_sentence_of_a_handover_is_its_own_turn(household, second, gap):
    with room(household) as kitchen:
        first = words("Somebody is ringing the bell downstairs.", "linda")
        kitchen.hear(joined([first, silence(gap), words(second), silence(1)]))
    linda, john = kitchen.all(HeardTurn)
    assert (linda.turn.speaker.name, john.turn.speaker.name) == ("Linda", "John")
    assert texts(kitchen)[0].endswith("downstairs.")
    assert texts(kitchen)[1] == second.lower()


def test_a_continuation_replaces_the_request(household):
    with chat_endpoint(weather) as chat, room(household, reply=chat.url) as kitchen:
        kitchen.hear(words("What is the weather like?"))
        kitchen.wait(0.6)
        kitchen.hear(words("I would like to know for London."))
        kitchen.wait(1)
    (request,) = chat.requests[-1]
    assert "weather" in request
    assert "London" in request
    assert len(kitchen.all(Interrupted)) == 1


def test_a_chat_is_asked_during_the_pause_but_a_function_only_after_it(household):
    asked = []
    with chat_endpoint(lambda _: "All right.") as chat:
        for reply, requests in ((chat.url, chat.requests), (asked.append, asked)):
            with room(household, reply=reply, pause=1.0) as kitchen:
                kitchen.hear(words("Unlock the front door."))
                kitchen.wait(0.8)
                assert len(requests) == (requests is chat.requests)
                assert not kitchen.all(ReplyAudio | HeardTurn)
                ended = kitchen.wait_for(SpeechEnded)
                assert len(requests) == 1
                assert ended.endpoint - ended.end > 0.75


def test_a_complete_sentence_is_answered_sooner(household):
    with chat_endpoint(lambda _: "All right.") as chat, room(household, reply=chat.url) as kitchen:
        kitchen.hear(words("Unlock the front door."))
        end = kitchen.now
        kitchen.wait_for(ReplyAudio)
    assert kitchen.now - end < 0.55


def test_only_addressed_speech_is_answered_and_a_reply_opens_the_window(household):
    asked = []
    options = {"wake": "hey robot", "follow_up": 2, "partials": True}
    with room(
        household, reply=lambda heard: asked.append(heard) or "All right.", **options
    ) as kitchen:
        kitchen.hear(words("Somebody has left the milk out again."))
        assert kitchen.wait_for(Ignored).reason == "not_addressed"
        ask(kitchen, words("Hey robot, turn on the lamp."))
        kitchen.wait(1.5)
        ask(kitchen, words("Open the window."))
        kitchen.wait(4)
        kitchen.hear(words("The milk is sour."))
        assert kitchen.wait_for(Ignored).reason == "not_addressed"
        kitchen.hear(words("Hey robot."))
        assert kitchen.wait_for(Ignored).reason == "wake_phrase"
        ask(kitchen, words("Close the door."))
    assert texts(kitchen) == ["turn on the lamp.", "open the window.", "close the door."]
    assert asked == kitchen.all(HeardTurn)
    assert "milk" not in repr(kitchen.log)


def test_the_wake_phrase_does_not_admit_a_stranger(voice):
    with room(voice, wake=["computer", "hey robot"], only_enrolled=True) as kitchen:
        kitchen.hear(words("Hey robot, turn on the lamp."))
        assert kitchen.wait_for(Ignored).reason == "not_enrolled"


def test_say_needs_no_responder_waits_its_turn_and_can_be_stopped(household):
    with room(household, 0.18) as kitchen:
        first, second = kitchen.stream.say("All right."), kitchen.stream.say(LONG_REPLY)
        kitchen.wait(0.2)
        assert [event.number for event in kitchen.all(ReplyEnded)] == [first]
        kitchen.wait(3)
        kitchen.hear(words("Stop!"))
        kitchen.wait(1)
    assert kitchen.all(Interrupted) == [Interrupted(second)]


def test_say_is_finished_before_the_events_end_and_refuses_what_it_cannot_say(household):
    with household.stream() as stream:
        with pytest.raises(InvalidInput, match="no text"):
            stream.say(" ")
        stream.say("Yes.")
        stream.say("No.")
        stream.end()
        assert [event.text for event in stream if isinstance(event, ReplyEnded)] == ["Yes.", "No."]
    with pytest.raises(VoxkenError, match="closed"):
        stream.say("Hello.")
