"""Running labelled clips through the real turn, as recorded or made harder."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxken.audio import decode
from voxken.core.audio import Audio, Floats, Span
from voxken.core.errors import ModelError
from voxken.core.names import name_key
from voxken.core.profile import Profile
from voxken.enrolment.flow import KEPT_OF_A_SET, LONGEST_SOURCE
from voxken.evaluation.manifest import Clip, Role
from voxken.speakers.augment import reverberated, with_noise
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.transcription.inspector import Inspector

_NEARLY = 0.9  # of a cut's length is enough

Channel = Callable[[Audio], Audio]  # such as a telephone line, for enrolment and turns alike


@dataclass(frozen=True, slots=True)
class Condition:
    cut: float | None = None  # seconds, from the first speech
    rooms: Sequence[Audio] = ()
    noises: Sequence[Audio] = ()
    snr_db: float = 15.0
    channel: Channel | None = None

    @property
    def name(self) -> str:
        parts = [f"{self.cut:g} s"] if self.cut else []
        parts += ["room"] * bool(self.rooms) + [f"noise at {self.snr_db:g} dB"] * bool(self.noises)
        return ", ".join(parts) or "as recorded"

    def applied(self, clip: Clip, inspector: Inspector) -> Audio | None:
        """None if the clip has less speech than the cut."""
        audio = decode.load(clip.path, None, LONGEST_SOURCE)
        if self.cut:
            voiced = inspector.detect_speech(audio).voiced()
            if not voiced or voiced[-1].end - voiced[0].start < _NEARLY * self.cut:
                return None
            audio = audio.cut(Span(0, self.cut).shifted(voiced[0].start))
        random = np.random.default_rng(zlib.crc32(clip.path.name.encode(errors="replace")))
        if rooms := self.rooms:
            audio = reverberated(audio, rooms[int(random.integers(len(rooms)))].samples)
        if noises := self.noises:
            noise = noises[int(random.integers(len(noises)))]
            audio = with_noise(audio, noise.samples, self.snr_db)
        return self.channel(audio) if self.channel else audio


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    clip: Clip
    condition: str
    group: str  # who may share a household: a language, or a kind of voice and channel
    seconds: float
    voices: tuple[SpeakerCluster, ...]  # none if no speech was heard
    text: str = ""  # as the user gets it
    every_word: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    speaker: str
    group: str  # empty if not known; such a member fits in any household
    reference: Floats


def roster_of(household: Sequence[Member], like: Roster) -> Roster:
    """`like` gives the space and the calibration."""
    profiles = tuple(Profile(member.speaker, member.speaker) for member in household)
    references = np.array([member.reference for member in household], np.float32)
    return replace(like, profiles=profiles, references=references)


def members_of(
    inspector: Inspector, clips: Sequence[Clip], channel: Channel | None = None
) -> list[Member]:
    """The manifest's enrol rows, or without any, the people who are really enrolled."""
    sets: dict[str, list[Clip]] = {}
    for clip in clips:
        if clip.role is Role.ENROL:
            sets.setdefault(clip.speaker, []).append(clip)
    if not sets:
        roster = inspector.roster()
        people = zip(roster.profiles, roster.references, strict=True)
        return [Member(name_key(profile.name), "", reference) for profile, reference in people]
    members = []
    for speaker, own in sets.items():
        audio = [decode.load(c.path, None, LONGEST_SOURCE).cut(KEPT_OF_A_SET) for c in own]
        reference = inspector.reference([*map(channel, audio)] if channel else audio)
        members.append(Member(speaker, own[0].language, reference))
    return members


def run_trial(
    inspector: Inspector, clip: Clip, condition: Condition, roster: Roster | None = None
) -> Trial | None:
    """Through `turn`, as if `roster` were enrolled. None if the clip is too short for the cut."""
    if (audio := condition.applied(clip, inspector)) is None:
        return None
    evidence = inspector.evidence(audio, roster)
    turn, voices = evidence.turn, evidence.measured.voices if evidence.measured else ()
    if turn.errors:
        raise ModelError(f"{clip.path}: {turn.errors[0].message}")
    if turn.fallbacks:  # scores from two spaces must not be mixed
        raise ModelError(turn.fallbacks[0])
    language = clip.language or turn.language or ""
    return Trial(clip, condition.name, language, audio.seconds, voices, turn.text, turn.every_word)


def run_speaker_trial(inspector: Inspector, clip: Clip, condition: Condition) -> Trial | None:
    """Through `identify`, which gives the same voices in half the time."""
    if (audio := condition.applied(clip, inspector)) is None:
        return None
    measured = inspector.voices(audio)
    if measured and measured.fallback:
        raise ModelError(measured.fallback)
    voices = measured.voices if measured else ()
    return Trial(clip, condition.name, clip.language, audio.seconds, voices)
