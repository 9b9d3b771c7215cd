"""Who speaks when. Each voice is then transcribed from its own audio alone."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Span, spans_where
from voxken.speakers.diarization import SpeakerCluster

_SHORTEST_RUN = 0.2
_EDGE_DOUBT = 0.15  # seconds by which segmentation may misplace a change of voice


def speaker_runs(
    speech: DetectedSpeech, voices: Sequence[SpeakerCluster]
) -> list[tuple[Span, int]]:
    """Spans that cover the audio, each with an index into `voices`. Earlier voices win overlaps."""
    holder = np.full(len(speech.probabilities), -1)
    for index, voice in reversed(list(enumerate(voices))):
        for span in voice.spans:
            holder[round(span.start / speech.step) : round(span.end / speech.step)] = index
    runs = sorted(
        (span, index)
        for index in range(len(voices))
        for span in spans_where(holder == index, speech.step)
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

    def __init__(self, taken: Sequence[str | None]) -> None:
        self._taken = set(taken)
        self._given: dict[int, str] = {}
        self._count = 0

    def of(self, voice: int, name: str | None) -> str:
        while not name and voice not in self._given:
            self._count += 1
            if (label := f"Speaker {self._count}") not in self._taken:
                self._given[voice] = label
        return name or self._given[voice]
