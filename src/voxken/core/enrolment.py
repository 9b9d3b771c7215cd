"""The codes, limits and reports of enrolment."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

MOST_SETS = 50  # in one profile


class Rejection(StrEnum):
    INVALID_AUDIO = "INVALID_AUDIO"
    TOO_SHORT = "TOO_SHORT"
    TOO_QUIET = "TOO_QUIET"
    TOO_LOUD = "TOO_LOUD"
    AUDIO_BIAS = "AUDIO_BIAS"
    NO_SPEECH = "NO_SPEECH"
    INSUFFICIENT_SPEECH = "INSUFFICIENT_SPEECH"
    TOO_NOISY = "TOO_NOISY"
    MULTIPLE_SPEAKERS = "MULTIPLE_SPEAKERS"
    SPOOF_SUSPECTED = "SPOOF_SUSPECTED"
    DUPLICATE_RECORDING = "DUPLICATE_RECORDING"
    SENTENCE_MISMATCH = "SENTENCE_MISMATCH"
    INCONSISTENT_SPEAKER = "INCONSISTENT_SPEAKER"
    CHALLENGE_FAILED = "CHALLENGE_FAILED"
    ALREADY_ENROLLED = "ALREADY_ENROLLED"
    TOO_FEW_SETS = "TOO_FEW_SETS"
    TIMED_OUT = "TIMED_OUT"


class Stage(StrEnum):
    RECORDING = "recording"
    CHALLENGE = "challenge"
    ENROLLED = "enrolled"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True, slots=True)
class GateLimits:
    min_seconds: float = 3.0
    min_rms: float = 0.005
    min_added_rms: float = 0.0005  # what is added may come from across a room
    clip_level: float = 0.98
    max_clipped_ratio: float = 0.03
    max_dc_offset: float = 0.05
    min_speech_seconds: float = 1.5
    min_run_seconds: float = 0.3
    min_clip_seconds: float = 0.4  # of a short file, which is joined to others or added
    min_clip_speech_seconds: float = 0.1
    min_snr_db: float = 5.0
    max_other_voice_seconds: float = 1.15  # a second of anyone can sound like someone else
    max_overlap_seconds: float = 1.0
    max_spoof_chance: float = 0.5
    max_duplicate_correlation: float = 0.6
    min_sentence_match: float = 0.6
    min_challenge_match: float = 0.7
    min_pair_cosine: float | None = None  # None: the speaker model's own

    def __post_init__(self) -> None:
        shares = (
            "min_rms min_added_rms clip_level max_clipped_ratio max_dc_offset max_spoof_chance "
            "max_duplicate_correlation min_sentence_match min_challenge_match"
        )
        _require(self, shares.split(), "from 0 to 1", lambda value: 0 <= value <= 1)
        lengths = [name for name in asdict(self) if name.endswith("_seconds")]
        _require(self, lengths, "0 or more", lambda value: value >= 0)
        _require(self, ["min_snr_db"], "a number", lambda value: not math.isnan(value))
        if self.min_pair_cosine is not None:
            _require(self, ["min_pair_cosine"], "from -1 to 1", lambda value: -1 <= value <= 1)


@dataclass(frozen=True, slots=True)
class FlowLimits:
    sets: int = 5
    set_seconds: float = 5.2
    idle_seconds: float = 120.0
    challenge_seconds: float = 20.0
    challenge_tries: int = 3
    max_rejections: int = 10

    def __post_init__(self) -> None:
        _require(self, ["sets"], f"from 1 to {MOST_SETS}", lambda value: 1 <= value <= MOST_SETS)
        _require(self, ["set_seconds"], "from 1 to 30", lambda value: 1 <= value <= 30)
        _require(self, ["challenge_tries"], "1 or more", lambda value: value >= 1)
        waits = ["idle_seconds", "challenge_seconds", "max_rejections"]
        _require(self, waits, "finite, and 0 or more", lambda value: 0 <= value < math.inf)


def _require(limits: object, names: list[str], rule: str, holds: Callable[[float], bool]) -> None:
    for name in names:
        if not holds(getattr(limits, name)):
            raise ValueError(f"{name} must be {rule}")


@dataclass(frozen=True, slots=True)
class EnrollmentOptions:
    replace: bool = False
    add: bool = False
    different_person: bool = False
    language: str = "en"  # of the sentences and the challenge
    require_sentences: bool = False
    challenge: bool | None = None  # None: on, except from files


@dataclass(frozen=True, slots=True)
class SetReport:
    code: Rejection | None
    measures: Mapping[str, float] = field(default_factory=dict)
    detail: str = ""  # why the audio could not be read

    @property
    def ok(self) -> bool:
        return self.code is None

    def to_dict(self) -> dict[str, Any]:
        measures = {name: round(value, 4) for name, value in self.measures.items()}
        return {"ok": self.ok, "code": self.code, "measures": measures}


@dataclass(frozen=True, slots=True)
class Skipped:
    """A recording that an enrolment from files left out."""

    index: int  # among the recordings given, from 0
    file: str
    code: Rejection
    detail: str = ""  # why the audio could not be read

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Progress:
    """All that a front end is told. It holds no measure that an impostor could tune against."""

    stage: Stage
    accepted: int
    needed: int
    prompt: tuple[str, ...] = ()  # what to say next
    code: Rejection | None = None  # why the last recording, or the enrolment, was refused
    voice_id: str | None = None
    tries_left: int = 0  # the enrolment ends when this many more recordings have been refused
    dropped: int = 0  # earlier sets that the last one has shown to be another voice
    enrolled_as: str | None = None  # with ALREADY_ENROLLED, the name that the voice has

    @property
    def is_over(self) -> bool:
        return self.stage not in (Stage.RECORDING, Stage.CHALLENGE)
