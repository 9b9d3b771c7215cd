"""What spelling numbers out has in common between languages."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from unicode_rbnf import RbnfEngine

Rule = tuple[str, str | Callable[[re.Match[str]], str]]  # a pattern and its replacement

NUMBER = r"(?<!\d)(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d++)(?:\.\d++)?"
LONGEST_NUMBER = 15  # digits; anything longer is a code
FRACTION_SIGNS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅛": "1/8"}

_compiled = cache(re.compile)  # at first use: most replies need few of the rules


@cache
def _engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)


def spelled(number: int | str, language: str, style: str) -> str:
    return _engine(language).format_number(int(number), ruleset_names=[f"spellout-{style}"]).text


def is_code(digits: str) -> bool:
    return len(digits) > LONGEST_NUMBER or (len(digits) > 1 and digits.startswith("0"))


def has_number(text: str) -> bool:
    return any(map(str.isnumeric, text))


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


def rewritten(text: str, rules: Iterable[Rule]) -> str:
    """Each rule sees what the ones before it left."""
    for pattern, replacement in rules:
        text = _compiled(pattern).sub(replacement, text)
    return " ".join(text.split())
