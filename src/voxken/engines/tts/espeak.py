"""Text to IPA, by the espeak-ng inside Piper's package."""

# ruff: noqa: RUF001 - IPA

import re
from functools import cache
from typing import Any

from voxken.core.errors import needing_extra
from voxken.core.speech import Phrase

# It says "roman four". Where these are numerals, they are already spelled out.
_MISREAD = {"IV": "ˌaɪvˈiː", "XI": "ˌɛksˈaɪ", "XX": "ˌɛksˈɛks", "XXX": "ˌɛksˌɛksˈɛks"}


@cache
def _reader(voice: str) -> Any:
    with needing_extra("speech"):
        from piper import PhonemeType, PiperConfig, PiperVoice

    # espeak-ng has one state for the whole process, and PiperVoice holds the lock on it.
    return PiperVoice(None, PiperConfig(0, 1, 0, voice, {}, PhonemeType.ESPEAK))


def marked_up(phrase: Phrase) -> str:
    """The text, with what espeak-ng would misread given as phonemes in [[ ]]."""
    known = {**_MISREAD, **phrase.pronunciations} if phrase.language == "en" else {}

    def marked(found: re.Match[str]) -> str:
        word, possessive, marks = found.groups()
        # The marks go inside, since espeak-ng reads a lone one by its name.
        return f"[[{known[word]}{'z' * bool(possessive)}{marks}]]" if word in known else found[0]

    return re.sub(r"""(\w+)(['’]s\b)?([,.!?;:…)"”]*)""", marked, phrase.text)


def ipa(text: str, voice: str) -> str:
    return " ".join("".join(sentence) for sentence in _reader(voice).phonemize(text))
