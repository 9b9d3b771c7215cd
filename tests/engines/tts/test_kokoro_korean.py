import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken.engines.tts.kokoro.korean import phonemes_of


@pytest.mark.parametrize(
    ("written", "pronounced"),
    [
        ("같이 먹는 국물", "가치 멍는 궁물"),
        ("좋고 싫어요", "조코 시러요"),
        ("할 수 있어요", "할 쑤 이써요"),
        ("갈게요", "갈께요"),
        ("십육 도", "심뉵또"),
        ("칠십 원", "칠씨붠"),
        ("열여섯 개", "열려섣깨"),
        ("몇 월", "며둴"),
        ("못 와요", "모돠요"),
        ("붙여요", "부처요"),
        ("우리의 희망", "우리에 히망"),
    ],
)
def test_words_sound_as_the_standard_pronunciation_spells_them(written, pronounced):
    assert phonemes_of(written) == phonemes_of(pronounced)


def test_lax_tense_and_aspirated_stops_differ_between_vowels():
    assert phonemes_of("아가, 아까, 아카?") == "aɡa, akka, akʰa?"


@given(st.text(st.characters(min_codepoint=ord("가"), max_codepoint=ord("힣")) | st.just(" ")))
def test_every_syllable_becomes_symbols_that_kokoro_knows(text):
    assert set(phonemes_of(text)) <= set("aɛʌeouɯijwkɡtdpbʨʥsɕɾlnmŋhʰː ")
