"""The words in speech of any length, timed as in the source."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Span
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, Transcript, Word

_SHORTEST_WORD = 0.02


def words_in(
    speech: DetectedSpeech,
    recognizer: Recognizer,
    hints: Hints,
    cancel: CancelToken,
    between_windows: Callable[[], object] = lambda: None,
) -> Transcript:
    parts: list[Transcript] = []
    for window in speech.pieces(recognizer.window):
        part = speech.part(window)
        if not part.is_present:
            continue
        if parts:
            between_windows()
        own = replace(hints, may_be_noise=part.may_be_noise, detection=part.detection)
        heard, voiced = recognizer.transcribe(part.audio, own, cancel), part.voiced()
        words = heard.words if heard.has_word_times else _spread(heard.words, voiced)
        parts.append(replace(heard, words=tuple(_placed(word, part, voiced) for word in words)))
    return Transcript.joined(parts)


def _spread(words: Sequence[Word], voiced: Sequence[Span]) -> list[Word]:
    """Estimated times: each word takes its share of the voiced time, by its length."""
    if not words:
        return []
    times = [time for span in voiced for time in (span.start, span.end)]
    spoken = np.cumsum([length for span in voiced for length in (0, span.seconds)])
    letters = np.cumsum([0, *(len(word.text) for word in words)])
    edges = np.interp(letters / letters[-1] * spoken[-1], spoken, times).tolist()
    return [replace(word, span=Span(*edges[n : n + 2])) for n, word in enumerate(words)]


def _placed(word: Word, speech: DetectedSpeech, voiced: list[Span]) -> Word:
    """A recogniser gives each pause to a word beside it; the detector knows better."""
    span = word.span
    nearest = max(voiced, key=span.overlap, default=span)
    if nearest.overlap(span) > 0:
        span = Span(max(span.start, nearest.start), min(span.end, nearest.end))
    span = max(speech.in_source(span), key=lambda stretch: stretch.seconds)
    return replace(word, span=Span(span.start, max(span.end, span.start + _SHORTEST_WORD)))
