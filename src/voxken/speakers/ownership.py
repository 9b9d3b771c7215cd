"""Whether recordings that someone wants to add to a profile are that person's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.speakers.augment import over_a_telephone
from voxken.speakers.backends import SpeakerBackend
from voxken.speakers.diarization import SpeakerCluster, combined
from voxken.speakers.matching import NEAR, Roster


def is_voice_of(
    backend: SpeakerBackend, voice_id: str, recordings: Sequence[Audio], cancel: CancelToken
) -> bool:
    """People add the recordings that were missed, so coming near is enough."""
    roster, maker = backend.roster(cancel), backend.maker
    voice_ids = [profile.voice_id for profile in roster.profiles]
    if voice_id not in voice_ids or not (sets := backend.rosters.sets_of(voice_id)):
        return False
    person = voice_ids.index(voice_id)
    voices = [maker.voice_in(audio, cancel) for audio in recordings]
    if _are_near(voices, person, roster):
        return True
    if any(roster.identify(voice).voice_id not in (None, voice_id) for voice in voices):
        return False
    # One microphone may lack what the other hears, so compare the band that any has.
    reference = maker.reference([*map(over_a_telephone, sets[-5:])], cancel)
    narrow = replace(roster, profiles=(roster.profiles[person],), references=np.array([reference]))
    return _are_near([maker.voice_in(over_a_telephone(a), cancel) for a in recordings], 0, narrow)


def _are_near(voices: Sequence[SpeakerCluster], person: int, roster: Roster) -> bool:
    """Together they must come near the person, and none may be far off or be someone else."""
    voice_id = roster.profiles[person].voice_id
    return roster.nearest(combined(voices)) == person and all(
        roster.margin(voice, person) > -2 * NEAR
        and roster.identify(voice).voice_id in (None, voice_id)
        for voice in voices
    )
