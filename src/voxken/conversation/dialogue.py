"""The state machine of a spoken conversation. It is pure: inputs and a time in, actions out."""

import math
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from voxken.core.audio import Span
from voxken.core.live import (
    Event,
    Interrupted,
    Notice,
    ReplyAudio,
    ReplyEnded,
    ReplyRestored,
    ReplySoftened,
)
from voxken.core.speech import SpeechChunk
from voxken.listening.replier import Playback

# Seconds. A television may never stop, so nothing gives way to a sound for longer than this.
_REPLY_YIELDS, _ANNOUNCEMENT_YIELDS = 2.0, 10.0
_FALSE_START = 0.8  # a reply cut off this soon came too early, and the request goes on


class State(Enum):
    IDLE = auto()
    LISTENING = auto()
    THINKING = auto()
    SPEAKING = auto()
    PAUSED = auto()  # a reply is held back or softened until it is known what a sound was


@dataclass(eq=False)
class Request:
    """One attempt at a reply. A turn may have several drafts."""

    number: int


@dataclass(frozen=True, slots=True)
class Drafted:
    request: Request


@dataclass(frozen=True, slots=True)
class Asked:
    """The turn is final. If its request is the draft's, the draft becomes the reply."""

    request: Request


@dataclass(frozen=True, slots=True)
class Announced:
    request: Request


@dataclass(frozen=True, slots=True)
class SoundBegan:
    number: int


@dataclass(frozen=True, slots=True)
class SoundPassed:
    number: int


@dataclass(frozen=True, slots=True)
class Made:
    request: Request
    chunk: SpeechChunk


@dataclass(frozen=True, slots=True)
class Finished:
    request: Request
    failure: str | None = None


class Signal(Enum):
    TICK = auto()
    WITHDRAWN = auto()
    BARGED_IN = auto()
    INPUT_ENDED = auto()
    CLOSED = auto()


@dataclass(frozen=True, slots=True)
class Start:
    request: Request


@dataclass(frozen=True, slots=True)
class Cancel:
    request: Request


@dataclass(frozen=True, slots=True)
class Remember:
    request: Request
    said: str


Input = Drafted | Asked | Announced | SoundBegan | SoundPassed | Made | Finished | Signal
Action = Start | Cancel | Remember | Event


@dataclass(slots=True)
class _Reply:
    request: Request
    held: list[SpeechChunk] = field(default_factory=list)
    playback: Playback = field(default_factory=Playback)
    finished: Finished | None = None
    is_given: bool = False  # all of it, and the event that says so


class Dialogue:
    """Without `realtime` nothing is played, so a reply is over as soon as it has been made."""

    def __init__(self, realtime: bool) -> None:
        self._realtime, self._awaits_playback, self._is_closed = realtime, realtime, False
        self._reply: _Reply | None = None
        self._draft: _Reply | None = None
        self._announcements = deque[Request]()
        self._sound: tuple[int, float] | None = None  # its turn's number, and when it began
        self._softened: int | None = None
        self._actions: list[Action] = []
        self._now = 0.0
        self.playback = Playback()  # of the latest reply that made a sound

    @property
    def state(self) -> State:
        if self._reply is None:
            return State.LISTENING if self._sound else State.IDLE
        if self._yields(_REPLY_YIELDS):
            return State.PAUSED
        return State.SPEAKING if self._reply.playback.end > self._now else State.THINKING

    @property
    def draft(self) -> Request | None:
        return self._draft.request if self._draft else None

    @property
    def has_more_to_give(self) -> bool:
        return bool(self._announcements or (self._reply and not self._reply.is_given))

    @property
    def deadline(self) -> float:
        """When time alone may next change something, and a `TICK` is due."""
        times = [self._reply.playback.end] if self._reply else []
        if self._sound and (self._reply or self._announcements):
            times += [self._sound[1] + _REPLY_YIELDS, self._sound[1] + _ANNOUNCEMENT_YIELDS]
        return min((time for time in times if time > self._now), default=math.inf)

    def step(self, given: Input, now: float) -> list[Action]:
        self._actions, self._now = [], max(self._now, now)
        self._end_if_played()
        self._take(given)
        self._advance()
        self._set_volume()
        return self._actions

    def _take(self, given: Input) -> None:
        match given:
            case Drafted(request) | Asked(request) | Announced(request) if self._is_closed:
                self._actions.append(Cancel(request))
            case Drafted(request):
                self._drop_draft()
                if self._reply is None:  # otherwise the history that it needs is not settled
                    self._draft = self._start(request)
            case Asked(request):
                if request is not self.draft:
                    self._drop_draft()
                self._interrupt()
                self._reply, self._draft = self._draft or self._start(request), None
                self._pass_sound(request.number)
            case Announced(request):
                self._announcements.append(request)
            case SoundBegan(number) if self._awaits_playback:
                self._sound = number, self._now
            case SoundPassed(number):
                self._pass_sound(number)
                if self.draft and self.draft.number <= number:
                    self._drop_draft()
            case Made(request, chunk) if reply := self._reply_to(request):
                reply.held.append(chunk)
            case Finished(request) if reply := self._reply_to(request):
                reply.finished = given
            case Signal.WITHDRAWN:
                self._drop_draft()
            case Signal.BARGED_IN:
                self._interrupt()
            case Signal.INPUT_ENDED:
                self._drop_draft()
                self._awaits_playback, self._sound = False, None
            case Signal.CLOSED:
                self._drop_draft()
                unspoken = [self._reply.request] if self._reply else []
                self._actions += map(Cancel, [*unspoken, *self._announcements])
                self._announcements.clear()
                self._reply, self._is_closed = None, True

    def _advance(self) -> None:
        reply = self._reply
        if reply and (reply.playback.phrases or not self._yields(_REPLY_YIELDS)):
            self._give(reply)
            self._end_if_played()
        is_free = not (self._reply or self._draft or self._yields(_ANNOUNCEMENT_YIELDS))
        if self._announcements and is_free:
            self._reply = self._start(self._announcements.popleft())

    def _give(self, reply: _Reply) -> None:
        number = reply.request.number
        for chunk in reply.held:
            start = max(self._now, reply.playback.end)
            span = Span(start, start + chunk.seconds * self._realtime)
            self.playback = reply.playback = reply.playback.followed_by(span, chunk.text)
            self._actions.append(ReplyAudio(number, chunk))
        reply.held.clear()
        if reply.finished and not reply.is_given:
            reply.is_given, failure = True, reply.finished.failure
            self._actions.append(
                ReplyEnded(number, reply.playback.text())
                if failure is None
                else Notice("reply_failed", failure)
            )

    def _end_if_played(self) -> None:
        reply = self._reply
        if (
            reply
            and reply.is_given
            and not (self._awaits_playback and reply.playback.end > self._now)
        ):
            self._actions.append(Remember(reply.request, reply.playback.text()))
            self._reply = None

    def _interrupt(self) -> None:
        if (reply := self._reply) is None:
            return
        # What played while the person was already talking was not listened to.
        since = self._sound[1] if self._sound and self._yields(_REPLY_YIELDS) else self._now
        heard, request = reply.playback.until(since), reply.request
        said = heard.text() if sum(span.seconds for span, _ in heard.phrases) > _FALSE_START else ""
        self._actions += [Cancel(request), Interrupted(request.number), Remember(request, said)]
        if reply.playback.phrases:
            self.playback = reply.playback.until(self._now)
        self._reply = None

    def _set_volume(self) -> None:
        reply = self._reply
        is_soft = reply and reply.playback.phrases and self._yields(_REPLY_YIELDS)
        number = reply.request.number if reply and is_soft else None
        if number != self._softened:
            if self._softened is not None:
                self._actions.append(ReplyRestored(self._softened))
            if number is not None:
                self._actions.append(ReplySoftened(number))
            self._softened = number

    def _yields(self, longest: float) -> bool:
        return self._sound is not None and self._now < self._sound[1] + longest

    def _pass_sound(self, number: int) -> None:
        if self._sound and self._sound[0] <= number:
            self._sound = None

    def _reply_to(self, request: Request) -> _Reply | None:
        replies = self._reply, self._draft
        return next((reply for reply in replies if reply and reply.request is request), None)

    def _start(self, request: Request) -> _Reply:
        self._actions.append(Start(request))
        return _Reply(request)

    def _drop_draft(self) -> None:
        if self._draft:
            self._actions.append(Cancel(self._draft.request))
        self._draft = None
