from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken.tts.text.hangul_names import pronunciations_of, romanised
from voxken.tts.text.reading import read_aloud
from voxken.tts.text.sentences import phrases, sentences


def said(text, language=None, names=None):
    return " ".join(part for part, _ in read_aloud([text], language, names))


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("책 3권", "책 세 권"),
        ("1번째", "첫 번째"),
        ("20살", "스무 살"),
        ("21살", "스물한 살"),
        ("3시 30분", "세 시 삼십 분"),
        ("오후 12:05", "오후 열두 시 오 분"),
        ("2025년 6월 10일", "이천이십오 년 유월 십 일"),
        ("2025-10-03에 만나요", "이천이십오 년 시월 삼 일에 만나요"),
        ("12,500원", "만 이천오백 원"),
        ("3개월 동안 3개", "삼 개월 동안 세 개"),
        ("학생 120명", "학생 백이십 명"),
        ("3번 버스를 2번 탔어요", "삼 번 버스를 두 번 탔어요"),
        ("20대 초반, 차 2대", "이십 대 초반, 차 두 대"),
        ("기온은 -3.5°C, 습도는 40%", "기온은 영하 삼 점 오 도, 습도는 사십 퍼센트"),
        ("010-1234-5678번", "공일공, 일이삼사, 오육칠팔번"),
        ("TV를 2~3시간 봐요", "티브이를 두 시간에서 세 시간 봐요"),
        ("$5입니다", "오 달러입니다"),
        ("2 * 3", "two times three"),
        ("2*3*4", "two times three times four"),
        ("It is $1.05.", "It is one dollar and five cents."),
        ("About €2.5M", "About two point five million euros"),
        ("At 7:05 a.m. or 19:00", "At seven oh five AM or nineteen hundred"),
        ("On June 1, 1999", "On June first, nineteen ninety-nine"),
        ("The 22nd of 1,200", "The twenty-second of one thousand two hundred"),
        ("1 km at -4°F", "one kilometer at minus four degrees Fahrenheit"),
        ("Wait 3-5 min", "Wait three to five minutes"),
        ("Add ¾ of it", "Add three quarters of it"),
        ("Agent 007", "Agent zero zero seven"),
        ("## **Big** _news_ 🎉", "Big news"),
        ("See [the map](https://example.com/a_b). Go!", "See the map. Go!"),
        ("At https://www.example.com/x?y=1.", "At example dot com."),
        ("Run:\n```sh\nrm x. y\n```\nthen stop", "Run: then stop"),
        ("- [x] milk\n- `eggs`", "milk eggs"),
        ("**One. Two.** Three", "One. Two. Three"),
        ("👩‍👩‍👧 ❤️", ""),
    ],
)
def test_text_is_said_as_a_person_would(written, spoken):
    assert said(written) == spoken


@pytest.mark.parametrize("language", ["en", "ko"])
def test_what_assistants_say_is_read_as_a_person_would(language):
    lines = Path(__file__).with_name(f"readings_{language}.tsv").read_text("utf-8").splitlines()
    expected = dict(line.split("\t") for line in lines[1:])
    assert len(expected) > 100
    assert {written: said(written, language) for written in expected} == expected


def test_a_hangul_name_is_romanised_with_its_sound():
    assert romanised("Ask 서연's 김 team.") == (
        "Ask Seoyeon's Gim team.",
        {"Seoyeon": "sˈʌjˌʌn", "Gim": "kˈɪm"},
    )
    assert pronunciations_of({"en": "Jihun", "ko": "지훈"}) == {"Jihun": "dʒˈiːhˌuːn"}
    assert pronunciations_of({"en": "June", "ko": "지훈"}) == {}


@pytest.mark.parametrize(
    ("text", "language", "parts"),
    [
        ("Say 안녕하세요 now.", None, [("Say", "en"), ("안녕하세요", "ko"), ("now.", "en")]),
        ("I told 민아 and 김지훈.", None, [("I told 민아 and 김지훈.", "en")]),
        ("Hi, 민아!", None, [("Hi, 민아!", "en")]),
        ("Netflix 켜 줘", "en", [("Netflix 켜 줘", "ko")]),
        ("YouTube Music에서 찾았어요.", None, [("YouTube Music에서 찾았어요.", "ko")]),
        (
            "지금 Let it be를 틀게요.",
            None,
            [("지금", "ko"), ("Let it be", "en"), ("를 틀게요.", "ko")],
        ),
        ("I have 2.", "ko", [("I have two.", "en")]),
        ("42", "ko", [("사십이", "ko")]),
        ("今日は晴れ。", None, [("今日は晴れ。", "ja")]),
        ("你好。", None, [("你好。", "zh")]),
        ("Привіт", "uk", [("Привіт", "uk")]),
        ("Hola, ¿cómo estás?", None, [("Hola, ¿cómo estás?", "es")]),
        ("Order a pizza margherita.", None, [("Order a pizza margherita.", "en")]),
        ("The area is π r.", None, [("The area is π r.", "en")]),
    ],
)
def test_each_script_gets_its_language(text, language, parts):
    assert list(read_aloud([text], language)) == parts


@pytest.mark.parametrize(
    ("text", "names", "spoken"),
    [
        ("Welcome back.", {"en": "Mina", "ko": "민아"}, "Mina, Welcome back."),
        ("Welcome back, Mina.", {"en": "Mina"}, "Welcome back, Mina."),
        ("Welcome back, 민아.", {"en": "Mina", "ko": "민아"}, "Welcome back, 민아."),
        ("불 껐어.", {"ko": "민아"}, "민아야, 불 껐어."),
        ("불 껐어.", {"ko": "지훈"}, "지훈아, 불 껐어."),
        ("불을 껐어요.", {"ko": "지훈"}, "지훈 님, 불을 껐어요."),
        ("불을 껐어요.", {"en": "Bob", "ko": None}, "불을 껐어요."),
        ("{name}는 {name}와 달라", {"ko": "지훈"}, "지훈은 지훈과 달라"),
        ("{name}으로 해", {"ko": "하늘"}, "하늘로 해"),
        ("Hello, {name}!", {"en": None}, "Hello!"),
        ("{name}님, 안녕하세요.", {"ko": None}, "안녕하세요."),
    ],
)
def test_a_person_is_addressed_or_left_out(text, names, spoken):
    assert said(text, None, names) == spoken


TOKENS = [
    "**",
    "Dr.",
    "[a. b]",
    "(u)",
    ". ",
    "?",
    "\n",
    "```",
    "\n```\n",
    "word ",
    "Big",
    "3.5",
    "。",
    "네",
    "on Elm St. ",
    "No. ",
    "2 oz. ",
    "2026. ",
]


@given(st.lists(st.sampled_from(TOKENS), max_size=40).map("".join), st.integers(1, 7))
def test_pieces_give_the_same_sentences_as_the_whole(text, size):
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert list(sentences(pieces)) == list(sentences([text]))


def test_a_sentence_comes_before_the_text_after_it():
    def pieces():
        yield from ("Ask Dr", ". Lee **no", "w**. ")
        raise AssertionError("read too far")

    assert next(read_aloud(pieces())) == ("Ask Doctor Lee now.", "en")


@given(st.text("0123456789.,:-/$%~ 개월번째시amkm½²٣", max_size=40), st.sampled_from(["en", "ko"]))
def test_no_digit_reaches_an_engine(text, language):
    assert not set(said(text, language)) & set("0123456789")


WORDS = "a the St. No. IV I X Henry Chapter in. on 1 2/3 1999 BC $ ½ ~ < ' \" x m 권 장 부터 민아"


@given(st.lists(st.sampled_from([*WORDS.split(), " ", " ", "-"]), max_size=12).map("".join))
def test_no_mixture_of_short_forms_leaves_a_digit(text):
    assert not set(said(text)) & set("0123456789")


@given(st.text(max_size=60))
def test_any_text_can_be_read(text):
    assert all(part.strip() for part, _ in read_aloud([text]))


@given(st.lists(st.sampled_from(["and", "word,", "a", "longerword"]), min_size=1, max_size=200))
def test_phrases_keep_every_word_and_the_limit(words):
    parts = list(phrases(" ".join(words), 60, 0))
    assert " ".join(parts).split() == words
    assert max(map(len, parts)) <= 60


def test_only_the_first_clause_is_cut_off():
    text = "Of course, the lights are off, and the door is locked."
    assert list(phrases(text, 240, 0)) == ["Of course,", text[11:]]
    assert list(phrases(text, 240, 50)) == [text]
    assert next(phrases("비가 오니까, 우산을 챙기세요.", 100, 0)) == "비가 오니까,"
