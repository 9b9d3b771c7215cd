import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import InvalidInput, Rejection, advice
from voxken.core.names import clean_name
from voxken.core.profile import Profile
from voxken.enrolment import prompts
from voxken.enrolment.spoken_names import checked_spoken_name, spoken_names_for
from voxken.profiles.edits import edited, renamed


@pytest.mark.parametrize(
    ("name", "english", "korean"),
    [
        ("민아", "Mina", "민아"),
        (unicodedata.normalize("NFD", "민아"), "Mina", "민아"),
        ("Zoë O'Brien 🎉", "Zoë O'Brien", None),
        ("민수 Kim", "Minsu Kim", None),
        ("李", None, None),
        ("😀", None, None),
    ],
)
def test_spoken_names_are_made_only_where_they_are_safe(name, english, korean):
    assert spoken_names_for(name) == {"en": english, "ko": korean}


@given(st.text(st.characters() | st.sampled_from("민아ㅋ Az'/<"), max_size=12))
def test_no_engine_is_ever_handed_the_others_script(name):
    spoken = spoken_names_for(name)
    assert not re.search("[\u1100-\u11ff\u3130-\u318f가-힣<>/]", spoken["en"] or "")
    assert not re.search("[A-Za-z<>/]", spoken["ko"] or "")


@pytest.mark.parametrize(
    ("language", "text"), [("ko", "Mina"), ("en", "미나"), ("english", "Mina")]
)
def test_an_edited_spoken_name_must_fit_its_language(language, text):
    with pytest.raises(InvalidInput):
        checked_spoken_name(language, text)


@pytest.mark.parametrize("name", ["", "  ", "\u200b", "a\x1b[2J", "a\0", "x" * 101, "\udcff"])
def test_what_is_not_a_name_is_refused(name):
    with pytest.raises(InvalidInput):
        clean_name(name)


@pytest.mark.parametrize(
    ("by_hand", "names", "spoken"),
    [
        ({}, ["소라"], {"en": "Sora", "ko": "소라"}),
        ({}, ["ann", "ANN", "Bo"], {"en": "Bo", "ko": None}),
        ({"en": "Meena"}, ["소라"], {"en": "Meena", "ko": "소라"}),
        ({"ko": "민아야", "de": "Mina"}, ["Ann", "Bo"], {"en": "Bo", "ko": "민아야", "de": "Mina"}),
        ({"en": None}, ["소라"], {"en": None, "ko": "소라"}),
    ],
)
def test_a_rename_keeps_the_spoken_names_that_were_set_by_hand(by_hand, names, spoken):
    profile = edited(Profile("1", "민아", spoken_names_for("민아")), by_hand, {})
    for name in names:
        profile = renamed(profile, name)
    assert profile.spoken_names == spoken


def test_every_code_has_advice_of_its_own_in_both_languages():
    english, korean = ({advice(code, language) for code in Rejection} for language in ("en", "ko"))
    assert len(english) == len(korean) == len(Rejection)
    assert all(text.isascii() for text in english)
    assert all(re.search("[가-힣]", text) for text in korean)


@pytest.mark.parametrize("language", ["en", "ko"])
def test_an_old_answer_or_the_whole_word_list_does_not_pass_a_challenge(language):
    answers = [prompts.challenge(language) for _ in range(300)]
    passes = sum(prompts.resemblance(answers[0], old[0]) >= 0.7 for old in answers[1:])
    assert passes <= 2
    assert prompts.resemblance(answers[0], " ".join(old[0] for old in answers[:20])) < 0.2
