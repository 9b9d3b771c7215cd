"""pyannote segmentation: which of up to three voices speaks in each frame of a window."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import SAMPLE_RATE, Audio
from voxken.core.cancel import CancelToken
from voxken.runtime.cache import Cache
from voxken.runtime.session import Session

_CONVERTER_VERSION = 1
_STEP = 270
_FRAME = 991
_VOICES_OF_CLASS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], bool
)


class Segmentation:
    step = _STEP / SAMPLE_RATE

    def __init__(self, path: Path, cache: Cache) -> None:
        def build(target: Path) -> None:
            from voxken.runtime.quantise import save_with_int8_lstms

            save_with_int8_lstms(path, target / "segmentation.onnx")

        folder = cache.built(f"segmentation-{cache.digest(path)[:16]}-{_CONVERTER_VERSION}", build)
        self._session = Session(folder / "segmentation.onnx", int8=True)

    def activity(self, audio: Audio, cancel: CancelToken) -> NDArray[np.bool_]:
        # Padded so that frame n is centred on the nth step, and never shorter than the network.
        frames, edge = len(audio.samples) // _STEP, (_FRAME - _STEP) // 2 + 1
        samples = np.pad(audio.samples, (edge, edge + max(0, 8 - frames) * _STEP))
        feeds = {next(iter(self._session.inputs)): samples[None, None]}
        classes = self._session.run(feeds, cancel)[0][0, :frames].argmax(axis=1)
        return np.asarray(_VOICES_OF_CLASS[classes])
