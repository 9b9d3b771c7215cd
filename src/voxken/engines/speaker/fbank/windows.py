"""A network that takes a fixed number of frames, as an NPU's does, given any number."""

from collections.abc import Callable

import numpy as np

from voxken.core.audio import Floats, unit
from voxken.core.cancel import CancelToken
from voxken.core.engines import Voiceprint

FRAMES = 300
QUANTISED_MARK = "voxken_quantised_from"  # in a model's metadata: the family that it was made from

_SPARE = 0.2  # of a window, which is cut off rather than given a window of its own


def windows_of(features: Floats, frames: int = FRAMES) -> list[Floats]:
    """Short input is repeated, which costs far less accuracy than zeros do."""
    count = max(1, int(np.ceil(len(features) / frames - _SPARE)))
    starts = np.linspace(0, max(0, len(features) - frames), count).astype(int)
    filled = (np.resize(features[s : s + frames], (frames, features.shape[1])) for s in starts)
    return [window - window.mean(axis=0) for window in filled]


class WindowedNetwork:
    def __init__(self, run: Callable[[Floats, CancelToken], Floats], frames: int = FRAMES) -> None:
        self._run, self._frames = run, frames

    def voiceprint(self, features: Floats, cancel: CancelToken) -> Voiceprint:
        each = [unit(self._run(window, cancel)) for window in windows_of(features, self._frames)]
        return Voiceprint.unsearched(unit(np.sum(each, axis=0)), len(features) / 100)
