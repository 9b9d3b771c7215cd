"""Taking the assistant's own voice out of the microphone's signal, with WebRTC's canceller."""

import threading

import numpy as np

from voxken.audio.resample import resampled
from voxken.core.audio import SAMPLE_RATE, Audio, Floats
from voxken.core.errors import needing_extra
from voxken.core.speech import Sound

BLOCK = SAMPLE_RATE // 100

_TAIL = SAMPLE_RATE  # for the devices' delays and the room
_SAMPLE = 4 * SAMPLE_RATE


class EchoCanceller:
    """Sound is taken to play from the moment that it is given, in step with the microphone."""

    def __init__(self) -> None:
        with needing_extra("speech"):
            from pywebrtc_audio import AudioProcessor

        self._processor = AudioProcessor(sample_rate=SAMPLE_RATE, echo_cancellation=True)
        self._lock = threading.Lock()
        self._queued = self._partial = np.zeros(0, np.float32)
        self._tail = 0
        self.sample = Audio(np.zeros(0, np.float32))  # of the voice that played last

    @property
    def is_playing(self) -> bool:
        return len(self._queued) > 0

    @property
    def may_echo(self) -> bool:
        return self.is_playing or self._tail > 0

    def play(self, sound: Sound) -> None:
        samples = resampled(sound, SAMPLE_RATE).samples
        with self._lock:
            self._queued = np.concatenate([self._queued, samples])
            self.sample = Audio(np.concatenate([self.sample.samples, samples])[-_SAMPLE:])

    def stop(self) -> None:
        with self._lock:
            self._queued = np.zeros(0, np.float32)

    def cleaned(self, samples: Floats) -> Floats:
        """While nothing plays, the samples pass untouched and cost nothing."""
        held = np.concatenate([self._partial, samples])
        whole = len(held) - len(held) % BLOCK if self.may_echo else len(held)
        held, self._partial = held[:whole], held[whole:].copy()
        for start in range(0, whole, BLOCK):
            if not self.may_echo or start + BLOCK > whole:
                break
            with self._lock:
                far, self._queued = self._queued[:BLOCK], self._queued[BLOCK:]
                self._tail = _TAIL if len(far) else self._tail - BLOCK
            near = held[start : start + BLOCK]
            near[:] = self._processor.process(near, np.pad(far, (0, BLOCK - len(far))))
        return held
