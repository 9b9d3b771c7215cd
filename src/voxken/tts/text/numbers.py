"""What spelling numbers out has in common between languages."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from unicode_rbnf import RbnfEngine

Rule = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]

NUMBER = r"(?<!\d)(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d++)(?:\.\d++)?"
LONGEST_NUMBER = 15  # digits; anything longer is a code


@cache
def _engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)


def spelled(number: int | str, language: str, style: str) -> str:
    return _engine(language).format_number(int(number), ruleset_names=[f"spellout-{style}"]).text


def is_code(digits: str) -> bool:
    return len(digits) > LONGEST_NUMBER or (len(digits) > 1 and digits.startswith("0"))


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


def rules(*pairs: tuple[str, str | Callable[[re.Match[str]], str]]) -> list[Rule]:
    return [(re.compile(pattern), replacement) for pattern, replacement in pairs]


def rewritten(text: str, table: list[Rule]) -> str:
    for pattern, replacement in table:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())
