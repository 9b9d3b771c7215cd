"""CAM++, cut in two at its pooling, so that one run also shows where the voice changes.

The body gives a vector every 20 ms. Their mean and deviation over any stretch go through the
small head to an embedding of that stretch, so trying every cut costs almost nothing.
"""

from pathlib import Path

import numpy as np

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.core.engines import Cuts, Voiceprint
from voxken.engines.speaker.fbank.features import BINS, Network
from voxken.runtime.session import Provider, Session, on_cpu

# The start of CAM++'s embedding of `_probe`. Exports of one network differ in their bytes, so its
# thresholds go to whichever file behaves like it, whatever that file is called.
_ANSWER = np.array([-0.119, 0.038, 0.032, -0.019, -0.055, 0.059, 0.006, -0.029], np.float32)

_STEP = 0.02
_SEGMENT, _SHORTEST_SIDE, _CUT_EVERY = 100, 35, 10  # steps
_ALIKE = 0.42  # a cosine that 97 in 100 single voices exceed at their worst cut


def _probe() -> Floats:
    frames, bins = np.ogrid[:200, :BINS]
    return np.asarray(3 * np.sin(frames / 7) * np.cos(bins / 3 + frames / 20), np.float32)


def is_campplus(network: Network) -> bool:
    start = network.voiceprint(_probe(), CancelToken()).embedding[: len(_ANSWER)]
    return start.shape == _ANSWER.shape and np.allclose(start, _ANSWER, atol=0.01)


class SplitCampplus:
    def __init__(self, folder: Path, provider: Provider = on_cpu) -> None:
        self._body = Session(folder / "body.onnx", 1, provider)
        self._head = Session(folder / "head.onnx")

    def voiceprint(self, features: Floats, cancel: CancelToken) -> Voiceprint:
        count = (len(features) + 1) // 2
        # Each layer is masked by the mean over the whole input plus that over its own segment.
        segments = np.arange(count) // _SEGMENT
        members = segments == np.arange(segments[-1] + 1)[:, None]
        shares = (members / members.sum(axis=1, keepdims=True) + 1 / count).astype(np.float32)
        feeds = {"features": features, "shares": shares, "segments": segments}
        (frames,) = self._body.run(feeds, cancel)
        cuts = np.arange(_SHORTEST_SIDE, count - _SHORTEST_SIDE + 1, _CUT_EVERY)
        # Sums and sums of squares: up to each cut and the end, then from each cut on.
        pieces = np.split(frames, cuts)
        powers = [(piece.sum(axis=0), np.einsum("tc,tc->c", piece, piece)) for piece in pieces]
        before = np.cumsum(powers, axis=0)
        sums = np.concatenate([before, before[-1] - before[:-1]])
        sizes = np.concatenate([cuts, [count], count - cuts], dtype=np.float32)[:, None]
        mean, mean_square = sums[:, 0] / sizes, sums[:, 1] / sizes
        deviation = np.sqrt(np.maximum(mean_square - mean**2, 0) * sizes / (sizes - 1))
        statistics = np.concatenate([mean, deviation], axis=1)
        pooled = self._head.run({"statistics": statistics}, cancel)[0]
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        left, whole, right = np.split(pooled, [len(cuts), len(cuts) + 1])
        # Short stretches of one voice are less alike than long ones; this levels them to 1 s.
        shorter = np.minimum(np.minimum(cuts, count - cuts) * _STEP, 2)
        alike = (left * right).sum(axis=1) - 0.1 * np.log(shorter)
        change = float(cuts[alike.argmin()]) * _STEP if alike.min(initial=1) < _ALIKE else None
        return Voiceprint(whole[0], change, Cuts((cuts * _STEP).astype(np.float32), left, right))
