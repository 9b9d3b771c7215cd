"""Each language's text as the phonemes that Kokoro was trained on."""

import logging
import unicodedata
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

from voxken.core.errors import needing_extra
from voxken.engines.tts.espeak import ipa

_ESPEAK_VOICES = {"en": "en-us", "es": "es", "fr": "fr", "hi": "hi", "it": "it", "pt": "pt-br"}
# Outside English, it has seen these only as single symbols.
_TIED = {"dʒ": "ʤ", "tʃ": "ʧ", "dz": "ʣ", "ts": "ʦ", "aɪ": "I", "aʊ": "W", "eɪ": "A", "oʊ": "O"}  # noqa: RUF001
_PACKAGES = {"ja": ("misaki", "fugashi"), "zh": ("misaki", "jieba")}


def can_read(language: str) -> bool:
    """Whether the language's phonemiser is installed. Nothing is imported."""
    return all(map(find_spec, _PACKAGES.get(language, ())))


def reader_for(language: str, is_british: bool = False) -> Callable[[str], str]:
    """Raises if the language's phonemiser is not installed."""
    if language == "ko":
        with needing_extra("speech"):
            from voxken.engines.tts.kokoro.korean import phonemes_of

        return phonemes_of
    if language in ("ja", "zh"):
        reader = _japanese() if language == "ja" else _mandarin()
        return lambda text: str(reader(text)[0])
    voice = "en-gb-x-rp" if is_british and language == "en" else _ESPEAK_VOICES[language]

    def read(text: str) -> str:
        # Piper splits every accent off its letter, but ç is a sound of its own.
        phonemes = ipa(text, voice).replace(unicodedata.normalize("NFD", "ç"), "ç")
        for pair, symbol in _TIED.items() if language != "en" else ():
            phonemes = phonemes.replace(pair, symbol)
        return phonemes

    return read


@cache
def _japanese() -> Any:
    with needing_extra("japanese"):
        from misaki.cutlet import Cutlet

    return Cutlet()


@cache
def _mandarin() -> Any:
    with needing_extra("mandarin"):
        import jieba
        from misaki.zh import ZHG2P

    jieba.setLogLevel(logging.WARNING)
    return ZHG2P()
