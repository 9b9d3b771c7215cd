"""The settings and the events of a live stream. Times are seconds from its start."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from voxken.core.errors import InvalidInput

if TYPE_CHECKING:
    from voxken.core.audio import Audio
    from voxken.core.speech import SpeechChunk
    from voxken.core.turn import Turn


@dataclass(frozen=True, slots=True)
class ListenOptions:
    """docs/guides/listen.md describes each."""

    pause: float | None = None  # None fits it to the words
    endpointing: bool = True
    lead_in: float = 0.4
    longest_turn: float = 30.0
    on_threshold: float = 0.4
    off_threshold: float = 0.1
    only_enrolled: bool = False
    wake: str | tuple[str, ...] = ()
    follow_up: float = 8.0
    close_on_owner: bool = True
    partials: bool = True
    realtime: bool = True
    reply_timeout: float = 30.0
    chat_model: str = "default"
    chat_key: str = field(default="", repr=False)
    chat_prompt: str = "You are a voice assistant. Answer briefly, in plain spoken sentences."

    def __post_init__(self) -> None:
        if not 0 < self.off_threshold <= self.on_threshold < 1:
            raise InvalidInput("the thresholds must keep 0 < off <= on < 1")
        if not ((self.pause is None or 0.1 <= self.pause <= 10) and 0 <= self.lead_in <= 2):
            raise InvalidInput("the pause must be from 0.1 to 10 s, and the lead-in at most 2 s")
        if not 3 <= self.longest_turn <= 300:
            raise InvalidInput("the longest turn must be from 3 to 300 s")
        if not self.reply_timeout > 0:
            raise InvalidInput("the reply timeout must be above 0 s")
        if not self.follow_up >= 0:
            raise InvalidInput("the follow-up window must be 0 s or more")

    @property
    def wake_phrases(self) -> tuple[str, ...]:
        return (self.wake,) if isinstance(self.wake, str) else tuple(self.wake or ())


@dataclass(frozen=True, slots=True)
class SpeechStarted:
    number: int  # the same in every event of one turn
    start: float


@dataclass(frozen=True, slots=True)
class PartialText:
    number: int
    text: str  # all of it so far; it may still change


@dataclass(frozen=True, slots=True)
class SpeechEnded:
    """`HeardTurn` or `Ignored` follows."""

    number: int
    end: float
    endpoint: float  # when the pause was over


@dataclass(frozen=True, slots=True)
class HeardTurn:
    number: int
    start: float
    end: float
    turn: "Turn"
    audio: "Audio" = field(repr=False, compare=False)  # from `start` to `end`; never in the JSON

    def to_dict(self) -> dict[str, Any]:
        return {**self.turn.to_dict(), "start": round(self.start, 3), "end": round(self.end, 3)}


@dataclass(frozen=True, slots=True)
class Ignored:
    number: int
    reason: str  # docs/guides/listen.md lists them


@dataclass(frozen=True, slots=True)
class ReplyAudio:
    """To be played at once, after the chunks before it."""

    number: int
    chunk: "SpeechChunk"


@dataclass(frozen=True, slots=True)
class ReplyEnded:
    """All of its audio has been given."""

    number: int
    text: str


@dataclass(frozen=True, slots=True)
class ReplySoftened:
    """Someone may be cutting in: play on, scaled by `gain`, until `ReplyRestored`."""

    number: int
    gain: float = 0.25


@dataclass(frozen=True, slots=True)
class ReplyRestored:
    number: int


@dataclass(frozen=True, slots=True)
class Interrupted:
    """The reply is over for good. Stop playing, and drop the audio that is queued."""

    number: int


@dataclass(frozen=True, slots=True)
class Notice:
    code: str
    message: str


Event = (
    SpeechStarted | PartialText | SpeechEnded | HeardTurn | Ignored
    | ReplyAudio | ReplyEnded | ReplySoftened | ReplyRestored | Interrupted | Notice
)  # fmt: skip
