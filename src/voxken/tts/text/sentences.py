"""Whole sentences from text that arrives in pieces, and phrases from sentences."""

import re
from collections.abc import Iterable, Iterator

_END = re.compile(
    r"""(?<![.!?…])[.!?…।]++["'”’)\]*_`~]*+(?=\s)"""
    r"|[。！？]++[」』”）]*+(?=.)"
    r"|\n(?=.)",
    re.DOTALL,
)
_NOT_AN_END = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Sra|vs|approx|e\.g|i\.e|[ap]\.m|[A-HJ-Z]"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|^\s*\d{1,3}|\b\d{4}\. ?\d{1,2})\.$"
)
_OPEN_LINK = re.compile(r"\[[^\]\n]{0,200}$")
_FENCE = re.compile(r"\s*(```|~~~)(?!.*\1)")
_LOOK_BACK = 200
_PAUSE = re.compile(r"(?<=[,;:]) |(?<=[，、；：])|(?<= [—–-]) |(?<=\w—)")
_CONJUNCTION = re.compile(
    r" (?=(?:and|but|or|so|because|which|while|when|if|that)\b)|(?<=[고며서면]) "
)
_GROWTH = 5  # a phrase is made while those before it play, so it cannot be far longer than they
_SHORTEST_REST = 16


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
                is_end = not (_NOT_AN_END.search(before) or _OPEN_LINK.search(before))
            if is_end:
                yield held[start : end.end()]
                start = end.end()
        held = held[start:]
        searched = max(0, len(held) - _LOOK_BACK)
    yield held


def phrases(sentence: str, longest: int, already_said: int) -> Iterator[str]:
    """Cut only where a speaker would pause, or between words if it is longer than `longest`."""
    clauses = [part for clause in _PAUSE.split(sentence) for part in _fitted(clause, longest)]
    phrase = ""
    for index, clause in enumerate(clauses):
        both, rest = f"{phrase} {clause}".strip(), sum(map(len, clauses[index:]))
        is_early = len(both) > _GROWTH * already_said and rest >= _SHORTEST_REST
        is_covered = len(clause) <= _GROWTH * (already_said + len(phrase) + 4)
        if phrase and (len(both) > longest or (is_early and is_covered)):
            yield phrase
            already_said, both = already_said + len(phrase), clause
        phrase = both
    if phrase:
        yield phrase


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
