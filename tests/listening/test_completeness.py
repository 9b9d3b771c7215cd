import pytest

from voxken.listening.completeness import completeness, is_backchannel, is_question


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Turn the light on.", "en", "complete"),
        ("What is the weather like?", "en", "complete"),
        ("Set a timer for.", "en", "incomplete"),
        ("Can you set a timer for?", "en", "unsure"),
        ("What is the capital of?", "en", "incomplete"),
        ("What is it made of?", "en", "complete"),
        ("I want coffee and.", "en", "incomplete"),
        ("I was thinking...", "en", "incomplete"),
        ("Wait.", "en", "incomplete"),
        ("Turn the light on", "en", "unsure"),
        ("불 좀 꺼 줘.", "ko", "complete"),
        ("과일이 좋아요", "ko", "complete"),
        ("방이 있습니까?", "ko", "complete"),
        ("내일 아침에.", "ko", "incomplete"),
        ("비가 오는데", "ko", "incomplete"),
        ("Mach das Licht an.", "de", "unsure"),
        ("", None, "unsure"),
    ],
)
def test_the_last_word_says_whether_more_must_come(text, language, expected):
    assert completeness(text, language).value == expected


def test_a_backchannel_is_nothing_but_acknowledgement():
    assert all(
        map(
            is_backchannel,
            ["Mm-hmm.", "MM Hum", "Yeah, okay", "Uh-huh", "All right.", "응", "네, 네."],
        )
    )
    assert not any(map(is_backchannel, ["", "Okay, stop.", "No.", "Yes, the blue one", "네 시야"]))


def test_a_question_is_judged_by_its_last_sentence():
    assert all(
        map(is_question, ["Done. Tea or coffee?", "**Shall I?** 🙂", "is it raining", "갈까요"])
    )
    assert not any(map(is_question, ["Why? Because it rains.", "What a day!", "불을 껐어요.", ""]))
