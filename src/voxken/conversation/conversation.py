"""Answering a live stream aloud: one thread applies the dialogue's state machine."""

import itertools
import logging
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from voxken.conversation import dialogue as d
from voxken.conversation.echo import EchoCanceller
from voxken.conversation.responders import Responder
from voxken.conversation.timeout import ReplyTimeout
from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, VoxkenError, first_line
from voxken.core.faults import log_fault
from voxken.core.live import (
    HeardTurn,
    Interrupted,
    ListenOptions,
    ReplyAudio,
    ReplyRestored,
    ReplySoftened,
)
from voxken.listening.endpointing import CAREFUL, QUICK, UNHURRIED, Pace
from voxken.listening.event_queue import EventQueue
from voxken.listening.replier import Playback
from voxken.runtime.lanes import Lane
from voxken.speakers.diarization import Diarizer, SpeakerCluster
from voxken.tts.reply import Reply

log = logging.getLogger(__name__)

_SURER = 0.1  # than `same_voice`: a synthetic voice is more like itself than a person is


@dataclass(eq=False)
class _Job(d.Request):
    source: HeardTurn | Reply  # a turn to answer, or an announcement that is being made
    cancel: CancelToken = field(default_factory=CancelToken)


class Conversation:
    """The `Replier` of every stream. With no responder it costs nothing until `say` is called."""

    def __init__(
        self,
        respond: Responder | None,
        say: Callable[..., Reply],
        events: EventQueue,
        options: ListenOptions,
        lane: Lane,
        diarizer: Diarizer,
    ) -> None:
        self._lane, self._diarizer = lane, diarizer
        self._respond, self._say, self._events, self._options = respond, say, events, options
        self._echo = EchoCanceller() if respond else None
        self._dialogue = d.Dialogue(options.realtime)
        self._thread = ThreadPoolExecutor(1, "voxken-dialogue")
        self._makers: list[threading.Thread] = []
        self._announcement_numbers = itertools.count(-1, -1)
        self._own: tuple[Audio, SpeakerCluster] | None = None
        self._now = 0.0
        # For other threads to read: the dialogue as it was after its last step.
        self._state, self._deadline = self._dialogue.state, self._dialogue.deadline
        self._is_all_given = threading.Event()
        self._is_all_given.set()

    @property
    def is_in_use(self) -> bool:
        return self._echo is not None

    @property
    def pace(self) -> Pace:
        if not (self._respond and self._options.realtime):
            return UNHURRIED
        return CAREFUL if self._respond.has_side_effects else QUICK

    @property
    def playback(self) -> Playback:
        return self._dialogue.playback

    @property
    def is_replying(self) -> bool:
        return self._state not in (d.State.IDLE, d.State.LISTENING)

    @property
    def is_playing(self) -> bool:
        return bool(self._echo and self._echo.is_playing)

    @property
    def may_echo(self) -> bool:
        return bool(self._echo and self._echo.may_echo)

    def without_echo(self, samples: Floats) -> tuple[Floats, Floats]:
        return self._echo.cleaned(samples) if self._echo else (samples, samples)

    def is_own(self, voice: SpeakerCluster, cancel: CancelToken) -> bool:
        if not (self._echo and (sample := self._echo.sample).seconds):
            return False
        diarizer = self._diarizer
        if not self._own or self._own[0] is not sample:
            whole = Span(0, sample.seconds)
            own = self._lane.call(lambda: diarizer.as_one_voice(sample, whole, cancel))
            self._own = sample, own
        likeness = float(self._own[1].embedding @ voice.embedding)
        return likeness >= diarizer.tuning.same_voice_at(voice.seconds) + _SURER

    def advance(self, now: float) -> None:
        if self._options.realtime:
            self._now = now
            if now >= self._deadline:
                self._send(d.Signal.TICK)

    def sound_began(self, number: int) -> None:
        self._send(d.SoundBegan(number))

    def sound_passed(self, number: int) -> None:
        self._send(d.SoundPassed(number))

    def interrupt(self) -> None:
        self._send(d.Signal.BARGED_IN)

    def draft(self, heard: HeardTurn, withdrawn: CancelToken) -> None:
        def step() -> None:
            if not withdrawn.is_set():
                self._step(d.Drafted(_Job(heard.number, heard)))

        if self.pace is QUICK:
            self._run(step)

    def withdraw(self) -> None:
        self._send(d.Signal.WITHDRAWN)

    def answer(self, heard: HeardTurn, only_stops: bool) -> None:
        """In real time, a new answer replaces the one before; otherwise each runs to its end."""

        def step() -> None:
            draft = self._dialogue.draft
            is_drafted = isinstance(draft, _Job) and draft.source == heard
            self._step(d.Asked(draft if draft and is_drafted else _Job(heard.number, heard)))

        # A chat would only talk on after "Stop", but a command may have music or a timer to stop.
        is_wanted = self._respond and (self._respond.has_side_effects or not only_stops)
        if not (is_wanted and heard.turn.text):
            self.sound_passed(heard.number)
        elif self._options.realtime:
            self._run(step)
        else:
            self._is_all_given.wait()
            self._now = heard.end  # listening runs far ahead, so its time says nothing
            self._run(step)
            self._is_all_given.wait()

    def say(self, text: str | Iterable[str], **options: Any) -> int:
        self._echo = self._echo or EchoCanceller()
        reply = self._say(text, cancel=(cancel := CancelToken()), **options)
        self._send(d.Announced(job := _Job(next(self._announcement_numbers), reply, cancel)))
        return job.number

    def abort(self) -> None:
        self._send(d.Signal.CLOSED)

    def close(self) -> None:
        self._send(d.Signal.INPUT_ENDED)
        self._is_all_given.wait()
        self.abort()
        for maker in self._makers:
            maker.join()
        self._thread.shutdown()

    def _send(self, given: d.Input) -> None:
        self._run(lambda: self._step(given))

    def _run(self, step: Callable[[], None]) -> None:
        """Returns when it is done, so that the caller sees its effect. No step ever blocks."""
        done: Future[None] | None = None
        if self.is_in_use:
            with suppress(RuntimeError):  # the stream has closed
                done = self._thread.submit(step)
        if done:
            done.result()

    def _step(self, given: d.Input) -> None:
        dialogue = self._dialogue
        actions = dialogue.step(given, self._now)
        self._state, self._deadline = dialogue.state, dialogue.deadline
        for action in actions:
            self._apply(action)
        if dialogue.has_more_to_give:
            self._is_all_given.clear()
        else:
            self._is_all_given.set()

    def _apply(self, action: d.Action) -> None:
        assert self._echo
        match action:
            case d.Start(job):
                maker = threading.Thread(
                    target=self._make, args=(job,), name="voxken-answer", daemon=True
                )
                maker.start()
                self._makers = [*filter(threading.Thread.is_alive, self._makers), maker]
            case d.Cancel(_Job(cancel=cancel)):
                cancel.set()
            case d.Remember(_Job(source=HeardTurn() as heard), said) if self._respond:
                self._respond.remember(heard, said, self._now)
            case d.Cancel() | d.Remember():
                pass
            case _:
                if isinstance(action, ReplyAudio) and self._options.realtime:
                    self._echo.play(action.chunk)
                elif isinstance(action, Interrupted):
                    self._echo.stop()
                elif isinstance(action, ReplySoftened | ReplyRestored):
                    self._echo.gain = action.gain if isinstance(action, ReplySoftened) else 1.0
                self._events.put(action)

    def _make(self, job: _Job) -> None:
        timeout = ReplyTimeout(patience := self._options.reply_timeout, job.cancel.set)
        failure = None
        try:
            with timeout:
                for chunk in self._speech_for(job, timeout):
                    self._send(d.Made(job, chunk))
        except BaseException as error:  # a responder's `sys.exit` too: the stream waits for this
            failure = f"no reply came in {patience:g} s" if timeout.has_expired else None
            if not isinstance(error, VoxkenError | Cancelled):
                log_fault(log, "a reply failed", error)
            failure = failure or first_line(error)
        job.cancel.set()
        self._send(d.Finished(job, failure))

    def _speech_for(self, job: _Job, timeout: ReplyTimeout) -> Reply:
        if isinstance(heard := job.source, Reply):
            return heard
        respond = self._respond
        assert respond
        pieces = timeout.timed(lambda: respond(heard, job.cancel))
        return self._say(pieces, language=heard.turn.language, cancel=job.cancel)
