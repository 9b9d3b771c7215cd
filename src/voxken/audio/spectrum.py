"""Mel spectra, the common root of every model's front end."""

from collections.abc import Callable

import kaldi_native_fbank as knf
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxken.core.audio import Floats

FRAME = 400  # 25 ms
HOP = 160  # 10 ms

_BLOCK = 64  # frames, whose scratch arrays stay in the cache
_HANN = np.hanning(FRAME + 1)[:-1].astype(np.float32)


def frames_of(samples: Floats) -> Floats:
    return sliding_window_view(samples, FRAME)[::HOP]


class MelBank:
    """Triangular filters, applied sparsely: a BLAS product would wake threads the lanes need."""

    def __init__(self, bins: int, *, kaldi: bool) -> None:
        options, framing = knf.MelBanksOptions(), knf.FrameExtractionOptions()
        options.num_bins = bins
        options.is_librosa = not kaldi
        options.low_freq = 20 if kaldi else 0
        framing.round_to_power_of_two = kaldi
        matrix = np.asarray(knf.MelBanks(options, framing).get_matrix(), np.float32)
        bands, self._taps = np.nonzero(matrix)
        self._starts = np.searchsorted(bands, np.arange(bins))
        self._fft_size = 512 if kaldi else FRAME
        self._weights = matrix[bands, self._taps] * self._fft_size**2

    def __len__(self) -> int:
        return len(self._starts)

    def power(self, frames: Floats, windowed: Callable[[Floats], Floats]) -> Floats:
        """[frame, band] power."""
        bands = np.empty((len(frames), len(self)), np.float32)
        # Padded here and scaled: otherwise NumPy transforms one frame at a time, or in float64.
        padded = np.zeros((_BLOCK, self._fft_size), np.float32)
        for start in range(0, len(frames), _BLOCK):
            block = slice(start, start + _BLOCK)
            own = padded[: len(frames) - start]
            own[:, :FRAME] = windowed(frames[block])
            spectrum = np.fft.rfft(own, norm="forward")
            weighted = np.square(np.abs(spectrum))[:, self._taps] * self._weights
            bands[block] = np.add.reduceat(weighted, self._starts, axis=1)
        return bands

    def centred_power(self, samples: Floats) -> Floats:
        """As librosa frames it: Hann windows centred on each hop."""
        return self.power(frames_of(np.pad(samples, FRAME // 2, mode="reflect")), _HANN.__mul__)
