"""Recognising one recording given twice."""

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import Audio

_DECIMATION = 4  # the band below 2 kHz is the one whose waveform every codec keeps
_SHARED_ENERGY = 0.3  # of either recording: the least that counts as a repeat


def waveform_correlation(first: Audio, second: Audio) -> float:
    """Near 1 for copies at any level, offset or encoding; low for two takes of one sentence."""
    a, b = _low_band(first), _low_band(second)
    size = 1 << (len(a) + len(b)).bit_length()
    lags = np.arange(1 - len(b), len(a))
    products = np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())[lags]
    in_a, in_b = _energy(a, lags, lags + len(b)), _energy(b, -lags, len(a) - lags)
    least_a, least_b = (_SHARED_ENERGY * float(np.square(x).sum()) + 1e-12 for x in (a, b))
    enough = ((in_a >= least_a) | (in_b >= least_b)) & (in_a > least_a / 9) & (in_b > least_b / 9)
    return float(np.max(np.abs(products[enough]) / np.sqrt((in_a * in_b)[enough]), initial=0))


def _low_band(audio: Audio) -> NDArray[np.float64]:
    usable = len(audio.samples) // _DECIMATION * _DECIMATION
    low = audio.samples[:usable].reshape(-1, _DECIMATION).mean(axis=1, dtype=np.float64)
    return np.asarray(np.diff(low))  # removes offset and hum, which any two takes share


def _energy(
    x: NDArray[np.float64], starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> NDArray[np.float64]:
    so_far = np.concatenate([[0], np.cumsum(np.square(x))])
    return np.asarray(so_far.take(ends, mode="clip") - so_far.take(starts, mode="clip"))
