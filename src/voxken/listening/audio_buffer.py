"""Audio on its way from whoever pushes it to the thread that listens."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from voxken.audio import decode
from voxken.audio.resample import Resampler
from voxken.core.audio import SAMPLE_RATE, Floats
from voxken.core.errors import VoxkenError
from voxken.runtime.channel import Channel

_MOST_SAMPLES = 10 * SAMPLE_RATE
_MOST_JOINED = 16  # pushes that are taken as one

# Samples; a count of samples that were dropped; or something to do at that point in the audio.
Item = Floats | int | Callable[[], object]


class AudioBuffer:
    def __init__(self) -> None:
        self._items = Channel[Item](lambda item: len(item) if isinstance(item, np.ndarray) else 0)
        self.last_push_seconds = 0.0
        self._rate, self._resampler = SAMPLE_RATE, Resampler(SAMPLE_RATE, SAMPLE_RATE)

    def push(self, array: NDArray[Any], sample_rate: int, block: bool) -> None:
        items = self._items
        for mono in decode.mono_floats(array, sample_rate):
            with items.lock:
                if sample_rate != self._rate:
                    self._rate, self._resampler = sample_rate, Resampler(sample_rate, SAMPLE_RATE)
                samples = self._resampler.push(mono)
                if block:
                    items.wait_for(lambda: items.size < _MOST_SAMPLES)
                    if items.is_closed:
                        raise VoxkenError("this stream is closed")
                if items.size < _MOST_SAMPLES:
                    items.put(samples)
                else:
                    dropped = items.take_if(lambda item: isinstance(item, int), newest=True)
                    items.put(cast(int, dropped or 0) + len(samples))

    def put(self, action: Callable[[], object]) -> None:
        """Have the listening thread do this when it reaches the present end of the audio."""
        self._items.put(action)

    def wait_for_batch(self, seconds: float) -> None:
        items, batch = self._items, seconds * SAMPLE_RATE
        items.wait_for(lambda: items.size >= batch or items.holds(callable), seconds)

    def take(self, timeout: float | None) -> Item | None:
        item = self._items.get(timeout)
        if not isinstance(item, np.ndarray):
            return item
        parts = [item]
        while len(parts) < _MOST_JOINED:
            if (part := self._items.take_if(lambda next_: isinstance(next_, np.ndarray))) is None:
                break
            parts.append(cast(Floats, part))
        self.last_push_seconds = len(parts[-1]) / SAMPLE_RATE
        return np.concatenate(parts)

    def close(self) -> None:
        self._items.close()
