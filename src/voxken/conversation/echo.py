"""Taking the assistant's own voice out of the microphone's signal.

Subtracting the echo keeps a person's words whole, so that is used wherever it works. WebRTC's
canceller is for the rest: a long delay, or a loudspeaker that distorts badly.
"""

import threading

import numpy as np

from voxken.audio.resample import resampled
from voxken.conversation.double_talk import DoubleTalkDetector, ResidualDetector
from voxken.conversation.echo_path import BLOCK, EchoPath, RememberedPath
from voxken.core.audio import SAMPLE_RATE, Audio, Floats
from voxken.core.errors import needing_extra
from voxken.core.speech import Sound

_TAIL = SAMPLE_RATE  # for the devices' delays and the room
_SAMPLE = 4 * SAMPLE_RATE
_REMEMBERED_LEAK = 0.02  # what a response from an earlier reply leaves of the echo's power


class EchoCanceller:
    """Sound is taken to play from the moment that it is given, in step with the microphone."""

    def __init__(self) -> None:
        with needing_extra("speech"):
            from pywebrtc_audio import AudioProcessor

        self._processor = AudioProcessor(sample_rate=SAMPLE_RATE, echo_cancellation=True)
        self._double_talk = DoubleTalkDetector()
        self._linear = EchoPath(), ResidualDetector()
        self._response: Floats | None = None  # the room's, when it was last subtracted well
        self._remembered: tuple[RememberedPath, ResidualDetector] | None = None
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
                if (known := self._response) is not None:
                    self._remembered = RememberedPath(known), ResidualDetector(_REMEMBERED_LEAK)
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
        is_left = residual.push(rest, echo)
        if residual.is_sure:
            self._remembered = None
            if not (path.is_learning or is_left or self.gain != 1):
                self._response = path.response
        elif subtracted := self._without_remembered_echo(near, far):
            if subtracted[1].any():
                path.leave_out()
            return subtracted
        if is_left or (is_loud and not (residual.is_sure and echo.any())):
            path.leave_out()
            return rest, rest
        if not (echo.any() and (residual.is_sure or path.is_learning)):
            return cancelled, cancelled
        # The VAD hears even a faint echo, but the recogniser needs the soft "s" of "stop".
        return rest if residual.is_sure else silence, silence

    def _without_remembered_echo(self, near: Floats, far: Floats) -> tuple[Floats, Floats] | None:
        """For a reply's first second or so, which is when people go on with their request."""
        if not (remembered := self._remembered):
            return None
        path, residual = remembered
        echo = path.echo_in(near, far, self.gain)
        if not (path.has_matched and residual.is_sure and echo.any()):
            return None
        rest = near - echo
        return rest, rest * residual.push(rest, echo)
