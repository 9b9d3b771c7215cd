"""Whether recordings that someone wants to add to a profile are that person's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.speakers.augment import telephone_band
from voxken.speakers.backends import SpeakerBackend
from voxken.speakers.diarization import SpeakerCluster, combined
from voxken.speakers.matching import Roster

# How far under the bar added recordings may be: together, and each by itself.
_TOGETHER, _EACH = 0.06, 0.15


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
    if _are_near(voices, person, roster, _TOGETHER):
        return True
    if any(roster.identify(voice).voice_id not in (None, voice_id) for voice in voices):
        return False
    # One microphone may lack what the other hears, so compare the band that any has.
    reference = maker.reference([*map(telephone_band, sets[-5:])], cancel)
    narrow = replace(roster, profiles=(roster.profiles[person],), references=np.array([reference]))
    voices = [maker.voice_in(telephone_band(audio), cancel) for audio in recordings]
    return _are_near(voices, 0, narrow, 0)  # a second chance, so it has no allowance


def _are_near(
    voices: Sequence[SpeakerCluster], person: int, roster: Roster, allowance: float
) -> bool:
    """Together they must be nearest to the person, and none may be far off or be someone else."""
    whole, voice_id = combined(voices), roster.profiles[person].voice_id
    return (
        int(roster.scores(whole.embedding).argmax()) == person
        and roster.margin(whole, person) > -allowance
        and all(roster.margin(voice, person) > -_EACH for voice in voices)
        and all(roster.identify(voice).voice_id in (None, voice_id) for voice in voices)
    )
