"""Word and character errors, after removing differences that nobody would call errors."""

import re
import unicodedata

import jiwer

from voxken.tts.text.numbers import spelled

_BY_CHARACTER = frozenset({"ja", "km", "ko", "lo", "my", "th", "yue", "zh"})
_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint"}


def unit_of(language: str) -> str:
    return "CER" if language in _BY_CHARACTER else "WER"


def errors_and_length(reference: str, heard: str, language: str) -> tuple[int, int]:
    expected, found = units(reference, language), units(heard, language)
    if not expected or not found:
        return len(expected) + len(found), len(expected)
    counts = jiwer.process_words(" ".join(expected), " ".join(found))
    return counts.substitutions + counts.deletions + counts.insertions, len(expected)


def units(text: str, language: str) -> list[str]:
    text = (
        unicodedata.normalize("NFKC", text)
        .casefold()
        .replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )
    if language == "en":
        text = re.sub(r"\b\d{1,9}\b", lambda n: spelled(n[0], "en", "cardinal"), text)
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "'" else " " for c in text)
    words = [word for word in (word.strip("'") for word in "".join(kept).split()) if word]
    if language in _BY_CHARACTER:
        return list("".join(words))
    return [_TITLES.get(word, word) for word in words] if language == "en" else words
