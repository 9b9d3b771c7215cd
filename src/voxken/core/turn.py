"""What a caller gets back: a turn, or the segments of a recording."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from voxken.core.audio import Span
from voxken.core.engines import Transcript, Word


class SpeakerStatus(StrEnum):
    IDENTIFIED = "identified"
    UNKNOWN = "unknown"
    TOO_SHORT = "too_short"
    NO_SPEECH = "no_speech"
    NO_PROFILES = "no_profiles"
    FAILED = "failed"


class Basis(StrEnum):
    VOICE = "voice"
    CONVERSATION = "conversation"  # earlier turns of the same stream helped


class Reason(StrEnum):
    TOO_LITTLE_SPEECH = "too_little_speech"
    NO_MATCH = "no_match"
    WEAK_MATCH = "weak_match"
    TWO_ALIKE = "two_alike"
    NOT_A_CANDIDATE = "not_a_candidate"


@dataclass(frozen=True, slots=True)
class Match:
    voice_id: str
    name: str
    score: float
    confidence: float | None

    def to_dict(self) -> dict[str, Any]:
        numbers = {"score": _rounded(self.score), "confidence": _rounded(self.confidence)}
        return {"voice_id": self.voice_id, "name": self.name, **numbers}


@dataclass(frozen=True, slots=True)
class Explanation:
    reason: Reason | None  # why there is no name
    advice: str
    speech_seconds: float
    required_score: float | None = None  # the bar for the nearest person, in this turn
    required_confidence: float | None = None  # what a score just at the bar would give
    nearest: tuple[Match, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "reason": self.reason and str(self.reason),
            "advice": self.advice,
            "speech_seconds": round(self.speech_seconds, 2),
            "required_score": _rounded(self.required_score),
            "required_confidence": _rounded(self.required_confidence),
            "nearest": [match.to_dict() for match in self.nearest],
        }


@dataclass(frozen=True, slots=True)
class Speaker:
    status: SpeakerStatus
    model: str
    provider: str
    calibrated: bool
    voice_id: str | None = None
    name: str | None = None
    score: float | None = None  # the cosine to the nearest enrolled voice
    attributes: Mapping[str, Any] = field(default_factory=dict)
    confidence: float | None = None  # the probability that the nearest enrolled person spoke
    basis: Basis | None = None
    other_voices: int = 0  # from `identify`; a turn has `segments` for them
    # It names the people whom a stranger came near, so it is shown only when asked for.
    explanation: Explanation | None = field(default=None, repr=False, compare=False)

    def to_dict(self, *, explain: bool = False) -> dict[str, Any]:
        why = self.explanation if explain else None
        return {
            "status": str(self.status),
            "voice_id": self.voice_id,
            "name": self.name,
            "score": _rounded(self.score),
            "confidence": _rounded(self.confidence),
            "basis": self.basis and str(self.basis),
            "model": self.model,
            "provider": self.provider,
            "calibrated": self.calibrated,
            **({"attributes": dict(self.attributes)} if self.voice_id else {}),
            **({"other_voices": self.other_voices} if self.other_voices else {}),
            **({"explanation": why.to_dict()} if why else {}),
        }


@dataclass(frozen=True, slots=True)
class Segment:
    """One voice's words, without a break."""

    words: tuple[Word, ...]
    language: str | None
    speaker: str
    voice_id: str | None = None

    @property
    def start(self) -> float:
        return self.words[0].span.start

    @property
    def end(self) -> float:
        return self.words[-1].span.end

    @property
    def text(self) -> str:
        return Transcript(self.words).text

    def to_dict(self) -> dict[str, Any]:
        return {
            **_times(Span(self.start, self.end)),
            "text": self.text,
            "language": self.language,
            "speaker": self.speaker,
            "voice_id": self.voice_id,
            "words": [{"word": word.text.strip(), **_times(word.span)} for word in self.words],
        }


@dataclass(frozen=True, slots=True)
class LaneError:
    lane: str
    message: str


@dataclass(frozen=True, slots=True)
class Turn:
    text: str
    language: str | None
    duration: float
    speaker: Speaker
    timings_ms: Mapping[str, float]
    errors: tuple[LaneError, ...] = ()
    segments: tuple[Segment, ...] = ()  # only with several voices or languages
    fallbacks: tuple[str, ...] = ()  # for each model that did not run where it was asked to

    @property
    def every_word(self) -> str:
        """`text` holds only the named speaker's words. This holds everyone's."""
        return text_of(self.segments) or self.text

    @property
    def stt_failure(self) -> LaneError | None:
        """Why there is no text, for clients that cannot take a turn without it."""
        return next((error for error in self.errors if error.lane == "stt"), None)

    def to_dict(self, *, explain: bool = False) -> dict[str, Any]:
        segments = [segment.to_dict() for segment in self.segments]
        return {
            "text": self.text,
            "language": self.language,
            "duration": round(self.duration, 3),
            "speaker": self.speaker.to_dict(explain=explain),
            **({"segments": segments} if segments else {}),
            "timings_ms": {name: round(time, 1) for name, time in self.timings_ms.items()},
            "errors": [asdict(error) for error in self.errors],
            **({"fallbacks": list(self.fallbacks)} if self.fallbacks else {}),
        }


@dataclass(frozen=True, slots=True)
class Transcription:
    duration: float
    segments: tuple[Segment, ...]
    activity: tuple[tuple[Span, str], ...]  # who spoke when, overlaps included
    warnings: tuple[str, ...] = ()  # what of the file was lost, and which track was used

    def to_dict(self) -> dict[str, Any]:
        segments = [segment.to_dict() for segment in self.segments]
        warnings = {"warnings": list(self.warnings)} if self.warnings else {}
        return {"duration": round(self.duration, 3), "segments": segments, **warnings}


def text_of(segments: Iterable[Segment]) -> str:
    return Transcript(tuple(word for segment in segments for word in segment.words)).text


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 3)


def _times(span: Span) -> dict[str, float]:
    return {"start": round(span.start, 2), "end": round(span.end, 2)}
