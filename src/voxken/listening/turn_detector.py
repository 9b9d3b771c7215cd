"""Following a live stream frame by frame: turns opening and closing, and people cutting in."""

from dataclasses import dataclass

import numpy as np

from voxken.core.audio import SAMPLE_RATE, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.live import Ignored, ListenOptions, SpeechEnded, SpeechStarted
from voxken.listening.endpointing import Change, Endpointer
from voxken.listening.event_queue import EventQueue
from voxken.listening.replier import Replier
from voxken.listening.speaker_change import SpeakerChangeDetector
from voxken.listening.turn_queue import TurnQueue
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import SHORTEST_SECONDS, Roster
from voxken.transcription.turn import TurnRunner

_WINDOW, _CHECK_EVERY = 1.0, 0.38  # seconds
_MOSTLY = 0.7
_PARTIAL_EVERY = 1.0
_FRAMES_WHEN_IDLE, _SURELY_QUIET = 4, 0.05
_RESET_AFTER = 3.0  # seconds of quiet; the detector's state drifts if it runs on for minutes


@dataclass(slots=True)
class _OpenTurn:
    number: int
    checked_at: float
    partial_at: float
    changes: SpeakerChangeDetector
    may_be_echo: bool = False


class TurnDetector:
    """Used by one thread."""

    def __init__(
        self,
        runner: TurnRunner,
        options: ListenOptions,
        events: EventQueue,
        turns: TurnQueue,
        replier: Replier | None,
        closing: CancelToken,
    ) -> None:
        self._runner, self._options, self._events = runner, options, events
        self._turns, self._replier, self._closing = turns, replier, closing
        self._vad, step = runner.backend.detector.stream(), runner.backend.detector.step
        self._endpointer, self._frame = Endpointer(options, step), round(step * SAMPLE_RATE)
        self._remainder = np.zeros(0, np.float32)
        self._turn: _OpenTurn | None = None
        self._count, self._reset_at = 0, 0.0
        self.level = 0.0

    @property
    def is_hearing(self) -> bool:
        return self._turn is not None

    @property
    def is_idle(self) -> bool:
        """Silence would change nothing but the time."""
        return self._endpointer.is_idle and not (self._replier and self._replier.may_echo)

    def hear(self, samples: Floats) -> None:
        while len(samples):
            size = self._frame * (_FRAMES_WHEN_IDLE if self.is_idle else 1)
            piece, samples = samples[:size], samples[size:]
            self._take_samples(self._replier.without_echo(piece) if self._replier else piece)

    def _take_samples(self, samples: Floats) -> None:
        self._closing.raise_if_set()
        held = np.concatenate([self._remainder, samples])
        whole = len(held) - len(held) % self._frame
        self._remainder = held[whole:].copy()
        probabilities = self._vad.push(held[:whole]).tolist()
        for frame, probability in zip(
            held[:whole].reshape(-1, self._frame), probabilities, strict=True
        ):
            self._take(frame, probability)
        is_stale = self._endpointer.now > self._reset_at + _RESET_AFTER
        if is_stale and self._endpointer.is_idle and max(probabilities, default=1) < _SURELY_QUIET:
            self._reset_vad()
        if whole:
            self.level = float(held[whole - self._frame : whole].std())

    def pass_silence(self, count: int) -> None:
        while count > 0 and not self.is_idle:
            self.hear(np.zeros(min(count, self._frame), np.float32))
            count -= self._frame
        if count > 0:
            frames, rest = divmod(count + len(self._remainder), self._frame)
            self._remainder, self.level = np.zeros(rest, np.float32), 0.0
            self._endpointer.skip(frames)
            self._vad.reset()

    def end_turn(self, *, keep: bool = True) -> None:
        if turn := self._turn:
            if keep:
                self._close(turn, self._endpointer.end)
            else:
                self._turns.withdraw()
                self._events.put(Ignored(turn.number, "discarded"))
            self._turn = None
            self._endpointer.finish()
            self._reset_vad()

    def _take(self, frame: Floats, probability: float) -> None:
        endpointer = self._endpointer
        change = endpointer.push(frame, probability)
        if change is Change.STARTED:
            self._open(SpeakerChangeDetector())
        if (turn := self._turn) is None:
            return
        turn.may_be_echo |= bool(self._replier and self._replier.may_echo)
        if change is Change.PAUSED:
            span = Span(endpointer.start, endpointer.end)
            self._turns.begin_early(span, endpointer.speech(span).audio)
        elif change is Change.RESUMED:
            self._turns.withdraw()
        elif change is Change.ENDED:
            self.end_turn()
        elif change is Change.TOO_LONG:
            self._cut(
                turn,
                Span(endpointer.now - (endpointer.now - endpointer.start) / 4, endpointer.now),
                SpeakerChangeDetector(),
            )
        elif endpointer.is_speaking and endpointer.now >= turn.checked_at + _CHECK_EVERY:
            turn.checked_at = endpointer.now
            self._check_speaker(turn)

    def _check_speaker(self, turn: _OpenTurn) -> None:
        """Who is speaking just now, and what has been said so far."""
        endpointer, replier, options = self._endpointer, self._replier, self._options
        is_replying = bool(replier and replier.is_replying and options.realtime)
        recent = Span(max(endpointer.start, endpointer.now - _WINDOW), endpointer.now)
        speech = endpointer.speech(recent)
        audio = speech.audio.splice(speech.voiced())
        is_full = options.close_on_owner and audio.seconds >= _MOSTLY * _WINDOW
        if is_full or (is_replying and audio.seconds >= SHORTEST_SECONDS):
            backend, cancel = self._runner.backend, self._closing

            def measure() -> tuple[Roster, SpeakerCluster | None]:
                roster = backend.roster(cancel)
                if not (is_replying or roster.profiles):
                    return roster, None
                return roster, backend.diarizer.as_one_voice(audio, recent, cancel)

            measured = (
                self._runner.lanes.speaker.attempt(lambda _: measure(), cancel).result().value
            )
            roster, voice = measured or (backend.empty_roster, None)
            if replier and voice and is_replying and self._may_interrupt(voice, roster, replier):
                replier.interrupt()
            if voice and is_full and (change := turn.changes.change_in(voice, roster)):
                return self._cut(turn, change, turn.changes)
        is_private = options.only_enrolled or turn.may_be_echo
        if (
            options.partials
            and not is_private
            and endpointer.now >= turn.partial_at + _PARTIAL_EVERY
        ):
            turn.partial_at = endpointer.now
            self._turns.emit_partial(
                turn.number, endpointer.speech(Span(endpointer.start, endpointer.now))
            )
        return None

    def _may_interrupt(self, voice: SpeakerCluster, roster: Roster, replier: Replier) -> bool:
        if replier.may_echo and replier.is_own(voice, self._closing):
            return False
        named = roster.identify(voice).voice_id
        return named is not None or not self._options.only_enrolled

    def _cut(self, turn: _OpenTurn, about: Span, changes: SpeakerChangeDetector) -> None:
        if about.end > self._endpointer.start + SHORTEST_SECONDS:
            self._close(turn, end := self._endpointer.pause_in(about))
            self._endpointer.cut(end)
            self._open(changes)

    def _open(self, changes: SpeakerChangeDetector) -> None:
        self._count, now = self._count + 1, self._endpointer.now
        self._turn = _OpenTurn(self._count, now, now, changes)
        self._events.put(SpeechStarted(self._count, self._endpointer.start))

    def _close(self, turn: _OpenTurn, end: float) -> None:
        span = Span(self._endpointer.start, end)
        self._events.put(SpeechEnded(turn.number, end, self._endpointer.now))
        self._turns.deliver(
            turn.number, span, self._endpointer.speech(span).audio, turn.may_be_echo
        )

    def _reset_vad(self) -> None:
        self._vad.reset()
        self._reset_at = self._endpointer.now
