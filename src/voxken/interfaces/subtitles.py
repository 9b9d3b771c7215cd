"""Timed words as subtitle cues: short enough to fit, and shown long enough to read."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from voxken.core.audio import Span
from voxken.core.turn import Segment

_COLUMNS = 42  # in each of at most two lines
_SHORTEST, _LONGEST = 1.0, 7.0  # seconds
_FLASH = 0.1  # seconds; a cue gets this much even if the next must wait
_LONGEST_PAUSE = 1.5  # seconds inside a cue; beyond it, words would show well before they are said

# What it costs to end a cue or a line at each kind of place. One more cue costs 1.
_AT_SENTENCE, _AT_CLAUSE, _AT_WORD, _IN_PHRASE = -1.2, 0.0, 2.0, 4.0
_TOO_BRIEF = 6.0  # for each second that a cue falls short
_SENTENCE_END = re.compile(r"[.?!…。？！।؟][\"'”’»」』)]*$")  # noqa: RUF001
_CLAUSE_END = re.compile(r"[,;:—–、，；：،][\"'”’»」』)]*$")  # noqa: RUF001
_LEADS_ON = frozenset("a an the of to in on at for and or but my your mr. mrs. ms. dr. st.".split())


@dataclass(frozen=True, slots=True)
class Cue:
    span: Span
    speaker: str
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Piece:
    """What no line may divide: a word, a label, or part of a word that is longer than a line."""

    text: str  # with its leading space, if it has one
    span: Span
    break_cost: float  # of ending a cue or a line after it


def cues_of(segments: Sequence[Segment], *, names: bool = True) -> list[Cue]:
    """With `names`, the first cue after each change of speaker begins with the name."""
    spoken = (segment for segment in segments if segment.text)
    runs = [
        (speaker, [piece for segment in own for piece in _pieces(segment)])
        for speaker, own in groupby(spoken, lambda segment: segment.speaker)
    ]
    cues = []
    for number, (speaker, pieces) in enumerate(runs, 1):
        if names and speaker.strip():
            first = replace(pieces[0], text=f" {pieces[0].text.lstrip()}")
            pieces = [_Piece(_label(speaker), first.span, math.inf), first, *pieces[1:]]
        room_ends = runs[number][1][0].span.start if number < len(runs) else math.inf
        cues += [
            Cue(Span(own[0].span.start, own[-1].span.end), speaker, _lines(own))
            for own in _divided(pieces, room_ends)
        ]
    return list(_timed(cues))


def columns(text: str) -> int:
    """Hangul and the other wide scripts take two columns for each character."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _label(speaker: str) -> str:
    name, *rest = _chunks(" ".join(speaker.split()), _COLUMNS - len("…:"))
    return f"{name}…:" if rest else f"{name}:"


def _chunks(text: str, most: int) -> list[str]:
    chunks, width = [""], 0
    for character in text:
        if (width := width + columns(character)) > most:
            chunks.append("")
            width = columns(character)
        chunks[-1] += character
    return chunks


def _pieces(segment: Segment) -> Iterator[_Piece]:
    for word in segment.words:
        for space, text in re.findall(r"(\s*)(\S+)", word.text):
            for number, chunk in enumerate(_chunks(text, _COLUMNS)):
                spaced = f" {chunk}" if space and not number else chunk
                yield _Piece(spaced, word.span, _break_cost(chunk))


def _break_cost(word: str) -> float:
    if word.lower() in _LEADS_ON:
        return _IN_PHRASE
    if _SENTENCE_END.search(word):
        return _AT_SENTENCE
    return _AT_CLAUSE if _CLAUSE_END.search(word) else _AT_WORD


def _divided(pieces: Sequence[_Piece], room_ends: float) -> list[Sequence[_Piece]]:
    """The cheapest division of one speaker's words into cues, by dynamic programming."""
    starts = [*(piece.span.start for piece in pieces), room_ends]
    costs, firsts = [0.0] + [math.inf] * len(pieces), [0] * (len(pieces) + 1)
    for first in range(len(pieces)):
        for end, width in _possible_ends(pieces, first):
            last = pieces[end - 1]
            pause = min(max(starts[end] - last.span.end, 0.0), 1.0)
            cost = (
                costs[first]
                + 1
                + last.break_cost
                - pause
                + (width / (2 * _COLUMNS)) ** 2  # so that cues come out alike in length
                + _TOO_BRIEF * min(max(_SHORTEST - (starts[end] - starts[first]), 0.0), _SHORTEST)
            )
            if cost < costs[end]:
                costs[end], firsts[end] = cost, first
    groups, end = [], len(pieces)
    while end:
        groups.append(pieces[firsts[end] : end])
        end = firsts[end]
    return groups[::-1]


def _possible_ends(pieces: Sequence[_Piece], first: int) -> Iterator[tuple[int, int]]:
    """Where a cue that begins at `first` may end, and how many columns it then holds."""
    lines: list[int] = []
    for index in range(first, len(pieces)):
        piece, before = pieces[index], pieces[max(first, index - 1)]
        if lines and lines[-1] + columns(piece.text) <= _COLUMNS:
            lines[-1] += columns(piece.text)
        else:
            lines.append(columns(piece.text.lstrip()))
        is_only_word = index == first or before.break_cost == math.inf
        is_too_late = (
            piece.span.end - pieces[first].span.start > _LONGEST
            or piece.span.start - before.span.end > _LONGEST_PAUSE
        )
        if len(lines) > 2 or (is_too_late and not is_only_word):
            return
        yield index + 1, sum(lines)


def _lines(pieces: Sequence[_Piece]) -> tuple[str, ...]:
    def text(own: Sequence[_Piece]) -> str:
        return "".join(piece.text for piece in own).strip()

    def cost(cut: int) -> tuple[bool, float]:
        top, bottom = columns(text(pieces[:cut])), columns(text(pieces[cut:]))
        imbalance = 4 * abs(top - bottom) / _COLUMNS
        return max(top, bottom) > _COLUMNS, pieces[cut - 1].break_cost + imbalance

    if columns(text(pieces)) <= _COLUMNS:
        return (text(pieces),)
    cut = min(range(1, len(pieces)), key=cost)
    return text(pieces[:cut]), text(pieces[cut:])


def _timed(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Each stays up long enough to read, unless the next one needs the time."""
    end = 0.0
    for number, cue in enumerate(cues, 1):
        start = max(round(cue.span.start, 3), end)
        room_ends = cues[number].span.start if number < len(cues) else math.inf
        wanted = min(max(cue.span.end, start + _SHORTEST), start + _LONGEST)
        end = round(max(min(wanted, room_ends), start + _FLASH), 3)
        yield replace(cue, span=Span(start, end))
