"""Whole sentences from text that arrives in pieces, and phrases from sentences."""

import re
from collections.abc import Iterable, Iterator

from voxken.tts.text.english.short_forms import MAY_END_A_SENTENCE, STREET_NAME, TITLES
from voxken.tts.text.numbers import any_of

_END = re.compile(
    r"""(?<![.!?…])[.!?…।]++["'”’)\]*_`~]*+(?=\s)"""
    r"|[。！？]++[」』”）]*+(?=.)"
    r"|\n(?=.)",
    re.DOTALL,
)
_NOT_AN_END = re.compile(
    rf"(?:\b(?:{any_of(TITLES)}|Sra?|Jr|vs|approx|e\.g|i\.e|a\.k\.a|[ap]\.m|[A-HJ-Z])"
    r"|^\s*\d{1,3}|\b\d{4}\. ?\d{1,2})\.$"
)
_STREET = re.compile(rf"{STREET_NAME}(?:St|Dr)\.$")
_SHORT_FORM = re.compile(
    rf"(?:\b(?:{any_of(MAY_END_A_SENTENCE)})|[\d½⅓⅔¼¾] ?(?:in|ft|oz|lbs?|[Tt]b?sp|mins?|hrs?|secs?"
    r"|sq|fl|qt|mi|c|(?:sq|fl)\.? (?:ft|oz))|\b\d{4}\. ?\d\d?\. ?\d\d?)\.$"
)
_KOREAN_DATE = re.compile(r"\b(?:19|20)\d\d\.$")  # 2026. 1. 5.
_GOES_ON = re.compile(r" (?:[a-z\d#(가-힣]|[NS][EW]|[IVX]{2})")
_LOOK_AHEAD = 3
_OPEN_LINK = re.compile(r"\[[^\]\n]{0,200}$")
_FENCE = re.compile(r"\s*(```|~~~)(?!.*\1)")
_LOOK_BACK = 200
_PAUSE = re.compile(r"(?<=[,;:]) |(?<=[，、；：])|(?<= [—–-]) |(?<=\w—)")
_CONJUNCTION = re.compile(
    r" (?=(?:and|but|or|so|because|which|while|when|if|that)\b)|(?<=[고며서면]) "
)
_GROWTH = 5  # a phrase is made while those before it play, so it cannot be far longer than they
_SHORTEST_REST = 16  # letters


def sentences(pieces: Iterable[str]) -> Iterator[str]:
    """The same however the text is cut into pieces. Blocks of code are left out."""
    is_code = False
    for sentence in _split(pieces):
        if _FENCE.match(sentence):
            is_code = not is_code
        elif not is_code and sentence.strip():
            yield sentence.strip()


def _split(pieces: Iterable[str]) -> Iterator[str]:
    held, searched = "", 0
    for piece in pieces:
        held += piece.replace("\r", "")
        start = 0
        for end in _END.finditer(held, searched):
            before = held[max(start, end.end() - _LOOK_BACK) : end.end()]
            if end[0] == "\n":  # a line that goes on in lower case was only wrapped
                is_end = not held[end.end()].islower() or bool(_FENCE.match(before))
            else:
                following = held[end.end() : end.end() + _LOOK_AHEAD]
                if (ends := _ends_sentence(before, following)) is None:
                    break
                is_end = ends
            searched = end.end()
            if is_end:
                yield held[start : end.end()]
                start = end.end()
        held = held[start:]
        searched = max(0, searched - start, len(held) - _LOOK_BACK)
    yield held


def _ends_sentence(before: str, following: str) -> bool | None:
    """None where that depends on text that has not come yet."""
    if _OPEN_LINK.search(before) or (_NOT_AN_END.search(before) and not _STREET.search(before)):
        return False
    is_date = _KOREAN_DATE.search(before)
    if not (is_date or _SHORT_FORM.search(before)):
        return True
    if len(following) < _LOOK_AHEAD:
        return None
    return not (following[1].isdigit() if is_date else _GOES_ON.match(following))


def phrases(sentence: str, longest: int, already_said: int) -> Iterator[str]:
    """Cut only where a speaker would pause, or between words if it is longer than `longest`."""
    clauses = [part for clause in _PAUSE.split(sentence) for part in _fitted(clause, longest)]
    phrase, rest = "", sum(map(_letters, clauses))
    for clause in clauses:
        both = f"{phrase} {clause}".strip()
        is_early = len(both) > _GROWTH * already_said and rest >= _SHORTEST_REST
        is_covered = len(clause) <= _GROWTH * (already_said + len(phrase) + 4)
        if phrase and (len(both) > longest or (is_early and is_covered)):
            yield phrase
            already_said, both = already_said + len(phrase), clause
        phrase, rest = both, rest - _letters(clause)
    if phrase:
        yield phrase


def _letters(text: str) -> int:
    """A Hangul syllable takes about as long to say as two letters."""
    return len(text) + sum("가" <= character <= "힣" for character in text)


def _fitted(clause: str, longest: int) -> Iterator[str]:
    clause = clause.strip()
    while len(clause) > longest:
        even = len(clause) // -(-len(clause) // longest)
        joins = [found.start() for found in _CONJUNCTION.finditer(clause, even // 2, longest)]
        space = clause.rfind(" ", 0, even + 1)
        cut = min(joins, key=lambda place: abs(place - even), default=space if space > 0 else even)
        yield clause[:cut]
        clause = clause[cut:].strip()
    if clause:
        yield clause
