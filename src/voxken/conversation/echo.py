"""Taking the assistant's own voice out of the microphone's signal.

Subtracting the echo keeps a person's words whole, so that is used wherever it works. WebRTC's
canceller is for the rest: a long delay, or a loudspeaker that distorts badly.
"""

import threading
from collections import deque

import numpy as np

from voxken.audio.resample import resampled
from voxken.conversation.echo_path import BLOCK, EchoPath
from voxken.core.audio import SAMPLE_RATE, Audio, Floats
from voxken.core.errors import needing_extra
from voxken.core.speech import Sound

_TAIL = SAMPLE_RATE  # for the devices' delays and the room
_SAMPLE = 4 * SAMPLE_RATE
_NEAR_BLOCKS, _FAR_BLOCKS = 25, 75  # so an echo may come 0.5 s after its sound was played
_MEASURE_EVERY, _MEASUREMENTS = 12, 80  # blocks; the last 10 s are kept
_FEWEST_MEASUREMENTS = 3
_LEARNING = 300  # blocks
_BANDS = (0, 10, 20, 40, 80)  # where each begins, in steps of 50 Hz
_ABOVE_ECHO, _FEWEST_BANDS = 4.0, 2  # times its power; a room's resonance raises only one band
_HANGOVER = 13  # blocks
_AUDIBLE = 3e-6  # mean square
_WINDOW = np.hanning(2 * BLOCK) / np.linalg.norm(np.hanning(2 * BLOCK)) / BLOCK**0.5
_SHORTEST_SOUND = 8  # blocks
_CORRELATED = 8.0  # standard deviations; unrelated speech peaks at about 5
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
        self._count = self._hangover = 0

    def push(self, near: Floats, far: Floats, is_softened: bool) -> bool:
        """While the reply is softened, its echo is no measure of the echo at full volume."""
        self._near, self._far = np.vstack([self._near[1:], near]), np.vstack([self._far[1:], far])
        self._near_bands.append(heard := _band_powers(self._near[-2:]))
        self._far_bands.append(_band_powers(self._far[-2:]))
        self._hangover -= 1
        if (played := np.max(self._far_bands, axis=0) + 1e-9).sum() > _AUDIBLE:
            self._count += 1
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
        if self._count < _LEARNING and self._hears_something_else():
            # Someone who talks over the very first reply must not be taken for its echo.
            self._hangover = _HANGOVER if self._coupling is None else self._hangover
        elif self._count >= _FAR_BLOCKS - _NEAR_BLOCKS:
            self._couplings.append(np.max(self._near_bands, axis=0) / played)
            # The median, since a person talks at some times and the reply pauses at others.
            self._coupling = np.quantile(self._couplings, 0.5, axis=0, method="higher")

    def _hears_something_else(self) -> bool:
        """Whether there is a sound that does not correlate with the reply at any delay (PHAT)."""
        powers = np.square(self._near[-min(self._count, _FAR_BLOCKS) :]).mean(axis=1)
        if (powers[-_NEAR_BLOCKS:] > max(_AUDIBLE, 10 * powers.min())).sum() < _SHORTEST_SOUND:
            return False
        near, far = (np.fft.rfft(b.ravel(), 1 << 14) for b in (self._near, self._far))
        cross = near * far.conj()
        # Without the smallest delays, where the cut edges of any two signals match.
        lags = np.fft.irfft(cross / (np.abs(cross) + 1e-12))[BLOCK // 4 : SAMPLE_RATE // 2]
        return bool(np.abs(lags).max() < _CORRELATED * lags.std())


def _band_powers(blocks: Floats) -> Floats:
    spectrum = np.abs(np.fft.rfft(_WINDOW * blocks.ravel())) ** 2
    return np.asarray(np.add.reduceat(spectrum, _BANDS), np.float32)


class ResidualDetector:
    """Tells when subtracting the echo leaves far more than it lately has: a softer person."""

    def __init__(self) -> None:
        self._leaks = deque([1.0] * _LEAK_BLOCKS, _LEAK_BLOCKS)  # what was left, over the echo
        self._echo, self._most, self._hangover = 0.0, 1.0, 0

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


class EchoCanceller:
    """Sound is taken to play from the moment that it is given, in step with the microphone."""

    def __init__(self) -> None:
        with needing_extra("speech"):
            from pywebrtc_audio import AudioProcessor

        self._processor = AudioProcessor(sample_rate=SAMPLE_RATE, echo_cancellation=True)
        self._double_talk = DoubleTalkDetector()
        self._linear = EchoPath(), ResidualDetector()
        self._lock = threading.Lock()
        self._queued = self._partial = np.zeros(0, np.float32)
        self._tail = 0
        self.gain = 1.0  # that the player was asked for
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
            if not self.is_playing:
                self._linear = EchoPath(), ResidualDetector()
            self._queued = np.concatenate([self._queued, samples])
            self.sample = Audio(np.concatenate([self.sample.samples, samples])[-_SAMPLE:])

    def stop(self) -> None:
        with self._lock:
            self._queued = np.zeros(0, np.float32)

    def cleaned(self, samples: Floats) -> tuple[Floats, Floats]:
        """For the recogniser, and for the VAD. While nothing plays, they pass untouched."""
        held = np.concatenate([self._partial, samples])
        whole = len(held) - len(held) % BLOCK if self.may_echo else len(held)
        held, self._partial = held[:whole], held[whole:].copy()
        gated = held.copy()
        for start in range(0, whole, BLOCK):
            if not self.may_echo or start + BLOCK > whole:
                break
            with self._lock:
                far, self._queued = self._queued[:BLOCK], self._queued[BLOCK:]
                self._tail = _TAIL if len(far) else self._tail - BLOCK
            block, far = slice(start, start + BLOCK), np.pad(far, (0, BLOCK - len(far)))
            held[block], gated[block] = self._without_echo(held[block], far)
        return held, gated

    def _without_echo(self, near: Floats, far: Floats) -> tuple[Floats, Floats]:
        path, residual = self._linear
        cancelled: Floats = self._processor.process(near, far)  # always, so that it learns
        echo = path.echo_in(near, far, self.gain)
        is_loud = self._double_talk.push(near, far, self.gain != 1)
        rest, silence = near - echo, np.zeros_like(near)
        if residual.push(rest, echo) or (is_loud and not (residual.is_sure and echo.any())):
            path.leave_out()
            return rest, rest
        if not (echo.any() and (residual.is_sure or path.is_learning)):
            return cancelled, cancelled
        # The VAD hears even a faint echo, but the recogniser needs the soft "s" of "stop".
        return rest if residual.is_sure else silence, silence
