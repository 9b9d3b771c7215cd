"""A live stream's turns: begun early where possible, and delivered in order."""

import logging
import re
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, first_line
from voxken.core.faults import log_fault
from voxken.core.live import HeardTurn, Ignored, ListenOptions, Notice, PartialText
from voxken.core.turn import Basis
from voxken.listening.event_queue import EventQueue
from voxken.listening.replier import Replier
from voxken.speakers.recent import NamedTurn, RecentTurns
from voxken.transcription.turn import TurnEvidence, TurnRequest, TurnRunner
from voxken.transcription.words import words_in

log = logging.getLogger(__name__)

_MOST_WAITING = 4


@dataclass(frozen=True, slots=True)
class _EarlyTurn:
    span: Span
    result: Future[TurnEvidence]
    cancel: CancelToken


class TurnQueue:
    """Called from the listening thread."""

    def __init__(
        self,
        runner: TurnRunner,
        request: TurnRequest,
        options: ListenOptions,
        events: EventQueue,
        replier: Replier | None,
        closing: CancelToken,
    ) -> None:
        self._runner, self._request, self._options = runner, request, options
        self._events, self._replier, self._closing = events, replier, closing
        self._worker = ThreadPoolExecutor(1, "voxken-turns")
        self._room = threading.Semaphore(_MOST_WAITING)
        self._early: _EarlyTurn | None = None
        self._partial = CancelToken()
        self._recent = RecentTurns()  # used on the worker's thread
        self._last: Future[None] | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._last and not self._last.done())

    def emit_partial(self, number: int, speech: DetectedSpeech) -> None:
        """The words so far, if nothing else wants the models."""
        runner, cancel = self._runner, CancelToken()

        def work() -> None:
            heard = words_in(speech, runner.recognizer, self._request.hints, cancel)
            if heard.text and not cancel.is_set():
                self._events.put(PartialText(number, heard.text))

        if runner.lanes.are_idle:
            self._partial = cancel
            runner.lanes.stt.submit(work)

    def begin_early(self, span: Span, audio: Audio) -> None:
        is_free = self._runner.lanes.speaker.is_idle and not self.is_busy
        self.withdraw()
        if is_free:
            cancel = CancelToken()
            self._early = _EarlyTurn(
                span, self._worker.submit(self._measure, span, audio, cancel), cancel
            )

    def withdraw(self) -> None:
        self._partial.set()
        if self._early:
            self._early.cancel.set()
        self._early = None

    def deliver(self, number: int, span: Span, audio: Audio, may_be_echo: bool) -> None:
        """Waits while too many turns are ahead of it."""
        early = self._early.result if self._early and self._early.span == span else None
        if early:
            self._early = None
        self.withdraw()
        if not self._room.acquire(blocking=False):
            if self._options.realtime:
                self._events.put(Notice("behind", "turns come faster than they are processed"))
            self._room.acquire()

        def work() -> None:
            try:
                evidence = early.result() if early else self._measure(span, audio, CancelToken())
                self._hand_over(
                    HeardTurn(number, span.start, span.end, evidence.turn), evidence, may_be_echo
                )
            except Cancelled:
                pass
            except Exception as error:
                log_fault(log, "a live turn failed", error)
                self._events.put(Notice("turn_failed", first_line(error)))
                self._events.put(Ignored(number, "failed"))
            finally:
                self._room.release()

        self._last = self._worker.submit(work)

    def close(self) -> None:
        """After the turns under way."""
        self.withdraw()
        self._worker.shutdown()

    def _measure(self, span: Span, audio: Audio, cancel: CancelToken) -> TurnEvidence:
        request = replace(self._request, recent=self._recent.before(span.start))
        with self._closing.calling(cancel.set):
            return self._runner.measure(audio, request, cancel)

    def _hand_over(self, heard: HeardTurn, evidence: TurnEvidence, may_be_echo: bool) -> None:
        turn, replier = heard.turn, self._replier
        if not (turn.text or turn.errors):
            self._events.put(Ignored(heard.number, "no_speech"))
        elif may_be_echo and replier and self._is_echo(evidence, replier):
            self._events.put(Ignored(heard.number, "own_voice"))
        elif self._options.only_enrolled and not turn.speaker.voice_id:
            self._events.put(Ignored(heard.number, "not_enrolled"))
        else:
            self._remember(evidence, heard.end)
            self._events.put(heard)
            if replier and turn.text:
                replier.answer(heard, self._closing)

    def _remember(self, evidence: TurnEvidence, end: float) -> None:
        speaker, measured, voice = evidence.turn.speaker, evidence.measured, evidence.voice
        if speaker.basis is Basis.VOICE and speaker.voice_id and measured and voice:
            self._recent.add(NamedTurn(measured.roster.space.id, speaker.voice_id, voice, end))

    def _is_echo(self, evidence: TurnEvidence, replier: Replier) -> bool:
        """What the canceller lets through may not sound like the voice, but it has its words."""
        is_comparable = evidence.turn.speaker.provider == "cpu"  # as the reply's own voiceprint is
        if evidence.voice and is_comparable and replier.is_own(evidence.voice, self._closing):
            return True
        heard, said = (
            re.sub(r"\W", "", text.casefold()) for text in (evidence.turn.text, replier.said)
        )
        return not evidence.turn.speaker.voice_id and heard in said
