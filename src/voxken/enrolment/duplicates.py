"""Recognising one recording given twice."""

import numpy as np

from voxken.core.audio import Audio, Floats

_DECIMATION = 4  # the band below 2 kHz is the one whose waveform every codec keeps
_SHARED_ENERGY = 0.3  # of either recording: the least that counts as a repeat


def waveform_correlation(first: Audio, second: Audio) -> float:
    """Near 1 for copies at any level, offset or encoding; low for two takes of one sentence."""
    a, b = _low_band(first), _low_band(second)[::-1]
    lags = len(a) + len(b) - 1
    size = 1 << lags.bit_length()
    # Unscaled, NumPy would transform in float64.
    spectrum = np.fft.rfft(a, size, norm="ortho") * np.fft.rfft(b, size, norm="ortho")
    products = np.fft.irfft(spectrum, size)[:lags] * size
    in_a, in_b = _energy(a, len(b)), _energy(b, len(a))
    least_a, least_b = (_SHARED_ENERGY * float(np.square(x).sum()) + 1e-12 for x in (a, b))
    enough = ((in_a >= least_a) | (in_b >= least_b)) & (in_a > least_a / 9) & (in_b > least_b / 9)
    return float(np.max(np.abs(products[enough]) / np.sqrt((in_a * in_b)[enough]), initial=0))


def _low_band(audio: Audio) -> Floats:
    usable = len(audio.samples) // _DECIMATION * _DECIMATION
    low = np.sum([audio.samples[n:usable:_DECIMATION] for n in range(_DECIMATION)], axis=0)
    return np.asarray(np.diff(low) / _DECIMATION)  # removes offset and hum, which all takes share


def _energy(x: Floats, width: int) -> Floats:
    """Of the part of `x` under a window of `width`, at each lag."""
    so_far = np.pad(np.cumsum(np.square(x), dtype=np.float64), (0, width - 1), mode="edge")
    return (so_far - np.pad(so_far[:-width], (width, 0))).astype(np.float32)
