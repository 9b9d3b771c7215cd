"""Where a turn begins and ends, from each frame's chance of speech. Pure, and counted in frames."""

from enum import Enum, auto

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Floats, Span
from voxken.core.live import ListenOptions

_FEWEST_FRAMES = 3  # of speech; a click makes one or two
_TAIL = 0.2  # seconds kept after the last speech


class Change(Enum):
    STARTED = auto()
    PAUSED = auto()  # the turn's audio is complete, unless speech resumes
    RESUMED = auto()
    ENDED = auto()
    TOO_LONG = auto()


class Endpointer:
    def __init__(self, options: ListenOptions, step: float) -> None:
        self._options, self._step = options, step
        self._lead_in, self._pause = (round(s / step) for s in (options.lead_in, options.pause))
        self._tail = min(round(_TAIL / step), self._pause - 1)
        self._frames: list[Floats] = []
        self._chances: list[float] = []
        self._first = 0  # the stream's count of the first frame held
        self._voiced = 0  # frames of speech in this turn
        self._quiet = self._silent = self._doubts = 0  # frames since speech: all, sure, unsure

    @property
    def is_open(self) -> bool:
        return self._voiced >= _FEWEST_FRAMES

    @property
    def is_idle(self) -> bool:
        return not self._voiced

    @property
    def is_speaking(self) -> bool:
        return self.is_open and not self._quiet

    @property
    def start(self) -> float:
        return self._first * self._step

    @property
    def now(self) -> float:
        return (self._first + len(self._frames)) * self._step

    @property
    def end(self) -> float:
        return (self._first + len(self._frames) - max(0, self._quiet - self._tail)) * self._step

    def push(self, frame: Floats, probability: float) -> Change | None:
        options, was_open, was_paused = self._options, self.is_open, self._quiet >= self._tail
        self._frames.append(frame)
        self._chances.append(probability)
        is_speech = probability >= options.on_threshold
        self._doubts = 0 if is_speech else self._doubts + (probability >= options.off_threshold)
        # A doubtful frame carries speech on, and does not count toward a pause; but not for ever.
        is_doubtful = probability >= options.off_threshold and self._doubts <= self._pause
        if is_speech or (is_doubtful and self.is_speaking):
            self._voiced, self._quiet, self._silent = self._voiced + 1, 0, 0
            if self.is_open and not was_open:
                return Change.STARTED
            if was_open and was_paused:
                return Change.RESUMED
        elif self._voiced:
            self._quiet, self._silent = self._quiet + 1, self._silent + (not is_doubtful)
        if not self.is_open:
            if self._quiet >= self._tail:
                self._voiced = self._quiet = 0
            if self.is_idle:
                self._drop(len(self._frames) - self._lead_in)
            return None
        if self._silent >= self._pause:
            return Change.ENDED
        if not self._quiet and self.now - self.start >= options.longest_turn:
            return Change.TOO_LONG
        return Change.PAUSED if self._quiet == self._tail else None

    def speech(self, span: Span) -> DetectedSpeech:
        first, last = (max(0, round(t / self._step) - self._first) for t in (span.start, span.end))
        audio = Audio(np.concatenate([np.zeros(0, np.float32), *self._frames[first:last]]))
        probabilities = np.array(self._chances[first:last], np.float32)
        return DetectedSpeech(audio, probabilities, np.arange(len(probabilities)), self._step)

    def pause_in(self, span: Span) -> float:
        inside = Span(max(0, span.start - self.start), span.end - self.start)
        return self.start + self.speech(Span(self.start, self.now)).pause_in(inside)

    def cut(self, time: float) -> None:
        """The turn so far is over, and the speech after `time` is a new one."""
        self._drop(round(time / self._step) - self._first)

    def finish(self) -> None:
        self.cut(self.end)
        self._voiced = self._quiet = 0

    def skip(self, frames: int) -> None:
        """Time passes with no audio. Only while idle."""
        self._drop(len(self._frames))
        self._first += frames

    def _drop(self, count: int) -> None:
        count = min(max(0, count), len(self._frames))
        del self._frames[:count], self._chances[:count]
        self._first += count
