"""Who is who among the voices of a long recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxken.core.audio import Floats, unit
from voxken.speakers.calibration import Calibration
from voxken.speakers.diarization import Doubt, SpeakerCluster, cluster, combined
from voxken.speakers.matching import Roster
from voxken.speakers.tuning import ModelTuning, tuning_of

_FINE = 0.15  # stricter by this when the number of speakers is known, and merging comes after
_SECONDS_A_WORD = 0.4
_ENOUGH_SECONDS = 10.0  # beyond this, a group's embedding grows no more certain


@dataclass(frozen=True, slots=True)
class Person:
    number: int  # shared by one unnamed person's voices
    name: str | None = None
    voice_id: str | None = None


def doubt_of(calibration: Calibration, tuning: ModelTuning, speakers: int | None) -> Doubt:
    """Two children are more alike than two adults, so they must be more so to be one person."""

    def doubt(voice: SpeakerCluster, others: Floats) -> Floats | float:
        extra = _FINE if speakers else 0.0
        if calibration.cohort is None:
            return extra
        bars = calibration.bars(voice.embedding, others, 3.0, 0, 1)
        return np.asarray(np.maximum(0, bars - tuning.usual_bar) + extra, np.float32)

    return doubt


def name_voices(
    voices: Sequence[SpeakerCluster],
    words: Sequence[int],
    roster: Roster,
    speakers: int | None = None,
) -> list[Person | None]:
    """Group the voices without regard to who is enrolled, then decide once for each group.

    `words` counts each voice's words. Sounds that have none, and are like nobody, give None.
    """
    tuning, calibration = tuning_of(roster.space), roster.calibration
    # Laughter and crosstalk say little of a voice, so a stretch is only as long as its words.
    spoken = [
        replace(voice, seconds=min(voice.seconds, _SECONDS_A_WORD * (count + 1)))
        for voice, count in zip(voices, words, strict=True)
    ]
    groups = cluster(spoken, tuning, doubt_of(calibration, tuning, speakers))
    groups = [group for group in groups if any(words[index] for index in group)]
    if speakers:
        groups = _merged_to(speakers, groups, spoken)
    # Each group is a chance for a wrong name, so together they get the rate of one turn.
    strict = roster
    if calibration.far and groups:
        strict = replace(roster, calibration=calibration.at_rate(calibration.far / len(groups)))
    people: dict[int, Person] = {}
    for number, group in enumerate(groups):
        own = _people_in([voices[index] for index in group], number, strict, roster)
        people |= zip(group, own, strict=True)
    return [people.get(index) for index in range(len(voices))]


def _people_in(
    group: Sequence[SpeakerCluster], number: int, strict: Roster, roster: Roster
) -> Iterator[Person]:
    """A group may have swept in a stranger, so each voice must match too, helped by the rest."""
    whole = combined(group)
    speaker = strict.identify(whole)
    total = np.sum([voice.embedding * voice.seconds for voice in group], axis=0)
    for voice in group:
        is_named = False
        if speaker.voice_id:
            rest = {speaker.voice_id: unit(total - voice.embedding * voice.seconds)}
            is_named = len(group) == 1 or roster.identify(voice, None, rest).name == speaker.name
        yield Person(number, speaker.name, speaker.voice_id) if is_named else Person(number)


def _merged_to(
    count: int, groups: list[list[int]], voices: Sequence[SpeakerCluster]
) -> list[list[int]]:
    """By Ward's criterion, so that a scrap joins its nearest before two talkers join each other."""
    wholes = [combined([voices[index] for index in group]) for group in groups]
    while len(groups) > count:
        embeddings = np.array([whole.embedding for whole in wholes])
        sizes = np.minimum([whole.seconds for whole in wholes], _ENOUGH_SECONDS)
        costs = (1 - embeddings @ embeddings.T) ** 2 / np.add.outer(1 / sizes, 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        first, second = sorted(divmod(int(costs.argmin()), len(groups)))
        groups[first] += groups.pop(second)
        wholes[first] = combined([wholes[first], wholes.pop(second)])
    return groups
