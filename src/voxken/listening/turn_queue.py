"""A live stream's turns: begun early where possible, and delivered in order."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, first_line
from voxken.core.faults import log_fault
from voxken.core.live import HeardTurn, Ignored, ListenOptions, Notice, PartialText
from voxken.core.turn import Basis
from voxken.listening.addressing import Addressing, Stage, Timing, Verdict
from voxken.listening.completeness import Completeness, completeness
from voxken.listening.event_queue import EventQueue
from voxken.listening.replier import Replier
from voxken.speakers.recent import NamedTurn, RecentTurns
from voxken.transcription.turn import TurnEvidence, TurnRequest, TurnRunner
from voxken.transcription.words import words_in

log = logging.getLogger(__name__)

_MOST_WAITING = 4
_PATIENCE = 2.0  # seconds that listening in real time waits for a turn's words


@dataclass(frozen=True, slots=True)
class Utterance:
    """A turn's audio, before its words are known."""

    number: int
    span: Span
    audio: Audio
    timing: Timing

    def part(self, within: Span) -> "Utterance":
        span = within.shifted(self.span.start)
        timing = replace(self.timing, onset=max(self.timing.onset, span.start))
        return Utterance(self.number, span, self.audio.cut(within), timing)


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
        replier: Replier,
        closing: CancelToken,
    ) -> None:
        self._request = replace(
            request, hints=replace(request.hints, keywords=options.wake_phrases)
        )
        self._runner, self._options = runner, options
        self._events, self._replier, self._closing = events, replier, closing
        self._addressing = Addressing(options, replier, closing)
        self._worker = ThreadPoolExecutor(1, "voxken-turns")
        self._room = threading.Semaphore(_MOST_WAITING)
        self._early: _EarlyTurn | None = None
        self._partial = CancelToken()
        self._recent = RecentTurns()  # used on the worker's thread
        self._last: Future[None] | None = None
        self._overdue: Future[TurnEvidence] | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._last and not self._last.done())

    @property
    def _is_stalled(self) -> bool:
        return bool(self._overdue and not self._overdue.done())

    def emit_partial(self, number: int, speech: DetectedSpeech, timing: Timing) -> None:
        """The words so far, if nothing else wants the models."""
        runner, cancel = self._runner, CancelToken()

        def work() -> None:
            heard = words_in(speech, runner.recognizer, self._request.hints, cancel)
            if (text := self._addressing.shown(heard.text, timing)) and not cancel.is_set():
                self._events.put(PartialText(number, text))

        if runner.lanes.are_idle:
            self._partial = cancel
            runner.lanes.stt.submit(work)

    def check_barge_in(self, utterance: Utterance) -> None:
        """End the reply if these words, which are still being spoken, call for it."""
        if not self._is_stalled:
            self._await(self._begin(utterance, Stage.SPEAKING, CancelToken()))

    def begin_early(self, utterance: Utterance) -> None:
        self.withdraw()
        is_free = self._runner.lanes.speaker.is_idle and not self.is_busy
        if utterance.timing.is_over_reply:
            self.evidence_for(utterance)  # "Stop" must not wait for the end of the pause
        elif is_free:
            self._early_turn(utterance)

    def evidence_for(self, utterance: Utterance) -> TurnEvidence | None:
        """Waits for the words of a turn that has paused. None if they fail or are slow to come."""
        return self._await(self._early_turn(utterance).result)

    def evidence_for_part(self, part: Utterance) -> TurnEvidence | None:
        """The same for a part of a turn, which nothing is done about."""
        return self._await(self._worker.submit(self._measure, part, CancelToken()))

    def withdraw(self) -> None:
        self._partial.set()
        if self._early:
            self._early.cancel.set()
            self._replier.withdraw()
        self._early = None

    def discard(self, number: int) -> None:
        self.withdraw()
        self._ignore(number, "discarded")

    def deliver(self, utterance: Utterance, known: TurnEvidence | None = None) -> None:
        """Waits while too many turns are ahead of it."""
        early = self._early.result if self._early and self._early.span == utterance.span else None
        if early:
            self._early = None
        self.withdraw()
        if not self._room.acquire(blocking=False):
            if self._options.realtime:
                self._events.put(Notice("behind", "turns come faster than they are processed"))
            self._room.acquire()

        def work() -> None:
            try:
                evidence = known or (
                    early.result() if early else self._measure(utterance, CancelToken())
                )
                self._hand_over(self._judge(utterance, evidence, Stage.FINAL), evidence)
            except Cancelled:
                pass
            except Exception as error:
                log_fault(log, "a live turn failed", error)
                self._events.put(Notice("turn_failed", first_line(error)))
                self._ignore(utterance.number, "failed")
            finally:
                self._room.release()

        self._last = self._worker.submit(work)

    def close(self) -> None:
        """After the turns under way."""
        self.withdraw()
        self._worker.shutdown()

    def _early_turn(self, utterance: Utterance) -> _EarlyTurn:
        if not (self._early and self._early.span == utterance.span):
            self.withdraw()
            result = self._begin(utterance, Stage.PAUSED, cancel := CancelToken())
            self._early = _EarlyTurn(utterance.span, result, cancel)
        return self._early

    def _begin(
        self, utterance: Utterance, stage: Stage, cancel: CancelToken
    ) -> Future[TurnEvidence]:
        def work() -> TurnEvidence:
            evidence = self._measure(utterance, cancel)
            if evidence.parts:  # each becomes a turn, so no reply can be prepared for the whole
                for span, part in evidence.parts:
                    self._judge(utterance.part(span), part, stage)
                return evidence
            verdict = self._judge(utterance, evidence, stage)
            turn = verdict.heard.turn
            is_unfinished = completeness(turn.text, turn.language) is Completeness.INCOMPLETE
            is_request = turn.text and not (verdict.reason or verdict.only_stops or is_unfinished)
            if stage is Stage.PAUSED and is_request:
                self._replier.draft(verdict.heard, cancel)
            return evidence

        return self._worker.submit(work)

    def _await(self, result: Future[TurnEvidence]) -> TurnEvidence | None:
        """In real time, listening goes on without the words while the models are stalled."""
        if not self._is_stalled:
            late = wait([result], _PATIENCE if self._options.realtime else None).not_done
            self._overdue = result if late else None
        return result.result() if result.done() and not result.exception() else None

    def _measure(self, utterance: Utterance, cancel: CancelToken) -> TurnEvidence:
        hints = self._request.hints
        if utterance.timing.is_over_reply:  # one word says little of its language
            hints = replace(hints, expected=hints.expected or self._addressing.language)
        recent = self._recent.before(utterance.span.start)
        request = replace(self._request, hints=hints, recent=recent)
        with self._closing.calling(cancel.set):
            return self._runner.measure(utterance.audio, request, cancel)

    def _judge(self, utterance: Utterance, evidence: TurnEvidence, stage: Stage) -> Verdict:
        span = utterance.span
        heard = HeardTurn(utterance.number, span.start, span.end, evidence.turn, utterance.audio)
        verdict = self._addressing.judge(heard, evidence, utterance.timing, stage)
        if verdict.interrupts:
            self._replier.interrupt()
        elif verdict.is_dismissed:
            self._replier.sound_passed(heard.number)
        return verdict

    def _hand_over(self, verdict: Verdict, evidence: TurnEvidence) -> None:
        heard = verdict.heard
        if verdict.reason in (None, "wake_phrase"):
            self._remember(evidence, heard.end)
        if verdict.reason:
            return self._ignore(heard.number, verdict.reason)
        self._events.put(heard)
        return self._replier.answer(heard, verdict.only_stops)

    def _ignore(self, number: int, reason: str) -> None:
        self._events.put(Ignored(number, reason))
        self._replier.sound_passed(number)

    def _remember(self, evidence: TurnEvidence, end: float) -> None:
        speaker, measured, voice = evidence.turn.speaker, evidence.measured, evidence.voice
        if speaker.basis is Basis.VOICE and speaker.voice_id and measured and voice:
            self._recent.add(NamedTurn(measured.roster.space.id, speaker.voice_id, voice, end))
