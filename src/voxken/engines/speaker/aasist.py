"""A countermeasure against synthetic and replayed speech, with AASIST's tensors."""

from pathlib import Path

import numpy as np

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError
from voxken.runtime.session import Session

_SAMPLES = 64_600


class Aasist:
    """[1, 64600] samples in; the last output is [1, 2] logits, for spoof and then genuine."""

    def __init__(self, path: Path) -> None:
        self._path, self._session = path, Session(path)

    def spoof_chance(self, audio: Audio, cancel: CancelToken) -> float:
        # Short audio is repeated, as in training. Long audio is judged by its worst window.
        spare = max(0, len(audio.samples) - _SAMPLES)
        starts = np.linspace(0, spare, 1 + -(-spare // _SAMPLES)).astype(int)
        probabilities = []
        for start in starts:
            window = np.resize(audio.samples[start:], _SAMPLES)
            logits = self._session.run({next(iter(self._session.inputs)): window[None]}, cancel)[-1]
            if logits.shape != (1, 2):
                raise ModelError(f"{self._path} gives {logits.shape}, not AASIST's (1, 2) logits")
            probabilities.append(np.exp(logits[0, 0] - np.logaddexp(*logits[0])))
        return float(np.max(probabilities))
