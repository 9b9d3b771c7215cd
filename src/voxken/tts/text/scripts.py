"""Which language each part of a sentence is in."""

import re
from collections import Counter
from functools import cache
from itertools import groupby
from typing import Any
from unicodedata import name

# The first word of a letter's Unicode name, and the languages written in it, the likeliest first.
_LANGUAGES = {
    script: tuple(codes.split())
    for script, codes in {
        "HANGUL": "ko", "HIRAGANA": "ja", "KATAKANA": "ja", "CJK": "zh ja yue",
        "DEVANAGARI": "hi mr ne", "CYRILLIC": "ru uk bg sr kk mk be mn", "GREEK": "el",
        "ARABIC": "ar fa ur", "HEBREW": "he", "THAI": "th", "BENGALI": "bn", "TAMIL": "ta",
        "TELUGU": "te", "KANNADA": "kn", "MALAYALAM": "ml", "GUJARATI": "gu", "GEORGIAN": "ka",
        "ARMENIAN": "hy", "KHMER": "km", "LAO": "lo", "MYANMAR": "my", "ETHIOPIC": "am",
        "SINHALA": "si", "GURMUKHI": "pa", "TIBETAN": "bo",
    }.items()
}  # fmt: skip
_NOT_LATIN = {code for codes in _LANGUAGES.values() for code in codes}
_TOLD_APART = "en es fr it pt de nl pl tr vi id sv cs".split()
_SURELY_ENGLISH = re.compile(r"\b(?:the|you|your|and|with|it|this|that|are|will|have|what)\b", re.I)
_SURE = 0.93
KOREAN_ENDING = r"[다요줘어까죠게봐][.!?]*$"  # of a verb, and so of a sentence
_WORD = re.compile(r"\d++(?:[.,]\d++)*|[A-Za-z]+|.", re.DOTALL)
_SYLLABLE_WEIGHT = 3
_MOST_LOANWORDS = 2


def is_latin(language: str) -> bool:
    return language not in _NOT_LATIN


def runs(
    sentence: str, language: str | None, latin: str, *, hangul_is_latin: bool = False
) -> list[tuple[str, str]]:
    """Each stretch in one script, with its language. Digits and marks join a neighbour."""
    is_japanese = bool(re.search("[ぁ-ヿ]", sentence))
    words = _WORD.findall(sentence)
    codes = [_language_of(word[0], "ja" if is_japanese else language, latin) for word in words]
    if hangul_is_latin:
        codes = [latin if code == "ko" else code for code in codes]
    if codes.count("el") == 1:  # a symbol, such as π
        codes[codes.index("el")] = None
    current = next(filter(None, codes), language or latin)
    for index, word in enumerate(words):
        is_counted = word[0].isdigit() and index + 1 < len(words) and codes[index + 1]
        codes[index] = current = (codes[index + 1] if is_counted else codes[index]) or current
    grouped = groupby(zip(words, codes, strict=True), lambda pair: pair[1])
    return [("".join(word for word, _ in run).strip(), str(code)) for code, run in grouped]


def with_loanwords(parts: list[tuple[str, str]], sentence: str) -> list[tuple[str, str]]:
    """A Korean sentence's parts, with each short stretch of Latin letters joined to the Korean."""
    if "ko" not in (parts[0][1], parts[-1][1]):  # an English sentence around a Korean quotation
        return parts
    joined: list[tuple[int, int, str]] = []
    for text, code in parts:
        start = sentence.index(text, joined[-1][1] if joined else 0)
        if is_latin(code) and len(re.findall(r"[A-Za-z][\w'-]*", text)) <= _MOST_LOANWORDS:
            code = "ko"
        first = joined.pop()[0] if joined and joined[-1][2] == code else start
        joined.append((first, start + len(text), code))
    return [(sentence[start:end], code) for start, end, code in joined]


def main_language(parts: list[tuple[str, str]]) -> str:
    sizes = Counter[str]()
    for text, code in parts:
        sizes[code] += len(text) * (_SYLLABLE_WEIGHT if code in ("ko", "ja", "zh") else 1)
    if re.search(KOREAN_ENDING, parts[-1][0]):
        return "ko"  # a Korean sentence may be mostly a long English title
    return sizes.most_common(1)[0][0]


def latin_language(sentence: str) -> str | None:
    """None where the sentence does not say. Short texts mislead, so it must be quite sure."""
    words = [word for word in re.findall(r"[^\W\d]+", sentence) if _script_of(word[0]) == "LATIN"]
    text = " ".join(words)
    if text.isascii() and _SURELY_ENGLISH.search(text):
        return "en"
    if len(words) < 2 + text.isascii():
        return None
    code, probability = identifier().classify(re.sub("[^\0-ɏḀ-ỿ]", " ", sentence))
    return str(code) if probability > _SURE else None


@cache
def identifier() -> Any:
    """It takes most of a second to load, so plain English does without it."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    loaded = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    loaded.set_languages(_TOLD_APART)
    return loaded


def _script_of(letter: str) -> str:
    return re.split("[ -]", name(letter, "").removeprefix("HALFWIDTH "))[0]


def _language_of(character: str, language: str | None, latin: str) -> str | None:
    script = _script_of(character) if character.isalpha() else ""
    if script == "LATIN":
        return latin
    if codes := _LANGUAGES.get(script):
        return language if language in codes else codes[0]
    return None
