"""CAM++ written again on [time, channel] tensors, with its 52 dense layers in int8.

The layers before and between the dense blocks stay in float32: in int8 they would save a third
of what is left, and turn the embedding ten times as far.
"""

import math
from collections import defaultdict, deque
from pathlib import Path

import numpy as np
import onnx

from voxken.core.audio import Floats
from voxken.engines.speaker.fbank.features import BINS
from voxken.runtime.exported import simplified, weights_of
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import (
    Linear,
    convolution,
    float_linear,
    int8_columns,
    int8_linear,
    save_int8_probe,
)

_BLOCKS = ((12, 1), (24, 2), (16, 2))  # layers, and their dilation
_GROWTH = 32  # channels that each layer adds
_EPSILON = 1e-5


def convert(source: Path, target: Path, *, int8: bool) -> None:
    layers = _Layers(simplified(onnx.load(source)).graph, int8_linear if int8 else float_linear)
    layers.body().save(target / "body.onnx")
    layers.head().save(target / "head.onnx")
    save_int8_probe(target)


class _Layers:
    def __init__(self, source: onnx.GraphProto, linear: Linear) -> None:
        self._linear, self._graph = linear, Graph()
        self._op = self._graph.op
        self._norms = deque(weights_of(source, "BatchNormalization"))
        # Parallel branches may be stored in either order, but never have the same shape.
        self._convolutions: dict[tuple[int, ...], deque[list[Floats]]] = defaultdict(deque)
        for weight, *bias in weights_of(source, "Conv"):
            kind = (len(weight), *weight.shape[2:])
            self._convolutions[kind].append([weight, *(bias or [np.zeros(len(weight), "f4")])])

    def body(self) -> Graph:
        """Features -> a vector every 20 ms. `shares` and `segments` are made in campplus.py."""
        graph, op = self._graph, self._op
        x = self._front(graph.input("features", ["frames", BINS]))
        shares = graph.input("shares", ["segment", "time"])
        segments = graph.input("segments", ["time"], np.int64)
        x = op("Relu", convolution(graph, x, *self._next(128, 5), float_linear, stride=2))
        for count, dilation in _BLOCKS:
            # Every channel is kept in its usual deviations, so that all can share an int8 scale.
            units = np.sqrt(self._norms[count][3] + _EPSILON)
            first = len(units) - count * _GROWTH
            x = op("Mul", x, 1 / units[:first])
            for width in range(first, len(units), _GROWTH):
                hidden = op("Relu", self._normed(x, units[:width], 128, self._linear))
                weight = self._next(_GROWTH, 3)[0] / units[width : width + _GROWTH, None, None]
                fresh = convolution(graph, hidden, weight, None, self._linear, dilation=dilation)
                mask = op("Gather", self._mask(op("MatMul", shares, hidden)), segments)
                x = op("Concat", x, op("Mul", fresh, mask), axis=1)
            x = self._normed(x, units, len(units) // 2, float_linear)
        graph.output(op("Relu", x))
        return graph

    def head(self) -> Graph:
        """Means and deviations -> embeddings."""
        graph, (weight, bias) = Graph(), self._next(192, 1)
        gamma, beta, mean, variance = self._norms.popleft()
        gain = gamma / np.sqrt(variance + _EPSILON)
        x = graph.input("statistics", ["stretch", weight.shape[1]])
        weight = weight[:, :, 0] * gain[:, None]
        graph.output(float_linear(graph, x, weight, (bias - mean) * gain + beta))
        return graph

    def _next(self, *kind: int) -> tuple[Floats, Floats]:
        weight, bias = self._convolutions[kind].popleft()
        return weight, bias

    def _front(self, features: str) -> str:
        op = self._op

        def convolved(x: str, size: int, stride: int = 1) -> str:
            weights = self._next(32, size, size)
            return op("Conv", x, *weights, pads=[size // 2] * 4, strides=[stride, 1])

        x = op("Relu", convolved(op("Unsqueeze", op("Transpose", features), [0, 1]), 3))
        for stride in (2, 1, 2, 1):
            shortcut = convolved(x, 1, stride) if stride > 1 else x
            x = op("Relu", op("Add", convolved(op("Relu", convolved(x, 3, stride)), 3), shortcut))
        return op("Transpose", op("Reshape", op("Relu", convolved(x, 3, 2)), [4 * BINS, -1]))

    def _mask(self, context: str) -> str:
        for outputs, activation in ((64, "Relu"), (_GROWTH, "Sigmoid")):
            weight, bias = self._next(outputs, 1)
            context = self._op(activation, float_linear(self._graph, context, weight[..., 0], bias))
        return context

    def _normed(self, x: str, units: Floats, outputs: int, linear: Linear) -> str:
        """Batch norm and ReLU in one pass, then a product: relu(ax + b) = a max(x, -b/a) + b."""
        gamma, beta, mean, variance = self._norms.popleft()
        gain = gamma / np.sqrt(variance + _EPSILON)
        shift, gain = beta - gain * mean, gain * units
        if (gain < 0).any():
            x, gain = self._op("Mul", x, np.sign(gain)), np.abs(gain)
        weight, bias = self._next(outputs, 1)
        weight, bias = weight[..., 0] * gain, bias + weight[..., 0] @ shift
        if linear is int8_linear:
            # Rounding would shift each output the same way in every frame, which no mean removes.
            levels, scales = int8_columns(weight)
            usual = (_mean_after_relu(beta, np.abs(gamma)) - shift) / gain
            bias = bias + (weight - (levels * scales).T) @ usual
        return linear(self._graph, self._op("Max", x, -shift / gain), weight, bias)


def _mean_after_relu(mean: Floats, deviation: Floats) -> Floats:
    """Of a normal distribution."""
    z = mean / deviation
    positive = np.vectorize(math.erfc)(-z / math.sqrt(2)) / 2
    return np.asarray(mean * positive + deviation * np.exp(-z * z / 2) / np.sqrt(2 * np.pi), "f4")
