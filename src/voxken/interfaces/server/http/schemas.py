"""The shapes of the answers, for the OpenAPI page. Enrolment and profiles keep their own."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from voxken.core.turn import SpeakerStatus

Seconds = Annotated[float, Field(description="Seconds")]
Confidence = Annotated[float | None, Field(description="From 0 to 1; null without a calibration")]


class Error(TypedDict):
    message: str
    type: str
    param: Annotated[str | None, Field(description="The field at fault")]
    code: Annotated[str | None, Field(examples=["invalid_audio"])]
    limit: NotRequired[Annotated[float, Field(description="In bytes or seconds, with 413")]]


class ErrorAnswer(TypedDict):
    error: Error


class Health(TypedDict):
    status: Literal["ok", "warming", "failed"]
    error: NotRequired[Error]


class NearVoice(TypedDict):
    voice_id: str
    name: str
    score: float
    confidence: Confidence


class Explanation(TypedDict):
    reason: Annotated[str | None, Field(description="Why there is no name")]
    advice: str
    speech_seconds: Seconds
    required_score: float | None
    required_confidence: Confidence
    nearest: NotRequired[Annotated[list[NearVoice], Field(description="Only with the token")]]


class Speaker(TypedDict):
    status: SpeakerStatus
    voice_id: str | None
    name: str | None
    score: Annotated[float | None, Field(description="The cosine to the nearest enrolled voice")]
    confidence: Confidence
    basis: Literal["voice", "conversation"] | None
    model: str
    provider: str
    calibrated: bool
    attributes: NotRequired[dict[str, Any]]
    other_voices: NotRequired[Annotated[int, Field(description="Only from /v1/identify")]]
    explanation: NotRequired[Explanation]


class Word(TypedDict):
    word: str
    start: Seconds
    end: Seconds


class _Timed(TypedDict):
    start: Seconds
    end: Seconds
    text: str


class Segment(_Timed):
    language: str | None
    speaker: str
    voice_id: str | None
    words: list[Word]


class LaneError(TypedDict):
    lane: str
    message: str


class Turn(TypedDict):
    text: Annotated[str, Field(description="If the speaker is named, only their words")]
    language: str | None
    duration: Seconds
    speaker: Speaker
    segments: NotRequired[Annotated[list[Segment], Field(description="If several people spoke")]]
    timings_ms: dict[str, float]
    errors: list[LaneError]
    fallbacks: NotRequired[list[str]]


class Usage(TypedDict):
    type: Literal["duration"]
    seconds: int


class Language(TypedDict):
    code: str


class Logprob(TypedDict):
    token: str
    logprob: float
    bytes: list[int]


class Transcript(TypedDict):
    """For `json`."""

    text: str
    languages: list[Language]
    usage: Usage
    speaker: NotRequired[Annotated[Speaker, Field(description="For up to 30 s of audio")]]
    logprobs: NotRequired[list[Logprob]]


class VerboseSegment(_Timed):
    id: int
    seek: int
    tokens: list[int]
    temperature: float
    avg_logprob: float
    compression_ratio: float
    no_speech_prob: float


class VerboseTranscript(TypedDict):
    """For `verbose_json`."""

    task: Literal["transcribe", "translate"]
    language: str
    duration: Seconds
    text: str
    usage: Usage
    segments: NotRequired[list[VerboseSegment]]
    words: NotRequired[list[Word]]


class DiarizedSegment(_Timed):
    type: Literal["transcript.text.segment"]
    id: str
    speaker: str
    voice_id: str | None


class Subtitles(TypedDict):
    srt: str
    vtt: str


class DiarizedTranscript(TypedDict):
    """For `diarized_json`."""

    task: Literal["transcribe"]
    duration: Seconds
    text: str
    languages: list[Language]
    usage: Usage
    segments: list[DiarizedSegment]
    subtitles: NotRequired[Subtitles]


class Voice(TypedDict):
    id: str
    name: str
    engine: str
    languages: list[str]


class Voices(TypedDict):
    voices: list[Voice]
    languages: Annotated[list[str], Field(description="All that can be spoken")]
    aliases: Annotated[dict[str, str], Field(description="Other names, such as OpenAI's")]


class Model(TypedDict):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class Models(TypedDict):
    object: Literal["list"]
    data: list[Model]
