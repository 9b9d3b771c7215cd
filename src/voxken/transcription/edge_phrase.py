"""Somebody else's few words at the start or end of what diarization took for one person's turn.

A second of speech says too little of its voice. But a clear pause beside it is evidence as well.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Floats, Span, within
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.transcription.speaker_boundaries import AUDIBLE, frame_levels, pause_odds, pauses_in

_SHORTEST, _LONGEST = 0.4, 1.8  # seconds; diarization finds a longer phrase by itself
_LONGEST_TURN = 10.0  # seconds; a longer one would take too long to measure again
# Log odds of another voice, from a logistic regression on the tuning half of the speakers in
# `benchmarks/handovers.py`: per cosine that the phrase scores under the rest, per log of its
# audible seconds, and per unit of `pause_odds`. One voice in 300 passes the threshold.
_PER_COSINE, _PER_LENGTH, _PER_PAUSE, _THRESHOLD = 30.0, 3.0, 0.73, 9.0
_DEEPEST = -35.0  # dB; the fit saw no deeper pause, and a noise gate makes them
_LEAST_COSINE = 0.15  # no length or pause makes up for less


def split_off_phrase(
    speech: DetectedSpeech,
    voice: SpeakerCluster,
    pieces: Sequence[SpeakerCluster],
    roster: Roster,
    measure: Callable[[Span], SpeakerCluster],
) -> tuple[SpeakerCluster, ...]:
    """The turn's lone `voice`, made of `pieces`, and then any phrase that is not its own.

    Most turns are one piece, whose `cuts` are all that this needs, so no model runs for them.
    """
    cuts, offset = next((piece.cuts for piece in pieces if piece.cuts), None), 0.0
    if not (cuts and roster.profiles) or speech.audio.seconds > _LONGEST_TURN:
        return (voice,)
    whole = Span(voice.spans[0].start, voice.spans[-1].end)
    if len(pieces) > 1:
        cuts, offset = measure(whole).cuts or cuts, whole.start
    person = int(roster.scores(voice.embedding).argmax())
    rises = (cuts.after - cuts.before) @ roster.references[person]
    if np.abs(rises).max(initial=0) < _LEAST_COSINE:
        return (voice,)
    phrase = _unlike_phrase(speech, whole, cuts.times + offset, rises)
    if phrase is None or roster.margin(voice, person) < 0:  # no name is at stake
        return (voice,)
    if roster.margin(other := measure(phrase), person) >= 0:
        return (voice,)
    is_opening = phrase.start == whole.start
    rest = Span(phrase.end, whole.end) if is_opening else Span(whole.start, phrase.start)
    return tuple(
        replace(each, spans=tuple(within(voice.spans, side)))
        for each, side in ((voice, rest), (other, phrase))
    )


def _unlike_phrase(
    speech: DetectedSpeech, whole: Span, times: Floats, rises: Floats
) -> Span | None:
    """`rises` says how much higher the speech after each of `times` scores than that before it."""
    levels, step, reach = frame_levels(speech), speech.step, min(_LONGEST, whole.seconds / 2)
    opening, closing = (
        pauses_in(levels, round(first / step), round(last / step))
        for first, last in (
            (whole.start + _SHORTEST, whole.start + reach),
            (whole.end - reach, whole.end - _SHORTEST),
        )
    )
    if not (pauses := opening + closing):
        return None
    at, is_opening = np.array(pauses) * step, np.arange(len(pauses)) < len(opening)
    rise = rises[np.abs(times - at[:, None]).argmin(axis=1)]
    audible = np.cumsum(levels > AUDIBLE) * step
    seconds = np.where(is_opening, audible[pauses], audible[-1] - audible[pauses])
    odds = _PER_COSINE * np.where(is_opening, rise, -rise) + _PER_LENGTH * np.log(seconds + 1e-6)
    odds += _PER_PAUSE * pause_odds(speech, np.maximum(levels, _DEEPEST), pauses)
    if odds[best := odds.argmax()] < _THRESHOLD:
        return None
    cut = float(at[best])
    return Span(whole.start, cut) if is_opening[best] else Span(cut, whole.end)
