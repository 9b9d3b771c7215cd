"""Answering a live stream's turns aloud, one reply at a time."""

import logging
import threading
from collections.abc import Callable, Iterable

from voxken.conversation.echo import EchoCanceller
from voxken.conversation.timeout import ReplyTimeout
from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, VoxkenError, first_line
from voxken.core.faults import log_fault
from voxken.core.live import HeardTurn, Interrupted, ListenOptions, Notice, ReplyAudio, ReplyEnded
from voxken.listening.event_queue import EventQueue
from voxken.runtime.lanes import Lane
from voxken.speakers.diarization import Diarizer, SpeakerCluster
from voxken.tts.reply import Reply

log = logging.getLogger(__name__)

Responder = Callable[[HeardTurn, CancelToken], Iterable[str]]

_SURER = 0.1  # than `same_voice`: a synthetic voice is more like itself than a person is


class Conversation:
    def __init__(
        self,
        respond: Responder,
        say: Callable[..., Reply],
        events: EventQueue,
        options: ListenOptions,
        lane: Lane,
        diarizer: Diarizer,
    ) -> None:
        self._lane, self._diarizer = lane, diarizer
        self._respond, self._say, self._events, self._options = respond, say, events, options
        self._echo = EchoCanceller()
        self.said = ""  # by the latest reply, so far
        self._lock = threading.RLock()
        self._current: tuple[int, CancelToken] | None = None
        self._is_making = False
        self._thread: threading.Thread | None = None
        self._own: tuple[Audio, SpeakerCluster] | None = None

    @property
    def is_replying(self) -> bool:
        return self._is_making or self._echo.is_playing

    @property
    def is_playing(self) -> bool:
        return self._echo.is_playing

    @property
    def may_echo(self) -> bool:
        return self._echo.may_echo

    def without_echo(self, samples: Floats) -> Floats:
        return self._echo.cleaned(samples)

    def answer(self, heard: HeardTurn, closing: CancelToken) -> None:
        """In real time, a new answer replaces the one before; otherwise each runs to its end."""
        self.interrupt()
        self.wait()
        with self._lock:
            self._current, self._is_making = (heard.number, cancel := CancelToken()), True
        self._thread = threading.Thread(
            target=self._speak, args=(heard, cancel, closing), name="voxken-answer", daemon=True
        )
        self._thread.start()
        if not self._options.realtime:
            self.wait()

    def interrupt(self) -> None:
        with self._lock:
            if self._current and self.is_replying:
                self._current[1].set()
                self._is_making = False
                self._echo.stop()
                self._events.put(Interrupted(self._current[0]))

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def is_own(self, voice: SpeakerCluster, cancel: CancelToken) -> bool:
        sample, diarizer = self._echo.sample, self._diarizer
        if not sample.seconds:
            return False
        if not self._own or self._own[0] is not sample:
            whole = Span(0, sample.seconds)
            own = self._lane.call(lambda: diarizer.as_one_voice(sample, whole, cancel))
            self._own = sample, own
        likeness = float(self._own[1].embedding @ voice.embedding)
        return likeness >= diarizer.tuning.same_voice_at(voice.seconds) + _SURER

    def _speak(self, heard: HeardTurn, cancel: CancelToken, closing: CancelToken) -> None:
        timeout = ReplyTimeout(patience := self._options.reply_timeout, cancel.set)
        try:
            with closing.calling(cancel.set), timeout:
                pieces = timeout.timed(lambda: self._respond(heard, cancel))
                reply = self._say(pieces, language=heard.turn.language, cancel=cancel)
                for chunk in reply:
                    with self._lock:  # so that no audio follows `Interrupted`
                        cancel.raise_if_set()
                        self.said = reply.to_dict()["spoken_text"]
                        if self._options.realtime:
                            self._echo.play(chunk)
                        self._events.put(ReplyAudio(heard.number, chunk))
            self._events.put(ReplyEnded(heard.number, reply.to_dict()["spoken_text"]))
        except Exception as error:
            if timeout.has_expired:
                self._events.put(Notice("reply_failed", f"no reply came in {patience:g} s"))
            elif not isinstance(error, Cancelled):
                if not isinstance(error, VoxkenError):
                    log_fault(log, "a reply failed", error)
                self._events.put(Notice("reply_failed", first_line(error)))
        finally:
            cancel.set()
            self._is_making = False
