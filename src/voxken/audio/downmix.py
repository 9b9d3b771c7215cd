"""Several channels to one."""

import numpy as np

from voxken.core.audio import Floats

_MEMORY = 32_000  # samples over which channels are compared, so that short pieces decide nothing
_CLEAR = 0.5  # a correlation
_FEWEST = 150  # samples, over which chance does not reach that


class Downmix:
    """The mean of the channels, after turning over any that is wired in reverse and would cancel.

    FFmpeg's own downmix of floats is 3 dB louder than its source, which would move the gates.
    """

    def __init__(self) -> None:
        self._weights = np.ones(0, np.float32)
        self._covariance = np.zeros((0, 0))
        self._compared = 0

    def __call__(self, samples: Floats) -> Floats:
        """`samples` is by channels."""
        length, channels = samples.shape
        if channels == 1 or not length:
            return samples[:, 0]
        if channels != len(self._weights):
            self._weights = np.full(channels, 1 / channels, np.float32)
            self._covariance, self._compared = np.zeros((channels, channels)), 0
        self._compared += length - 1
        with np.errstate(all="ignore"):  # samples that are not finite are the caller's to refuse
            # Differences, so that an offset or a rumble does not outweigh the voice.
            steps = samples[1:] - samples[:-1]
            latest = np.nan_to_num(steps.T @ steps, posinf=0, neginf=0)
            self._covariance = self._covariance * np.exp(-length / _MEMORY) + latest
            levels = np.sqrt(self._covariance.diagonal())
            first = int(np.argmax(levels >= levels.max() / 2))
            likeness = self._covariance[first] / (levels[first] * levels)
            is_clear = (np.abs(likeness) > _CLEAR) & (self._compared >= _FEWEST)
            self._weights[is_clear] = self._weights[first] * np.sign(likeness[is_clear])
            return samples @ self._weights
