"""The words in speech of any length, timed as in the source."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Span, total_seconds
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, Transcript, Word

_WINDOW = 25.0  # seconds; Whisper takes 30, and the rest leaves room for its padding
_UNHEARD = 1.5  # seconds of clear speech after the last word, which mean that it stopped early
_SHORTEST_WORD = 0.02


def words_in(
    speech: DetectedSpeech,
    recognizer: Recognizer,
    hints: Hints,
    cancel: CancelToken,
    between_windows: Callable[[], object] = lambda: None,
) -> Transcript:
    parts: list[Transcript] = []
    pending = speech.pieces(_WINDOW)
    while pending:
        window = pending.pop(0)
        part = speech.part(window)
        if not part.is_present:
            continue
        if parts:
            between_windows()
        own = replace(hints, may_be_noise=part.may_be_noise, detection=part.detection)
        heard = recognizer.transcribe(part.audio, own, cancel)
        voiced = part.voiced()
        parts.append(replace(heard, words=tuple(_placed(w, part, voiced) for w in heard.words)))
        if (
            heard.words
            and not hints.translate
            and (rest := _left_unheard(part, heard.words[-1].span.end))
        ):
            pending.insert(0, rest.shifted(window.start))
    return joined_transcripts(parts)


def joined_transcripts(parts: Sequence[Transcript]) -> Transcript:
    """One after another, in the language of the longest."""
    longest = max(parts, key=lambda p: total_seconds(w.span for w in p.words), default=Transcript())
    return replace(longest, words=tuple(word for part in parts for word in part.words))


def _left_unheard(speech: DetectedSpeech, last_word_end: float) -> Span | None:
    """Whisper sometimes ends its text at a pause, with whole sentences still to come."""
    rest = Span(last_word_end, speech.audio.seconds)
    if (
        last_word_end < speech.step
        or (speech.part(rest).probabilities > 0.9).sum() * speech.step < _UNHEARD
    ):
        return None
    return Span(speech.pause_in(Span(rest.start, rest.start + 0.4)), rest.end)


def _placed(word: Word, speech: DetectedSpeech, voiced: list[Span]) -> Word:
    """Attention gives each pause to a word beside it; the detector knows better."""
    span = word.span
    nearest = max(voiced, key=span.overlap, default=span)
    if nearest.overlap(span) > 0:
        span = Span(max(span.start, nearest.start), min(span.end, nearest.end))
    span = max(speech.in_source(span), key=lambda stretch: stretch.seconds)
    return replace(word, span=Span(span.start, max(span.end, span.start + _SHORTEST_WORD)))
