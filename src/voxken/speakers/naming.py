"""Who is who among the voices of a long recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxken.core.audio import Floats, unit
from voxken.speakers.diarization import SpeakerCluster, cluster
from voxken.speakers.matching import Roster
from voxken.speakers.tuning import tuning_of

_NOBODY_ELSE = np.zeros(0, np.float32)


@dataclass(frozen=True, slots=True)
class Person:
    number: int  # shared by one unnamed person's voices
    name: str | None = None
    voice_id: str | None = None


def name_voices(
    voices: Sequence[SpeakerCluster], languages: Sequence[str | None], roster: Roster
) -> list[Person]:
    """A name needs more than a shared cluster, which may have swept in a stranger.

    Each voice must match the enrolled reference, or match as strictly the voices in this
    recording that did.
    """
    people: dict[int, Person] = {}
    heard: dict[Person, Floats] = {}
    for index, (voice, language) in enumerate(zip(voices, languages, strict=True)):
        speaker = roster.identify(voice.embedding, voice.seconds, language)
        if speaker.voice_id:
            person = people[index] = Person(-1, speaker.name, speaker.voice_id)
            heard[person] = voice.embedding * voice.seconds + heard.get(person, np.float32(0))

    tuning = tuning_of(roster.space)
    named = list(heard)
    in_this_room = np.array([unit(total) for total in heard.values()])
    for index, voice in enumerate(voices):
        if named and index not in people:
            scores = in_this_room @ voice.embedding
            best, runner_up = np.sort([-1, *scores])[:-3:-1]
            # One room and one microphone lift strangers too, hence the strictest language.
            bar = roster.required(None, voice.seconds, _NOBODY_ELSE, len(named)) + tuning.margin
            nearest = named[int(scores.argmax())]
            enrolled = roster.profiles[int(roster.scores(voice.embedding).argmax())]
            if (
                best >= max(bar, runner_up + 2 * tuning.margin)
                and nearest.voice_id == enrolled.voice_id
            ):
                people[index] = nearest

    rest = [index for index in range(len(voices)) if index not in people]
    for number, group in enumerate(cluster([voices[index] for index in rest], tuning)):
        people |= {rest[member]: Person(number) for member in group}
    return [people[index] for index in range(len(voices))]
