import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import InvalidInput, Rejection, advice
from voxken.core.names import clean_name
from voxken.enrolment import prompts
from voxken.enrolment.spoken_names import checked_spoken_name, spoken_names_for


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


@pytest.mark.parametrize("code", Rejection)
def test_every_code_has_advice_in_both_languages(code):
    assert advice(code, "en").isascii()
    assert re.search("[가-힣]", advice(code, "ko"))


@pytest.mark.parametrize("language", ["en", "ko"])
def test_an_old_answer_or_the_whole_word_list_does_not_pass_a_challenge(language):
    answers = [prompts.challenge(language) for _ in range(300)]
    passes = sum(prompts.resemblance(answers[0], old[0]) >= 0.7 for old in answers[1:])
    assert passes <= 2
    assert prompts.resemblance(answers[0], " ".join(old[0] for old in answers[:20])) < 0.2
