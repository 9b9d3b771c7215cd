"""Audio on its way from whoever pushes it to the thread that listens."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from voxken.audio import decode
from voxken.audio.resample import Resampler
from voxken.core.audio import SAMPLE_RATE, Floats
from voxken.core.errors import VoxkenError

_MOST_SAMPLES = 10 * SAMPLE_RATE

# Samples; a count of samples that were dropped; or something to do at that point in the audio.
Item = Floats | int | Callable[[], object]


class Intake:
    def __init__(self) -> None:
        self._items: deque[Item] = deque()
        self._changed = threading.Condition()
        self._samples = self._batch = 0
        self.last_push_seconds = 0.0
        self._rate, self._resampler = SAMPLE_RATE, Resampler(SAMPLE_RATE, SAMPLE_RATE)
        self._is_closed = False

    def push(self, array: NDArray[Any], sample_rate: int, block: bool) -> None:
        for mono in decode.mono_floats(array, sample_rate):
            with self._changed:
                if sample_rate != self._rate:
                    self._rate, self._resampler = sample_rate, Resampler(sample_rate, SAMPLE_RATE)
                samples = self._resampler.push(mono)
                if block:
                    self._changed.wait_for(lambda: self._samples < _MOST_SAMPLES or self._is_closed)
                    if self._is_closed:
                        raise VoxkenError("this stream is closed")
                if self._samples < _MOST_SAMPLES:
                    self._samples += len(samples)
                    self.put(samples)
                elif self._items and isinstance(last := self._items[-1], int):
                    self._items[-1] = last + len(samples)
                else:
                    self.put(len(samples))

    def put(self, item: Item) -> None:
        with self._changed:
            self._items.append(item)
            if self._is_worth_waking():
                self._changed.notify_all()

    def doze(self, seconds: float) -> None:
        """Wait for a batch of audio. In a quiet room, waking costs more than listening does."""
        with self._changed:
            self._batch = round(seconds * SAMPLE_RATE)
            self._changed.wait_for(self._is_worth_waking, seconds)
            self._batch = 0

    def _is_worth_waking(self) -> bool:
        return self._samples >= self._batch or any(map(callable, self._items))

    def take(self, timeout: float | None) -> Item | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._items, timeout):
                return None
            item = self._items.popleft()
            if not (isinstance(item, int) or callable(item)):
                parts = [item]
                while self._items and isinstance(self._items[0], np.ndarray) and len(parts) < 16:
                    parts.append(cast(Floats, self._items.popleft()))
                item, self.last_push_seconds = np.concatenate(parts), len(parts[-1]) / SAMPLE_RATE
                self._samples -= len(item)
                self._changed.notify_all()
            return item

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
