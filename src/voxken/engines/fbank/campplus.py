"""CAM++, cut in two at its pooling, so that one run also shows where the voice changes.

The body gives a vector every 20 ms. Their mean and deviation over any stretch go through the
small head to an embedding of that stretch, so trying every cut costs almost nothing.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.core.engines import Voiceprint
from voxken.engines.fbank.features import BINS
from voxken.models.session import Provider, Session, on_cpu, simplify

# The start of CAM++'s embedding of `probe`. Exports of one network differ in their bytes, so its
# thresholds go to whichever file behaves like it, whatever that file is called.
_ANSWER = np.array([-0.119, 0.038, 0.032, -0.019, -0.055, 0.059, 0.006, -0.029], np.float32)

_STEP = 0.02
_SHORTEST_SIDE, _CUT_EVERY = 35, 10  # steps
_ALIKE = 0.42  # a cosine that 97 in 100 single voices exceed at their worst cut


def probe() -> Floats:
    frames, bins = np.ogrid[:200, :BINS]
    return np.asarray(3 * np.sin(frames / 7) * np.cos(bins / 3 + frames / 20), np.float32)


def is_campplus(embedding_of_probe: Floats) -> bool:
    start = embedding_of_probe[: len(_ANSWER)]
    return start.shape == _ANSWER.shape and np.allclose(start, _ANSWER, atol=0.01)


class SplitCampplus:
    def __init__(self, folder: Path, provider: Provider = on_cpu) -> None:
        self._body = Session(folder / "body.onnx", 1, provider)
        self._head = Session(folder / "head.onnx")
        self.inputs, self.metadata = self._body.inputs, self._body.metadata

    def voiceprint(self, features: Floats, cancel: CancelToken) -> Voiceprint:
        frames = self._body.run({next(iter(self.inputs)): features[None]}, cancel)[0][0].T
        count = len(frames)
        cuts = np.arange(_SHORTEST_SIDE, count - _SHORTEST_SIDE + 1, _CUT_EVERY)
        # Sums and sums of squares: up to each cut and the end, then from each cut on.
        powers = np.concatenate([frames, np.square(frames)], axis=1)
        before = np.add.reduceat(powers, [0, *cuts], dtype=np.float64).cumsum(axis=0)
        sums = np.concatenate([before, before[-1] - before[:-1]])
        sizes = np.concatenate([cuts, [count], count - cuts])[:, None]
        mean, mean_square = np.split(sums / sizes, 2, axis=1)
        deviation = np.sqrt(np.maximum(mean_square - mean**2, 0) * sizes / (sizes - 1))
        statistics = np.concatenate([mean, deviation], axis=1).astype(np.float32)
        pooled = self._head.run({next(iter(self._head.inputs)): statistics}, cancel)[0]
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        left, whole, right = np.split(pooled, [len(cuts), len(cuts) + 1])
        # Short stretches of one voice are less alike than long ones; this levels them to 1 s.
        shorter = np.minimum(np.minimum(cuts, count - cuts) * _STEP, 2)
        alike = (left * right).sum(axis=1) - 0.1 * np.log(shorter)
        has_change = alike.min(initial=1) < _ALIKE
        return Voiceprint(whole[0], float(cuts[alike.argmin()]) * _STEP if has_change else None)


def split(source: Path, target: Path) -> None:
    """Leaves `target` empty unless `source` is CAM++ and its two halves give the same answer."""
    with suppress(Exception):  # any other network runs whole
        _cut_at_pooling(source, target)
        if is_campplus(SplitCampplus(target).voiceprint(probe(), CancelToken()).embedding):
            return
    for path in target.iterdir():
        path.unlink()


def _cut_at_pooling(source: Path, target: Path) -> None:
    import onnx

    model = onnx.load(source)
    graph = model.graph
    statistics = [node for node in graph.node if node.op_type == "Concat"][-1]
    frames = next(node for node in graph.node if statistics.input[0] in node.output).input[0]
    for name, shape in ((frames, "NCT"), (statistics.output[0], "NS")):
        graph.value_info.append(
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, list(shape))
        )
    extract = onnx.utils.Extractor(model).extract_model
    onnx.save(extract([graph.input[0].name], [frames]), exported := target / "exported.onnx")
    simplify(exported, target / "body.onnx")  # or every start would
    exported.unlink()
    onnx.save(extract([statistics.output[0]], [graph.output[0].name]), target / "head.onnx")
