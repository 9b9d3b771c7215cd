"""Speech that Whisper left out. Of several sentences it may skip any, or end at a pause."""

import re
from collections.abc import Sequence
from itertools import pairwise

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Span
from voxken.core.engines import Word

_OMITTED = 1.5  # seconds of clear speech, which is more than a word takes
_CLEAR = 0.9
_SHORTEST_PART = 0.5
_SPELLED = re.compile(r"\d|\w[-./]\w")  # a number, a spelling or an address really is long


def unheard_end(speech: DetectedSpeech, words: Sequence[Word]) -> Span | None:
    rest = Span(words[-1].span.end, speech.audio.seconds)
    if rest.start < speech.step or _clear_seconds(speech, rest) < _OMITTED:
        return None
    return Span(speech.pause_in(Span(rest.start, rest.start + 0.4)), rest.end)


def pause_in_skip(speech: DetectedSpeech, words: Sequence[Word]) -> float | None:
    """A skipped sentence shows as a word that lasts too long, though not which end is the word."""
    edges = [0, *(word.span.end for word in words)]
    pairs = zip(words, pairwise(edges), strict=True)
    spans = (Span(*pair) for word, pair in pairs if not _SPELLED.search(word.text))
    longest = max(spans, key=lambda span: _clear_seconds(speech, span), default=Span(0, 0))
    if _clear_seconds(speech, longest) < _OMITTED:
        return None
    latest = speech.audio.seconds - _SHORTEST_PART
    return speech.pause_in(Span(max(longest.start, _SHORTEST_PART), min(longest.end, latest)))


def _clear_seconds(speech: DetectedSpeech, span: Span) -> float:
    return float((speech.part(span).probabilities > _CLEAR).sum()) * speech.step
