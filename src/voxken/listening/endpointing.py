"""Where a turn begins and ends, from each frame's probability of speech. Counted in frames."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Floats, Span
from voxken.core.live import ListenOptions
from voxken.listening.completeness import Completeness, completeness

_FEWEST_FRAMES = 3  # of speech; a click makes one or two
_TAIL = 0.2  # seconds kept after the last speech
_USUAL_PAUSE, _UNFINISHED_PAUSE = 0.6, 1.5


@dataclass(frozen=True, slots=True)
class Pace:
    """How soon a stream may end a turn whose words are complete, in seconds."""

    pause: float = _USUAL_PAUSE
    tail: float = _TAIL  # work on the turn begins this far into the pause

    def pause_after(self, text: str, language: str | None) -> float:
        match completeness(text, language):
            case Completeness.INCOMPLETE:
                return _UNFINISHED_PAUSE
            # Korean speakers often pause for half a second after a verb that could end the turn.
            case Completeness.COMPLETE if language == "en":
                return self.pause
        return _USUAL_PAUSE


UNHURRIED = Pace()  # nobody is waiting for a reply
CAREFUL = Pace(0.48)  # the responder may act, so ending a turn too soon has a cost
QUICK = Pace(0.35, 0.1)  # a reply that began too soon is replaced, and no harm is done


class Change(Enum):
    STARTED = auto()
    PAUSED = auto()  # the turn's audio is complete, unless speech resumes
    RESUMED = auto()
    ENDED = auto()
    TOO_LONG = auto()


class Endpointer:
    def __init__(self, options: ListenOptions, step: float, pace: Pace = UNHURRIED) -> None:
        self._options, self._step = options, step
        self._lead_in = round(options.lead_in / step)
        self._longest_doubt = round((options.pause or _USUAL_PAUSE) / step)
        shortest = round((options.pause or pace.pause) / step)
        self._tail = min(round(pace.tail / step), shortest - 1)
        self._pause = self._shortest_pause = shortest if options.endpointing else math.inf
        self.onset = 0.0  # where this turn's speech began, after its lead-in
        self._frames: list[Floats] = []
        self._probabilities: list[float] = []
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
        self._probabilities.append(probability)
        is_speech = probability >= options.on_threshold
        self._doubts = 0 if is_speech else self._doubts + (probability >= options.off_threshold)
        # A doubtful frame carries speech on, and does not count toward a pause; but not for ever.
        is_doubtful = probability >= options.off_threshold and self._doubts <= self._longest_doubt
        if is_speech or (is_doubtful and self.is_speaking):
            if self.is_idle:
                self.onset = self.now - self._step
            self._voiced, self._quiet, self._silent = self._voiced + 1, 0, 0
            self._pause = self._shortest_pause
            if self.is_open and not was_open:
                return Change.STARTED
            if was_open and was_paused:
                return Change.RESUMED
        elif self._voiced:
            self._quiet, self._silent = self._quiet + 1, self._silent + (not is_doubtful)
        if not self.is_open:
            if self._quiet >= max(self._tail, min(round(_TAIL / self._step), self._pause - 1)):
                self._voiced = self._quiet = 0
            if self.is_idle:
                self._drop(len(self._frames) - self._lead_in)
            return None
        if self._silent >= self._pause:
            return Change.ENDED
        if self.now - self.start >= options.longest_turn:
            if not self._quiet:
                return Change.TOO_LONG
            if not options.endpointing and self._silent >= self._longest_doubt:
                return Change.ENDED  # or the silence would be held for ever
        return Change.PAUSED if self._quiet == self._tail else None

    def prolong(self, pause: float) -> bool:
        """After `ENDED`: wait until the pause is this long. False if it already is."""
        self._pause = round(pause / self._step)
        return self._silent < self._pause

    def speech(self, span: Span) -> DetectedSpeech:
        first, last = (max(0, round(t / self._step) - self._first) for t in (span.start, span.end))
        audio = Audio(np.concatenate([np.zeros(0, np.float32), *self._frames[first:last]]))
        probabilities = np.array(self._probabilities[first:last], np.float32)
        return DetectedSpeech(audio, probabilities, np.arange(len(probabilities)), self._step)

    def pause_in(self, span: Span) -> float:
        inside = Span(max(0, span.start - self.start), span.end - self.start)
        return self.start + self.speech(Span(self.start, self.now)).pause_in(inside)

    def cut(self, time: float) -> None:
        """The turn so far is over, and the speech after `time` is a new one."""
        self._drop(round(time / self._step) - self._first)
        self.onset = max(self.onset, time)

    def finish(self) -> None:
        self.cut(self.end)
        self._voiced = self._quiet = 0

    def skip(self, frames: int) -> None:
        """Time passes with no audio. Only while idle."""
        self._drop(len(self._frames))
        self._first += frames

    def _drop(self, count: int) -> None:
        count = min(max(0, count), len(self._frames))
        del self._frames[:count], self._probabilities[:count]
        self._first += count
