"""Following a live stream frame by frame: turns opening and closing, and people cutting in."""

from dataclasses import dataclass

import numpy as np

from voxken.core.audio import SAMPLE_RATE, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.live import Ignored, ListenOptions, SpeechEnded, SpeechStarted
from voxken.identity.diarization import Voice
from voxken.identity.matching import SHORTEST_SECONDS, Roster
from voxken.pipeline.conversation import Conversation
from voxken.pipeline.delivery import Delivery
from voxken.pipeline.endpointing import Change, Endpointer
from voxken.pipeline.floor import Floor
from voxken.pipeline.mailbox import Mailbox
from voxken.pipeline.turn import TurnRunner

_WINDOW, _LOOK_EVERY = 1.0, 0.38  # seconds
_MOSTLY = 0.7
_SKETCH_EVERY = 1.0
_FRAMES_AT_REST, _SURELY_QUIET = 4, 0.05
_FORGET_AFTER = 3.0  # seconds of quiet; the detector's state drifts if it runs on for minutes


@dataclass(slots=True)
class _Open:
    number: int
    looked_at: float
    sketched_at: float
    floor: Floor
    may_be_echo: bool = False


class Ear:
    """Used by one thread."""

    def __init__(
        self,
        runner: TurnRunner,
        options: ListenOptions,
        events: Mailbox,
        delivery: Delivery,
        talk: Conversation | None,
        closing: CancelToken,
    ) -> None:
        self._runner, self._options, self._events = runner, options, events
        self._delivery, self._talk, self._closing = delivery, talk, closing
        self._detector, step = runner.side.detector.stream(), runner.side.detector.step
        self._points, self._frame = Endpointer(options, step), round(step * SAMPLE_RATE)
        self._partial = np.zeros(0, np.float32)
        self._turn: _Open | None = None
        self._count, self._reset_at = 0, 0.0
        self.level = 0.0

    @property
    def is_hearing(self) -> bool:
        return self._turn is not None

    @property
    def is_at_rest(self) -> bool:
        """Silence would change nothing but the time."""
        return self._points.is_idle and not (self._talk and self._talk.echo.may_echo)

    def hear(self, samples: Floats) -> None:
        while len(samples):
            size = self._frame * (_FRAMES_AT_REST if self.is_at_rest else 1)
            piece, samples = samples[:size], samples[size:]
            self._take_samples(self._talk.echo.cleaned(piece) if self._talk else piece)

    def _take_samples(self, samples: Floats) -> None:
        self._closing.raise_if_set()
        held = np.concatenate([self._partial, samples])
        whole = len(held) - len(held) % self._frame
        self._partial = held[whole:].copy()
        chances = self._detector.push(held[:whole]).tolist()
        for frame, chance in zip(held[:whole].reshape(-1, self._frame), chances, strict=True):
            self._take(frame, chance)
        is_stale = self._points.now > self._reset_at + _FORGET_AFTER
        if is_stale and self._points.is_idle and max(chances, default=1) < _SURELY_QUIET:
            self._forget()
        if whole:
            self.level = float(held[whole - self._frame : whole].std())

    def pass_silence(self, count: int) -> None:
        while count > 0 and not self.is_at_rest:
            self.hear(np.zeros(min(count, self._frame), np.float32))
            count -= self._frame
        if count > 0:
            frames, rest = divmod(count + len(self._partial), self._frame)
            self._partial, self.level = np.zeros(rest, np.float32), 0.0
            self._points.skip(frames)
            self._detector.reset()

    def end_turn(self, *, keep: bool = True) -> None:
        if turn := self._turn:
            if keep:
                self._close(turn, self._points.end)
            else:
                self._delivery.withdraw()
                self._events.put(Ignored(turn.number, "discarded"))
            self._turn = None
            self._points.finish()
            self._forget()

    def _take(self, frame: Floats, chance: float) -> None:
        points = self._points
        change = points.push(frame, chance)
        if change is Change.STARTED:
            self._open(Floor())
        if (turn := self._turn) is None:
            return
        turn.may_be_echo |= bool(self._talk and self._talk.echo.may_echo)
        if change is Change.PAUSED:
            span = Span(points.start, points.end)
            self._delivery.begin_early(span, points.speech(span).audio)
        elif change is Change.RESUMED:
            self._delivery.withdraw()
        elif change is Change.ENDED:
            self.end_turn()
        elif change is Change.TOO_LONG:
            self._cut(turn, Span(points.now - (points.now - points.start) / 4, points.now), Floor())
        elif points.is_speaking and points.now >= turn.looked_at + _LOOK_EVERY:
            turn.looked_at = points.now
            self._look(turn)

    def _look(self, turn: _Open) -> None:
        """Who is speaking just now, and what has been said so far."""
        points, talk, options = self._points, self._talk, self._options
        is_replying = bool(talk and talk.is_replying and options.realtime)
        recent = Span(max(points.start, points.now - _WINDOW), points.now)
        speech = points.speech(recent)
        audio = speech.audio.splice(speech.voiced())
        is_full = options.close_on_owner and audio.seconds >= _MOSTLY * _WINDOW
        if is_full or (is_replying and audio.seconds >= SHORTEST_SECONDS):
            side, cancel = self._runner.side, self._closing

            def measure() -> tuple[Roster, Voice | None]:
                roster = side.gallery.roster(cancel)
                if not (is_replying or roster.profiles):
                    return roster, None
                return roster, side.diarizer.as_one_voice(audio, recent, cancel)

            measured = self._runner.lanes.speaker.attempt(measure).result().value
            roster, voice = measured or (side.gallery.empty, None)
            if talk and voice and is_replying and self._may_interrupt(voice, roster, talk):
                talk.interrupt()
            if voice and is_full and (change := turn.floor.change_in(voice, roster)):
                return self._cut(turn, change, turn.floor)
        is_private = options.only_enrolled or turn.may_be_echo
        if options.partials and not is_private and points.now >= turn.sketched_at + _SKETCH_EVERY:
            turn.sketched_at = points.now
            self._delivery.sketch(turn.number, points.speech(Span(points.start, points.now)))
        return None

    def _may_interrupt(self, voice: Voice, roster: Roster, talk: Conversation) -> bool:
        if talk.echo.may_echo and talk.is_own(voice, self._runner, self._closing):
            return False
        named = roster.identify(voice.embedding, voice.seconds, None).voice_id
        return named is not None or not self._options.only_enrolled

    def _cut(self, turn: _Open, about: Span, floor: Floor) -> None:
        if about.end > self._points.start + SHORTEST_SECONDS:
            self._close(turn, end := self._points.pause_in(about))
            self._points.cut(end)
            self._open(floor)

    def _open(self, floor: Floor) -> None:
        self._count, now = self._count + 1, self._points.now
        self._turn = _Open(self._count, now, now, floor)
        self._events.put(SpeechStarted(self._count, self._points.start))

    def _close(self, turn: _Open, end: float) -> None:
        span = Span(self._points.start, end)
        self._events.put(SpeechEnded(turn.number, end, self._points.now))
        self._delivery.deliver(turn.number, span, self._points.speech(span).audio, turn.may_be_echo)

    def _forget(self) -> None:
        self._detector.reset()
        self._reset_at = self._points.now
