"""Exactly where one voice hands over to the next in a turn, so that no word changes speaker.

Diarization can be a word or two out. So each pause nearby is weighed: how deep it is, and whom
the speech on either side of it sounds like.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import SAMPLE_RATE, Floats, Span
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.transcription.attribution import speaker_runs

_REACH = 1.25  # seconds from diarization's estimate
_SHORTEST_SIDE = 0.5
_SHORT_RUN = 1.5
_MOST_PAUSES = 6
_BETWEEN_PAUSES = 6.0  # dB that the level must rise between two pauses
AUDIBLE = -20.0  # dB, against the turn's loud frames
# Log odds that a pause is the change of voice: a conditional logit, fitted on the tuning half of
# `benchmarks/handovers.py`. Per dB of depth, per probability of speech, per cosine and root second.
_PER_DECIBEL, _PER_SPEECH, _PER_LIKENESS = 0.1, 6.0, 30.0
_REAL_PAUSE = 1.0  # in `pause_odds`; a dip within a word has less
_PLAUSIBLE = 0.2  # of the likeliest pause's probability

Embed = Callable[[Span], Floats]


@dataclass(frozen=True, slots=True)
class Run:
    """One voice's stretch of a turn."""

    span: Span
    voice: int
    is_in_doubt: bool = False  # it may begin with the last words of the voice before


def runs_in(
    speech: DetectedSpeech, voices: Sequence[SpeakerCluster], roster: Roster, embed: Embed
) -> list[Run]:
    """Runs that cover the audio, each with an index into `voices`."""
    runs = [Run(span, index) for span, index in speaker_runs(speech, voices)]
    if len(runs) == 1:
        return runs
    typical = np.array([_typical(voice, roster) for voice in voices])
    levels, placed = frame_levels(speech), (runs := _checked(runs, typical, embed))[:1]
    for run in runs[1:]:
        before = placed.pop()
        toward = typical[before.voice] - typical[run.voice]
        cut, is_in_doubt = _change(speech, levels, before.span, run.span, toward, embed)
        first, second = voices[before.voice], voices[run.voice]
        if first.is_far_softer_than(second) and roster.nearest(first) is None:
            is_in_doubt = False  # a television never pauses, and must not cost every name
        placed.append(replace(before, span=Span(before.span.start, cut)))
        placed.append(Run(Span(cut, run.span.end), run.voice, is_in_doubt))
    return placed


def without_scraps(
    runs: Sequence[Run], speech: DetectedSpeech, voices: Sequence[SpeakerCluster], roster: Roster
) -> list[Run]:
    """A guest's last syllable can pass for another guest's. No name is at stake, so join them."""
    levels, kept = frame_levels(speech), list(runs[:1])
    for run in runs[1:]:
        shorter, longer = sorted((kept[-1], run), key=lambda each: each.span.seconds)
        cut = min(round(run.span.start / speech.step), len(levels) - 1)
        if (
            shorter.span.seconds < _SHORT_RUN
            and pause_odds(speech, levels, [cut])[0] < _REAL_PAUSE
            and all(roster.nearest(voices[each.voice]) is None for each in (shorter, longer))
        ):
            kept[-1] = replace(longer, span=Span(kept[-1].span.start, run.span.end))
        else:
            kept.append(run)
    return kept


def _typical(voice: SpeakerCluster, roster: Roster) -> Floats:
    """The voice's own embedding may hold the very words in question; a profile's cannot."""
    person = roster.nearest(voice)
    return voice.embedding if person is None else (voice.embedding + roster.references[person]) / 2


def _checked(runs: Sequence[Run], typical: Floats, embed: Embed) -> list[Run]:
    """Segmentation sometimes gives a few words to a voice that speaks elsewhere in the turn."""
    voices = [run.voice for run in runs]
    for index, run in enumerate(runs):
        if run.span.seconds < _SHORT_RUN and sum(r.voice == run.voice for r in runs) > 1:
            voices[index] = int((typical * embed(run.span)).sum(axis=1).argmax())
    result = []
    for voice, pairs in groupby(zip(voices, runs, strict=True), lambda pair: pair[0]):
        spans = [run.span for _, run in pairs]
        result.append(Run(Span(spans[0].start, spans[-1].end), voice))
    return result


def _change(
    speech: DetectedSpeech, levels: Floats, before: Span, after: Span, toward: Floats, embed: Embed
) -> tuple[float, bool]:
    """The time of the change, and whether it is in doubt. `toward` points to the first voice.

    In doubt it is the earliest that is plausible, so that the second sentence keeps its start.
    """
    earliest = max(before.start + _SHORTEST_SIDE, before.end - _REACH)
    latest = min(after.end - _SHORTEST_SIDE, before.end + _REACH)
    step = speech.step
    if not (pauses := pauses_in(levels, round(earliest / step), round(latest / step))):
        return before.end, False
    audible = np.cumsum(levels > AUDIBLE)[pauses] * step  # seconds, up to each pause
    likeness = [
        np.sqrt(seconds) * (embed(Span(first * step, last * step)) @ toward) if seconds else 0
        for (first, last), seconds in zip(pairwise(pauses), np.diff(audible), strict=True)
    ]
    odds = _PER_LIKENESS * np.cumsum([0, *likeness]) + pause_odds(speech, levels, pauses)
    plausible = np.flatnonzero(odds >= odds.max() + np.log(_PLAUSIBLE))
    is_in_doubt = audible[plausible[-1]] - audible[plausible[0]] > 3 * step  # room for a word
    return pauses[plausible[0]] * step, bool(is_in_doubt)


def pause_odds(speech: DetectedSpeech, levels: Floats, pauses: list[int]) -> Floats:
    """What each pause adds to the log odds of a change of voice, whoever speaks around it."""
    speaking = np.array([speech.probabilities[max(0, at - 2) : at + 4].min() for at in pauses])
    return np.asarray(-_PER_DECIBEL * levels[pauses] - _PER_SPEECH * speaking, np.float32)


def frame_levels(speech: DetectedSpeech) -> Floats:
    """Each frame's level in dB, against the loud frames."""
    shape = len(speech.probabilities), round(speech.step * SAMPLE_RATE)
    power = np.square(np.resize(speech.audio.samples, shape)).mean(axis=1)
    levels = 10 * np.log10(np.convolve(np.pad(power, 1, "edge"), [1, 2, 1], "valid") + 1e-10)
    return np.asarray(levels - np.percentile(levels, 90), np.float32)


def pauses_in(levels: Floats, first: int, last: int) -> list[int]:
    """The frames of the deepest dips in level, in order."""
    frames = range(max(1, first), min(len(levels) - 1, last))
    dips = (at for at in frames if levels[at - 1] >= levels[at] < levels[at + 1])
    found: list[int] = []
    for at in sorted(dips, key=lambda at: levels[at]):
        between = (levels[min(at, other) : max(at, other)] for other in found)
        if all(len(part) > 4 and part.max() > levels[at] + _BETWEEN_PAUSES for part in between):
            found.append(at)
    return sorted(found[:_MOST_PAUSES])
