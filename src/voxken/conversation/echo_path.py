"""Subtracting the echo with a linear filter, which leaves a person's speech as it was.

An adaptive filter needs many seconds to learn a room, and "Stop" comes sooner. So the room's
response is fitted to all of the recent audio at once, by weighted least squares.
"""

import numpy as np
from numpy.fft import irfft, rfft, rfftfreq

from voxken.core.audio import SAMPLE_RATE, Floats

BLOCK = SAMPLE_RATE // 100

_TAPS, _FFT_SIZE = 1 << 13, 1 << 15  # half a second, for the devices' delay and the room
_BLOCKS = (_FFT_SIZE - _TAPS) // BLOCK  # that a fit sees
_FIT_EVERY, _LATER_FIT_EVERY = 15, 50  # blocks
_STEPS = 10  # of conjugate gradients, in each fit
_SMOOTHING, _DECAY = 8, 0.9  # in blocks; for each block
_BAND = 64  # bins that are averaged
_FLOOR = 1e-7  # mean square
_MOST_SHIFT, _SHIFT_STEPS = 2400, 4  # samples from one playback to the next; steps in each
_SHIFT_EVERY, _SHIFT_SETTLES = 2, 60  # blocks
_MATCHED = 0.25  # of the power may be left


class EchoPath:
    """For one stretch of playback, since the delay changes each time that a device starts."""

    def __init__(self) -> None:
        self._far = np.zeros((2, _FFT_SIZE), np.float32)  # as the player was asked, and in full
        self._near = np.zeros((_BLOCKS, BLOCK), np.float32)
        self._is_usable = np.zeros(_BLOCKS, bool)
        self.response = np.zeros(_TAPS, np.float32)
        self._errors, self._count = np.zeros(2), 0
        self._ignores_gain = 0.0  # the evidence for that

    @property
    def is_learning(self) -> bool:
        return self._count <= _BLOCKS

    @property
    def _fit_every(self) -> int:
        return _FIT_EVERY if self.is_learning else _LATER_FIT_EVERY

    def echo_in(self, near: Floats, far: Floats, gain: float) -> Floats:
        """`gain` is what the player was asked to apply to `far`, which it may ignore."""
        self._far = np.hstack([self._far[:, BLOCK:], [gain * far, far]])
        self._near, self._count = np.vstack([self._near[1:], near]), self._count + 1
        self._is_usable = np.append(self._is_usable[1:], True)
        if self._count % self._fit_every == 0:
            self._fit(self._far[int(self._ignores_gain > 0)])
        asked, full = self._far[:, 1 - _TAPS - BLOCK :]
        echo = np.convolve(asked, self.response, "valid")
        if not np.array_equal(asked, full):
            other = np.convolve(full, self.response, "valid")
            self._ignores_gain += np.square(near - echo).sum() - np.square(near - other).sum()
            echo = other if self._ignores_gain > 0 else echo
        # A wrong response must do no harm.
        self._errors = _DECAY * self._errors + np.square([near - echo, near]).sum(axis=1)
        return np.asarray(echo * (self._errors[0] < self._errors[1]), np.float32)

    def leave_out(self) -> None:
        """Someone spoke in the last block, which would spoil the next fits."""
        self._is_usable[-1] = False

    def _fit(self, far: Floats) -> None:
        if self._is_usable.sum() < min(self._count, _BLOCKS) / 2:
            return
        spectrum, size = rfft(far), self._near.size

        def echo_of(response: Floats) -> Floats:
            return np.asarray(irfft(spectrum * rfft(response, _FFT_SIZE))[-size:], np.float32)

        rest = self._near.ravel() - echo_of(self.response)
        weights, colour = self._weights(rest), _colour_of(np.abs(spectrum))
        direction, last = np.zeros_like(self.response), np.inf
        for _ in range(_STEPS):
            weighted = np.pad(weights * rest, (_FFT_SIZE - size, 0))
            gradient = irfft(spectrum.conj() * rfft(weighted))[:_TAPS]
            scaled = irfft(rfft(gradient) / colour)  # or high frequencies are learnt slowly
            if (slope := float((gradient * scaled).sum())) <= _FLOOR:
                return
            direction, last = scaled + slope / last * direction, slope
            change = echo_of(direction)
            step = slope / float((weights * change * change).sum())
            self.response, rest = self.response + step * direction, rest - step * change

    def _weights(self, rest: Floats) -> Floats:
        """Where much is left, someone may be talking, too softly to be noticed."""
        left = np.pad(np.square(rest).reshape(-1, BLOCK).mean(axis=1), _SMOOTHING // 2, "edge")
        left = np.convolve(left, np.ones(_SMOOTHING + 1), "valid")
        usual = np.quantile(left[self._is_usable], 0.25) + _FLOOR
        return np.repeat(self._is_usable / (left + usual), BLOCK).astype(np.float32)


class RememberedPath(EchoPath):
    """A response from an earlier playback, of which only the delay and the volume are fitted.

    Those two take a few blocks to find, even while someone talks.
    """

    def __init__(self, response: Floats) -> None:
        super().__init__()
        self._known = rfft(response, _FFT_SIZE)
        self.has_matched = False  # it may never, if the device has been moved

    @property
    def _fit_every(self) -> int:
        return _SHIFT_EVERY if self._count < _SHIFT_SETTLES else super()._fit_every

    def _fit(self, far: Floats) -> None:
        expected, near = rfft(far) * self._known, self._near.ravel()
        cross = rfft(np.pad(near, (_FFT_SIZE - len(near), 0))) * expected.conj()
        colour = np.repeat(_colour_of(np.abs(expected)), _FFT_SIZE // _TAPS)[: len(cross)]
        lags, most = irfft(cross / colour, _SHIFT_STEPS * _FFT_SIZE), _SHIFT_STEPS * _MOST_SHIFT
        shift = (np.roll(lags, most)[: 2 * most].argmax() - most) / _SHIFT_STEPS
        delay = np.exp(-2j * np.pi * shift * rfftfreq(_FFT_SIZE)).astype(np.complex64)
        echo = np.asarray(irfft(expected * delay)[-len(near) :], np.float32)
        weighted = self._weights(near - echo) * echo
        volume = float(weighted @ near / (weighted @ echo + _FLOOR))
        self.response = np.asarray(volume * irfft(self._known * delay)[:_TAPS], np.float32)
        # So few parameters cannot overfit, and the blocks before the fit can judge it.
        blocks = np.square([near - volume * echo, near]).reshape(2, -1, BLOCK).sum(axis=2)
        self._errors = blocks @ _DECAY ** np.arange(_BLOCKS)[::-1]
        self.has_matched |= bool(self._errors[0] < _MATCHED * self._errors[1])


def _colour_of(magnitudes: Floats) -> Floats:
    """The power in bands, on the response's own grid of frequencies."""
    bands = np.square(magnitudes[1:]).reshape(-1, _BAND).mean(axis=1)
    powers = np.repeat(bands + bands.mean() / 1000 + _FLOOR, _BAND * _TAPS // _FFT_SIZE)
    return np.append(powers[0], powers)
