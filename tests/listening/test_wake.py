import pytest
from hypothesis import given
from hypothesis import strategies as st
from room import room
from sounds import spoken

from voxken import HeardTurn, InvalidInput
from voxken.listening.wake import WakePhrases
from voxken.speakers.augment import from_afar


@pytest.mark.parametrize(
    ("phrase", "text", "rest"),
    [
        ("hey robot", "Hey, Robot!", ""),
        ("hey robot", "Um, hey Robert, what time is it?", "what time is it?"),
        ("hey robot", "What time is it, hey robot?", "What time is it?"),
        ("hey voxken", "Hey, Vox Ken. Set a timer.", "Set a timer."),
        ("Jarvis", "Turn on the light Jarvis.", "Turn on the light."),
        ("Jarvis", "자비스, 불 켜 줘.", "불 켜 줘."),
        ("헤이 카카오", "Hey Kakao, play music", "play music"),
        ("자비스", "자비스야 지금 몇 시야?", "지금 몇 시야?"),
        ("HAL 9000", "Hal nine thousand, open the door.", "open the door."),
        ("Zoë Bot", "Zoe bot?", ""),
        ("hey robot", "Hey, how about lunch?", None),
        ("hey robot", "Robots are taking over.", None),
        ("hey robot", "She said hey robot and it woke up.", None),
        ("okay Nabu", "Okay, now what?", None),
        ("computer", "I need a computer.", None),
        ("Jarvis", "Service was slow.", None),
        ("Jarvis", "", None),
    ],
)
def test_a_phrase_is_found_by_its_sound_at_either_end(phrase, text, rest):
    assert WakePhrases([phrase]).after(text) == rest


def test_any_of_several_phrases_wakes():
    wake = WakePhrases(["hey robot", "자비스"])
    assert [wake.after(text) for text in ("Hey robot, go.", "자비스, 가자")] == ["go.", "가자"]


@pytest.mark.parametrize(
    "phrases", [[], "hey robot", [""], ["?!"], ["Al"], ["hello"], ["la " * 30]]
)
def test_a_phrase_that_cannot_work_is_refused(phrases):
    with pytest.raises(InvalidInput, match="wake phrase"):
        WakePhrases(phrases)


@given(st.text())
def test_any_text_gives_no_more_than_was_said(text):
    wake = WakePhrases(["hey robot"])
    assert len(wake.after(text) or "") <= len(text)
    assert wake.after(f"Hey robot, please {text}").startswith("please")


@pytest.mark.parametrize(
    ("text", "requests"),
    [
        ("Okay Nabu, what time is it?", ["what time is it?"]),
        ("What time is it, okay Nabu?", ["what time is it?"]),
        ("Okay, now what time is it?", []),
    ],
)
def test_a_name_that_the_recogniser_does_not_know_is_found_by_its_sound(voice, text, requests):
    with room(voice, wake="okay Nabu") as kitchen:
        kitchen.hear(from_afar(spoken(text, "john"), 1))
        kitchen.wait(1)
    assert [heard.turn.text.lower() for heard in kitchen.all(HeardTurn)] == requests
