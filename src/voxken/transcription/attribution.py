"""Giving words to voices, for turns and long recordings alike.

Each voice is transcribed from its own audio: in one pass Whisper blends them, or drops the softer.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Span, spans_where
from voxken.core.engines import Transcript, Word
from voxken.core.turn import Segment
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.naming import Person

T = TypeVar("T")

SENTENCE_ENDS = tuple(".?!\u3002\uff1f\uff01")

_SHORTEST_RUN = 0.2
_EDGE_DOUBT = 0.15  # seconds by which segmentation may misplace a change of voice


def words_by_run(
    speech: DetectedSpeech,
    runs: Iterable[tuple[Span, T]],
    transcribe: Callable[[DetectedSpeech], Transcript],
) -> list[tuple[T, Transcript]]:
    """Each run that has words, in order, with whatever came beside its span."""
    heard = ((owner, transcribe(speech.part(span))) for span, owner in runs)
    return [(owner, transcript) for owner, transcript in heard if transcript.words]


def speaker_runs(
    speech: DetectedSpeech, voices: Sequence[SpeakerCluster]
) -> list[tuple[Span, int]]:
    """Spans that cover the audio, each with an index into `voices`. Earlier voices win overlaps."""
    speaker_of = np.full(len(speech.probabilities), -1)
    for index, voice in reversed(list(enumerate(voices))):
        for span in voice.spans:
            speaker_of[round(span.start / speech.step) : round(span.end / speech.step)] = index
    runs = sorted(
        (span, index)
        for index in range(len(voices))
        for span in spans_where(speaker_of == index, speech.step)
        if span.seconds >= _SHORTEST_RUN
    )
    result, start = [], 0.0
    for (before, index), (after, following) in pairwise(runs):
        if index != following:
            between = Span(
                max(start + speech.step, before.end - _EDGE_DOUBT), after.start + _EDGE_DOUBT
            )
            result.append((Span(start, start := speech.pause_in(between)), index))
    return [*result, (Span(start, speech.audio.seconds), runs[-1][1] if runs else 0)]


class Labels:
    """A name where there is one, and otherwise `Speaker N` in order of first asking."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._taken = {person.name for person in people}
        self._given: dict[int, str] = {}
        self._count = 0

    def of(self, person: Person) -> str:
        while not person.name and person.number not in self._given:
            self._count += 1
            if (label := f"Speaker {self._count}") not in self._taken:
                self._given[person.number] = label
        return person.name or self._given[person.number]


def segments_of(
    runs: Iterable[tuple[Person, Transcript]],
    labels: Labels,
    split: Callable[[Sequence[Word]], Iterable[Sequence[Word]]] = lambda words: [words],
) -> tuple[Segment, ...]:
    """A segment for each run and language, or for each part that `split` makes of one."""
    return tuple(
        Segment(tuple(words), part.language, labels.of(person), person.voice_id)
        for person, run in runs
        for part in run.by_language()
        for words in split(part.words)
        if words
    )
