"""CAM++ written again from its weights, on [1, time, ..., channel] tensors.

In int8, only the first and last layers and the masks stay in float32.
"""

from collections import defaultdict, deque
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from voxken.audio import decode, samples
from voxken.core.audio import Floats
from voxken.engines.speaker.fbank.features import BINS, Filterbank
from voxken.engines.speaker.fbank.layers import Convolution, FloatLayers, Int8Layers, Scale, Tensor
from voxken.runtime.exported import simplified, weights_of
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import float_linear

_BLOCKS = ((12, 1), (24, 2), (16, 2))  # layers, and their dilation
_GROWTH = 32  # channels that each layer adds
_EPSILON = 1e-5
_SPEEDS = (0.85, 1.3, 1, 1.15) * 2  # of the examples, for more kinds of voice than the samples have
_EXAMPLE = 32_240  # samples: one segment of the masks


def convert(source: Path, target: Path, *, int8: bool) -> None:
    network = _Network(simplified(onnx.load(source)).graph, int8)
    network.body(_examples()).save(target / "body.onnx")
    network.head().save(target / "head.onnx")


def _examples() -> Floats:
    """Features of the bundled samples, half of them with noise."""
    paths = [samples.turn(voice) for voice in (*samples.ENROLLED, samples.STRANGER)]
    paths += [samples.enrolment(voice)[0] for voice in samples.ENROLLED]
    speeches = [decode.load(path, None, 30).samples for path in paths]
    random, filterbank, features = np.random.default_rng(0), Filterbank("x", {}), []
    for n, speed in enumerate(_SPEEDS):
        speech, times = speeches[n % len(speeches)], np.arange(_EXAMPLE) * speed + 2000 * n
        played = np.interp(times, np.arange(len(speech)), speech, period=len(speech))
        noise = n % 2 * 0.03 * played.std() * random.standard_normal(_EXAMPLE)
        features.append(filterbank((played + noise).astype(np.float32)))
    return np.asarray(features - np.mean(features, axis=1, keepdims=True))


class _Network:
    def __init__(self, source: onnx.GraphProto, int8: bool) -> None:
        self._graph = Graph()
        self._op, self._float = self._graph.op, FloatLayers(self._graph)
        self._layers = Int8Layers(self._graph) if int8 else self._float
        self._norms = deque(weights_of(source, "BatchNormalization"))
        # Parallel branches may be stored in either order, but never have the same shape.
        self._convolutions: dict[tuple[int, ...], deque[Convolution]] = defaultdict(deque)
        for weight, *bias in weights_of(source, "Conv"):
            # The export's axes are [out, in, frequency, time].
            layer = Convolution(
                np.moveaxis(weight.T, -1, 0), *bias or [np.zeros(len(weight), "f4")]
            )
            self._convolutions[len(weight), *weight.shape[2:]].append(layer)

    def body(self, examples: Floats) -> Graph:
        """Features -> a vector every 20 ms. `shares` and `segments` are made in campplus.py."""
        graph, layers = self._graph, self._layers
        features = self._op("Unsqueeze", graph.input("features", ["frames", BINS]), [0, 3])
        x = self._front(Tensor.plain(features, examples[..., None]))
        shares = graph.input("shares", ["segment", "time"])
        segments = graph.input("segments", ["time"], np.int64)
        entry = self._next(128, 5, relu=True, stride=2)
        # The export flattens the front's output by channel, and this graph by frequency.
        weight = entry.weight.reshape(128, 5, 32, -1).swapaxes(2, 3).reshape(entry.weight.shape)
        entry = replace(entry, weight=weight)
        for count, dilation in _BLOCKS:
            *_, mean, variance = self._norms[count]  # the one norm that sees all of the block
            usual = np.stack([mean, np.sqrt(variance + _EPSILON)])
            first, *added = np.split(usual, range(len(entry.bias), len(mean), _GROWTH), axis=1)
            x = layers.convolved(x, entry, Scale.around(*first, signed=not entry.relu))
            for own in added:
                hidden = layers.convolved(self._normed(x), self._next(128, 1, relu=True))
                fresh = layers.convolved(hidden, self._next(_GROWTH, 3, dilation=dilation))
                mask = self._mask(layers.unpacked(hidden), shares)
                x = layers.joined(x, layers.masked(fresh, mask, segments, Scale.around(*own)))
            x, entry = self._normed(x), self._next(len(mean) // 2, 1)
        x = replace(x, name=self._op("Squeeze", x.name, [0]))
        # In int8, this one layer would add a fifth to the embedding's error.
        graph.output(self._float.convolved(layers.unpacked(x), replace(entry, relu=True)).name)
        return graph

    def head(self) -> Graph:
        """Means and deviations -> embeddings."""
        graph, layer, (gain, shift) = Graph(), self._next(192, 1), self._next_norm()
        x = graph.input("statistics", ["stretch", layer.weight.shape[-1]])
        weight = layer.weight[:, 0] * gain[:, None]
        graph.output(float_linear(graph, x, weight, layer.bias * gain + shift))
        return graph

    def _next(self, *kind: int, **options: Any) -> Convolution:
        return replace(self._convolutions[kind].popleft(), **options)

    def _next_norm(self) -> tuple[Floats, Floats]:
        gamma, beta, mean, variance = self._norms.popleft()
        gain = gamma / np.sqrt(variance + _EPSILON)
        return gain, beta - gain * mean

    def _normed(self, x: Tensor) -> Tensor:
        return self._layers.rectified(x, *self._next_norm())

    def _front(self, features: Tensor) -> Tensor:
        layers = self._layers

        def convolved(x: Tensor, size: int, stride: int = 1, *, relu: bool = False) -> Tensor:
            return layers.convolved(x, self._next(32, size, size, stride=stride, relu=relu))

        x = layers.packed(self._float.convolved(features, self._next(32, 3, 3, relu=True)))
        for stride in (2, 1, 2, 1):
            shortcut = convolved(x, 1, stride) if stride > 1 else x
            x = layers.added(convolved(convolved(x, 3, stride, relu=True), 3), shortcut)
        x = convolved(x, 3, 2, relu=True)
        examples = x.examples.reshape(*x.examples.shape[:2], 4 * BINS)
        scale = Scale(np.resize(x.scale.step, 4 * BINS), np.resize(x.scale.zero, 4 * BINS))
        return Tensor(self._op("Reshape", x.name, [1, -1, 4 * BINS]), examples, scale)

    def _mask(self, hidden: Tensor, shares: str) -> Tensor:
        """A row for each segment."""
        context = self._op("MatMul", shares, self._op("Squeeze", hidden.name, [0]))
        x = Tensor(context, 2 * hidden.examples.mean(axis=1, keepdims=True), hidden.scale)
        for layer in (self._next(64, 1, relu=True), self._next(_GROWTH, 1)):
            x = self._float.convolved(x, layer)
        return Tensor.plain(self._op("Sigmoid", x.name), (1 + np.tanh(x.examples / 2)) / 2)
