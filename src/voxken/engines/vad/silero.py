"""The chance of speech in every 32 ms."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxken.core.audio import SAMPLE_RATE, Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.runtime.cache import Cache
from voxken.runtime.session import Session

_CONVERTER_VERSION = 1
_WINDOW = 512
_CONTEXT = 64
_BLOCK = 256 * _WINDOW  # per run, since the model needs many times the memory of its input
_RATE = np.array(SAMPLE_RATE, np.int64)


class Silero:
    step = _WINDOW / SAMPLE_RATE

    def __init__(self, path: Path) -> None:
        self._session = Session(path)

    @classmethod
    def converted(cls, source: Path, cache: Cache) -> "Silero":
        """Three times as fast. A release that the converter does not know runs as it is."""

        def build(target: Path) -> None:
            from voxken.audio import decode, samples
            from voxken.engines.vad.convert import convert

            speech = decode.load(samples.SHORT_SENTENCE, None, 30)
            expected = cls(source).probabilities(speech)
            path = target / "silero.onnx"
            with suppress(Exception):
                convert(source, path)
                if np.allclose(cls(path).probabilities(speech), expected, atol=1e-3):
                    return
            shutil.copyfile(source, path)

        name = f"silero-{cache.digest(source)[:16]}-{_CONVERTER_VERSION}"
        return cls(cache.built(name, build) / "silero.onnx")

    def stream(self) -> "SileroStream":
        return SileroStream(self._session)

    def probabilities(self, audio: Audio) -> Floats:
        stream, padding = self.stream(), np.zeros(-len(audio.samples) % _WINDOW, np.float32)
        last = len(audio.samples) - len(audio.samples) % _BLOCK
        ahead = [stream.push(audio.samples[:last])] if last else []
        return np.concatenate([*ahead, stream.push(np.append(audio.samples[last:], padding))])


class SileroStream:
    """The state of one stream. Any number of them share the model."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.reset()

    def reset(self) -> None:
        self._state = np.zeros((2, 1, 128), np.float32)
        self._pending = np.zeros(_CONTEXT, np.float32)

    def push(self, samples: Floats) -> Floats:
        """The chance of speech in each window that `samples` completes."""
        if len(samples) > _BLOCK:
            starts = range(0, len(samples), _BLOCK)
            return np.concatenate([self.push(samples[start : start + _BLOCK]) for start in starts])
        held = np.concatenate([self._pending, samples])
        complete = (len(held) - _CONTEXT) // _WINDOW
        self._pending = held[complete * _WINDOW :].copy()
        if not complete:
            return np.zeros(0, np.float32)
        # The model was trained with the end of the last window in front of each new one.
        windows = sliding_window_view(held, _CONTEXT + _WINDOW)[::_WINDOW]
        if "h" in self._session.inputs:
            return self._run_sequence(windows)
        return np.array([self._run_window(window) for window in windows], np.float32)

    def _run_sequence(self, windows: Floats) -> Floats:
        feeds = {"input": windows, "h": self._state[:1], "c": self._state[1:]}
        probabilities, *state = self._session.run(feeds, CancelToken())
        self._state = np.concatenate(state)
        return probabilities

    def _run_window(self, window: Floats) -> float:
        probability, self._state = self._session.run(
            {"input": window[None], "state": self._state, "sr": _RATE}, CancelToken()
        )
        return float(probability.item())
