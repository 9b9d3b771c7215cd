"""Running labelled clips through the real turn, as recorded or made harder."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxken.app import Voxken
from voxken.audio import decode
from voxken.core.audio import Audio, Floats, Span
from voxken.core.errors import ModelError
from voxken.core.names import name_key
from voxken.enrolment.flow import KEPT_OF_A_SET, LONGEST_SOURCE
from voxken.evaluation.manifest import Clip, Role
from voxken.speakers.augment import reverberated, with_noise
from voxken.speakers.diarization import SpeakerCluster

_NEARLY = 0.9  # of a cut's length is enough


@dataclass(frozen=True, slots=True)
class Condition:
    cut: float | None = None  # seconds, from the first speech
    rooms: Sequence[Audio] = ()
    noises: Sequence[Audio] = ()
    snr_db: float = 15.0

    @property
    def name(self) -> str:
        parts = [f"{self.cut:g} s"] if self.cut else []
        parts += ["room"] * bool(self.rooms) + [f"noise at {self.snr_db:g} dB"] * bool(self.noises)
        return ", ".join(parts) or "as recorded"


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    clip: Clip
    seconds: float
    text: str  # every voice's words
    language: str  # the manifest's, or else the one heard
    clear_language: str | None
    voice: SpeakerCluster | None


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    speaker: str
    language: str
    reference: Floats


def members_of(voxken: Voxken, clips: Sequence[Clip]) -> list[Member]:
    """The manifest's enrol rows, or without any, the people who are really enrolled."""
    inspector = voxken.inspector()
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
        members.append(Member(speaker, own[0].language, inspector.reference(audio)))
    return members


def run_trial(voxken: Voxken, clip: Clip, condition: Condition) -> Trial | None:
    """None if the clip has less speech than the condition's cut."""
    inspector = voxken.inspector()
    audio = decode.load(clip.path, None, voxken.settings.max_turn_seconds)
    if condition.cut:
        voiced = inspector.detect_speech(audio).voiced()
        if not voiced or voiced[-1].end - voiced[0].start < _NEARLY * condition.cut:
            return None
        audio = audio.cut(Span(0, condition.cut).shifted(voiced[0].start))
    random = np.random.default_rng(zlib.crc32(clip.path.name.encode(errors="replace")))
    if rooms := condition.rooms:
        audio = reverberated(audio, rooms[int(random.integers(len(rooms)))].samples)
    if noises := condition.noises:
        audio = with_noise(
            audio, noises[int(random.integers(len(noises)))].samples, condition.snr_db
        )
    evidence = inspector.evidence(audio)
    turn = evidence.turn
    if turn.errors:
        raise ModelError(f"{clip.path}: {turn.errors[0].message}")
    if turn.fallbacks:  # scores from two spaces must not be mixed
        raise ModelError(turn.fallbacks[0])
    language = clip.language or turn.language or ""
    return Trial(
        clip, audio.seconds, turn.every_word, language, evidence.clear_language, evidence.voice
    )
