"""Kokoro's layers on [time, channel] tensors, with its convolutions as int8 products."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

from voxken.core.audio import Floats
from voxken.runtime.graph import Graph, Operand
from voxken.runtime.quantise import int8_columns

DECODER = "/decoder/decoder/"


class Tiles(NamedTuple):
    values: str
    mean: str
    mean_square: str


class Weights:
    """The decoder's weights, by the names that the hub's export gives its nodes."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._tensors = {tensor.name: tensor for tensor in model.graph.initializer}
        self._nodes = {node.name: node for node in model.graph.node}

    def __getitem__(self, name: str) -> Floats:
        return numpy_helper.to_array(self._tensors[f"decoder.decoder.{name.replace('/', '.')}"])

    def of(self, node: str) -> list[Floats]:
        inputs = self._nodes[DECODER + node].input[1:]
        return [numpy_helper.to_array(self._tensors[name]) for name in inputs]


def scalar(value: float) -> Floats:
    return np.array(value, np.float32)


class Layers:
    def __init__(self, weights: Weights) -> None:
        self.weights, self.graph = weights, Graph()
        self.op = self.graph.op

    def take_style(self) -> None:
        self._style = self.graph.input("style", [1, 128])

    def styling(self, moments: Sequence[str], name: str, gain: Floats) -> Callable[[str], str]:
        """Adaptive instance normalisation, times `gain`, as one pass over its argument.

        `moments` are each channel's mean, and the mean of its square.
        """
        op = self.op
        weight, bias = self.weights.of(f"{name}/fc/Gemm")
        gains = np.resize(gain, len(bias))
        bias = bias + np.repeat(np.array([1, 0], np.float32), len(bias) // 2)
        both = op("Reshape", op("Gemm", self._style, weight.T * gains, bias * gains), [-1])
        gamma, beta = self.graph.ops(2, "Split", both, num_outputs=2)
        mean, power = (op("Reshape", each, [-1]) for each in moments)
        variance = op("Relu", op("Sub", power, op("Mul", mean, mean)))
        return lambda x: op("BatchNormalization", x, gamma, beta, mean, variance)

    def convolved(self, x: str, weight: Floats, bias: Floats | None = None) -> str:
        """`weight` is [out, in, tap]. An even number of taps gives one more row."""
        taps = weight.shape[2]
        places = self.places(self.op("Add", self.op("Shape", x, end=1), [1 - taps % 2]), taps)
        return self.product(x, [taps // 2, 0, taps // 2, 0], places, weight, bias)

    def places(self, rows: str, taps: int, dilation: int = 1, stride: int = 1) -> str:
        """The rows of the padded input that each row of a convolution's output reads."""
        op = self.op
        firsts = op(
            "Range", np.array(0), op("Squeeze", op("Mul", rows, [stride])), np.array(stride)
        )
        return op("Add", op("Unsqueeze", firsts, [1]), np.arange(taps) * dilation)

    def product(
        self, x: str, pads: Operand, places: str, weight: Floats, bias: Floats | None
    ) -> str:
        levels, step, zero = self.graph.ops(3, "DynamicQuantizeLinear", x)
        levels = self.op("Flatten", self.op("Gather", self.op("Pad", levels, pads, zero), places))
        columns, scales = int8_columns(weight.transpose(0, 2, 1).reshape(len(weight), -1))
        return self.op(
            "MatMulIntegerToFloat",
            *(levels, columns, step, scales, zero, np.zeros((), np.int8)),
            "" if bias is None else bias,
        )

    def convolution(self, x: str, name: str) -> str:
        weight, bias = self.weights.of(f"{name}/Conv")
        return self.convolved(x, weight, bias)

    def exactly(self, kind: str, x: str, name: str, **attributes: object) -> str:
        """A convolution that is too small to be worth quantising."""
        x = self.op("Unsqueeze", self.op("Transpose", x), [0])
        x = self.op(kind, x, *self.weights.of(f"{name}/{kind}"), **attributes)
        return self.op("Transpose", self.op("Squeeze", x, [0]))

    def upsampled(self, x: str, name: str) -> str:
        """A transposed convolution with twice as many taps as its stride."""
        weight, bias = self.weights.of(f"{name}/ConvTranspose")
        inputs, outputs, taps = weight.shape
        stride = taps // 2
        phases = weight.reshape(inputs, outputs, 2, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
        x = self.convolved(x, phases.reshape(-1, inputs, 2), np.tile(bias, stride))
        return self.op("Slice", self.op("Reshape", x, [-1, outputs]), [stride // 2], [-stride // 2])


class TiledLayers(Layers):
    """On [tile, row, channel] tensors. A tile stays in the cache, and has its own int8 range."""

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self._shares = self.graph.input("shares", ["tiles", 1, "rows"])  # in a mean over time
        self.length = self.graph.input("length", [1], np.int64)  # in rows; the rest is filling
        self._tiles = self.op("Shape", self._shares, end=1)
        self._rows = self.op("Shape", self._shares, start=2)

    def tiled(self, x: str) -> str:
        op = self.op
        filling = op("Sub", op("Mul", self._tiles, self._rows), self.length)
        x = op("Pad", x, op("Concat", [0, 0], filling, [0], axis=0))
        return op("Reshape", x, op("Concat", self._tiles, self._rows, [-1], axis=0))

    def mapped(self, body: Callable[..., str], *tensors: str) -> Tiles:
        """`body` for each tile, with its result's moments taken while that is in the cache."""
        op = self.op

        def one(shares: str, *tiles: str) -> list[str]:
            y = body(*tiles)
            return [y, op("MatMul", shares, y), op("MatMul", shares, op("Mul", y, y))]

        values, *parts = self.graph.scanned(one, self._shares, *tensors)
        return Tiles(values, *(op("ReduceSum", each, [0], keepdims=0) for each in parts))

    def convolved_in_tiles(
        self, x: str, activate: Callable[[str], str], weight: Floats, bias: Floats, dilation: int,
        *residual: str,
    ) -> Tiles:  # fmt: skip
        op, taps = self.op, weight.shape[2]
        reach, flat = taps // 2 * dilation, op("Flatten", x, axis=2)
        places = self.places(self._rows, taps, dilation)
        starts = op("Sub", op("Mul", self.places(self._tiles, 1), self._rows), [reach])
        ends = op("Add", starts, op("Add", self._rows, [2 * reach]))
        # What a tile would read beyond the phrase's ends is padding.
        firsts, lasts = op("Max", starts, [0]), op("Min", ends, self.length)
        none = op("Mul", starts, [0])
        pads = op("Concat", op("Sub", firsts, starts), none, op("Sub", ends, lasts), none, axis=1)

        def one(first: str, last: str, pad: str, *added: str) -> str:
            y = self.product(activate(op("Slice", flat, first, last)), pad, places, weight, bias)
            return op("Add", y, *added) if added else y

        return self.mapped(one, firsts, lasts, pads, *residual)
