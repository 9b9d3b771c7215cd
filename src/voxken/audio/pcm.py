"""Raw little-endian PCM in pieces of any size, as sockets and voice chats carry it."""

import numpy as np

from voxken.audio.decode import MAX_CHANNELS, RATES
from voxken.audio.downmix import Downmix
from voxken.audio.resample import Resampler
from voxken.core.audio import SAMPLE_RATE, Floats
from voxken.core.errors import AudioError


class PcmDecoder:
    """Integer PCM to 16 kHz mono float32. `PcmDecoder(48_000, 2)` reads Discord's audio."""

    def __init__(self, sample_rate: int, channels: int = 1, width: int = 2) -> None:
        if sample_rate not in RATES or channels not in range(1, MAX_CHANNELS + 1):
            raise AudioError(f"cannot read PCM of {channels} channels at {sample_rate} Hz")
        if width not in (1, 2, 3, 4):
            raise AudioError(f"cannot read PCM samples of {width} bytes")
        self._channels, self._width = channels, width
        self._resampler = Resampler(sample_rate, SAMPLE_RATE)
        self._partial, self._downmix = b"", Downmix()

    def push(self, data: bytes) -> Floats:
        data, width = self._partial + data, self._width
        whole = len(data) - len(data) % (self._channels * width)
        self._partial = data[whole:]
        wide = np.zeros((whole // width, 4), np.uint8)
        wide[:, 4 - width :] = np.frombuffer(data, np.uint8, whole).reshape(-1, width)
        if width == 1:  # the one width that is unsigned
            wide[:, 3] ^= 0x80
        floats = wide.view("<i4").reshape(-1, self._channels).astype(np.float32) / np.float32(2**31)
        return self._resampler.push(self._downmix(floats))

    def flush(self) -> Floats:
        return self._resampler.flush()


class PcmEncoder:
    """Mono float32 to 16-bit PCM. `PcmEncoder(24_000, 48_000, 2)` writes Discord's audio."""

    def __init__(self, source_rate: int, sample_rate: int, channels: int = 1) -> None:
        self._resampler, self._channels = Resampler(source_rate, sample_rate), channels

    def push(self, samples: Floats) -> bytes:
        return pcm16(np.repeat(self._resampler.push(samples), self._channels))

    def flush(self) -> bytes:
        return pcm16(np.repeat(self._resampler.flush(), self._channels))


def pcm16(samples: Floats) -> bytes:
    return np.clip(np.round(samples * 32768), -32768, 32767).astype("<i2").tobytes()
