"""Text to IPA, by the espeak-ng inside Piper's package."""

from functools import cache
from typing import Any

from voxken.core.errors import needing_extra


@cache
def _reader(voice: str) -> Any:
    with needing_extra("speech"):
        from piper import PhonemeType, PiperConfig, PiperVoice

    # espeak-ng has one state for the whole process, and PiperVoice holds the lock on it.
    return PiperVoice(None, PiperConfig(0, 1, 0, voice, {}, PhonemeType.ESPEAK))


def ipa(text: str, voice: str) -> str:
    return " ".join("".join(sentence) for sentence in _reader(voice).phonemize(text))
