"""Telling a person's speech from the echo of a reply."""

from collections import deque

import numpy as np
from numpy.fft import irfft, rfft

from voxken.conversation.echo_path import BLOCK
from voxken.core.audio import Floats

_NEAR_BLOCKS, _FAR_BLOCKS = 25, 75  # so an echo may come 0.5 s after its sound was played
_LAGS = (_FAR_BLOCKS - _NEAR_BLOCKS) * BLOCK
_MEASURE_EVERY, _MEASUREMENTS = 12, 80  # blocks; the last 10 s are kept
_FEWEST_MEASUREMENTS = 3
_LEARNING, _LISTEN_EVERY = 300, 4  # blocks
_BANDS = (0, 10, 20, 40, 80)  # where each begins, in steps of 50 Hz
_ABOVE_ECHO, _FEWEST_BANDS = 4.0, 2  # times its power; a room's resonance raises only one band
_HANGOVER = 13  # blocks
_AUDIBLE = 3e-6  # mean square
_WINDOW = np.hanning(2 * BLOCK) / np.linalg.norm(np.hanning(2 * BLOCK)) / BLOCK**0.5
_SHORTEST_SOUND = 8  # blocks
_CORRELATED = 8.0  # standard deviations; unrelated speech peaks at about 5
_EXPLAINED = 0.1  # of an echo's power, at the least, by the direct sound
_LEAK_BLOCKS, _ABOVE_LEAK = 60, 8.0  # times its power
_ECHO_DECAY = 0.93  # for each block, slower than a room's
_SOFTEST = 0.03  # as a share of the echo's power


class DoubleTalkDetector:
    """Tells when the microphone holds far more sound than the echo could account for.

    WebRTC's canceller turns a person down while the reply plays, even with a headset, so that
    "Stop" is lost. Such speech is better taken as it came.
    """

    def __init__(self) -> None:
        self._near, self._far = (np.zeros((_FAR_BLOCKS, BLOCK), np.float32) for _ in range(2))
        self._near_bands = deque[Floats](maxlen=_NEAR_BLOCKS)
        self._far_bands = deque[Floats](maxlen=_FAR_BLOCKS)
        self._couplings = deque[Floats](maxlen=_MEASUREMENTS)
        self._coupling: Floats | None = None  # the echo's power, as a share of what was played
        self._count = self._hangover = self._spoken_at = 0

    def push(self, near: Floats, far: Floats, is_softened: bool) -> bool:
        """While the reply is softened, its echo is no measure of the echo at full volume."""
        self._near, self._far = np.vstack([self._near[1:], near]), np.vstack([self._far[1:], far])
        self._near_bands.append(heard := _band_powers(self._near[-2:]))
        self._far_bands.append(_band_powers(self._far[-2:]))
        self._hangover -= 1
        if (played := np.max(self._far_bands, axis=0) + 1e-9).sum() > _AUDIBLE:
            self._count += 1
            is_due = self._count < _LEARNING and self._count % _LISTEN_EVERY == 0
            if is_due and self._hears_something_else():
                # Someone who talks over the very first reply must not be taken for its echo.
                self._spoken_at = self._count
                self._hangover = self._hangover if self._is_sure else _HANGOVER
            if self._count % _MEASURE_EVERY == 0 and not (is_softened and self._is_sure):
                self._measure(played)
            if self._coupling is not None:
                most = np.maximum(_AUDIBLE, _ABOVE_ECHO * self._coupling * played)
                if (heard > most).sum() >= _FEWEST_BANDS:
                    self._hangover = _HANGOVER
        return self._hangover > 0

    @property
    def _is_sure(self) -> bool:
        return len(self._couplings) >= _FEWEST_MEASUREMENTS

    def _measure(self, played: Floats) -> None:
        if self._count >= max(_FAR_BLOCKS - _NEAR_BLOCKS, self._spoken_at + _NEAR_BLOCKS):
            self._couplings.append(np.max(self._near_bands, axis=0) / played)
            # The median, since a person talks at some times and the reply pauses at others.
            self._coupling = np.quantile(self._couplings, 0.5, axis=0, method="higher")

    def _hears_something_else(self) -> bool:
        """Whether there is a sound that the reply does not account for, at any delay."""
        powers = np.square(self._near[-min(self._count, _FAR_BLOCKS) :]).mean(axis=1)
        if (powers[-_NEAR_BLOCKS:] > max(_AUDIBLE, 10 * powers.min())).sum() < _SHORTEST_SOUND:
            return False
        near, far = self._near.ravel(), self._far.ravel()
        is_unrelated = self._coupling is None and not _is_correlated(near, far)
        return is_unrelated or _explained_share(near[_LAGS:], far) < _EXPLAINED


def _is_correlated(near: Floats, far: Floats) -> bool:
    """By PHAT, which finds even a faint echo under a person's speech."""
    cross = rfft(near, 1 << 14) * rfft(far, 1 << 14).conj()
    # Without the smallest delays, where the cut edges of any two signals match.
    lags = irfft(cross / (np.abs(cross) + 1e-12))[BLOCK // 4 : _LAGS]
    return bool(np.abs(lags).max() >= _CORRELATED * lags.std())


def _explained_share(near: Floats, far: Floats) -> float:
    """Of the power in `near`, by the stretch of `far` that matches it best."""
    products = irfft(rfft(near, 1 << 14).conj() * rfft(far, 1 << 14))[:_LAGS]
    sums = np.cumsum(np.square(far, dtype=float))
    powers = sums[len(near) :] - sums[: -len(near)]
    return float((products**2 / (powers + powers.max() / 1000 + 1e-12)).max() / (near @ near))


def _band_powers(blocks: Floats) -> Floats:
    spectrum = np.abs(rfft(_WINDOW * blocks.ravel())) ** 2
    return np.asarray(np.add.reduceat(spectrum, _BANDS), np.float32)


class ResidualDetector:
    """Tells when subtracting the echo leaves far more than it lately has: a softer person."""

    def __init__(self, leak: float = 1.0) -> None:
        """`leak` is what to expect at first: the power that is left, over the echo's."""
        self._leaks = deque([leak] * _LEAK_BLOCKS, _LEAK_BLOCKS)
        self._echo, self._most, self._hangover = 0.0, _ABOVE_LEAK * leak, 0

    @property
    def is_sure(self) -> bool:
        """The subtraction works, as it may not with a loudspeaker that distorts."""
        return self._most < 1

    def push(self, rest: Floats, echo: Floats) -> bool:
        left, self._hangover = float(np.square(rest).mean()), self._hangover - 1
        self._echo = max(float(np.square(echo).mean()), _ECHO_DECAY * self._echo)
        if self.is_sure and echo.any() and left > max(_AUDIBLE, self._most * self._echo):
            self._hangover = _HANGOVER
        if self._hangover <= 0 and self._echo > _AUDIBLE:
            self._leaks.append(left / self._echo)
            self._most = max(_SOFTEST, _ABOVE_LEAK * sorted(self._leaks)[3 * len(self._leaks) // 4])
        return self._hangover > 0
