"""Kokoro's layers on [time, channel] tensors, with its convolutions as int8 products."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import numpy_helper

from voxken.core.audio import Floats
from voxken.runtime.graph import Graph, Operand
from voxken.runtime.quantise import int8_columns

DECODER = "/decoder/decoder/"

_TILE_VALUES = 384 * 128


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
        self.shares = self.graph.input("shares", [1, "time"])  # of each row in a mean over time

    def styled(self, x: str, name: str, gain: Floats) -> str:
        """Adaptive instance normalisation, times `gain`: one multiply and one add on `x`."""
        op = self.op
        weight, bias = self.weights.of(f"{name}/fc/Gemm")
        gains = np.resize(gain, len(bias))
        bias = bias + np.repeat(np.array([1, 0], np.float32), len(bias) // 2)
        both = op("Gemm", self._style, weight.T * gains, bias * gains)
        gamma, beta = self.graph.ops(2, "Split", both, axis=1, num_outputs=2)
        mean = op("MatMul", self.shares, x)
        variance = op("Sub", op("MatMul", self.shares, op("Mul", x, x)), op("Mul", mean, mean))
        scale = op("Div", gamma, op("Sqrt", op("Add", op("Relu", variance), scalar(1e-5))))
        return op("Add", op("Mul", x, scale), op("Sub", beta, op("Mul", mean, scale)))

    def convolved(self, x: str, weight: Floats, bias: Floats | None = None) -> str:
        """`weight` is [out, in, tap]. An even number of taps gives one more row."""
        op, taps = self.op, weight.shape[2]
        rows = op("Add", op("Shape", x, end=1), [1 - taps % 2])
        first = op("Range", np.array(0), op("Squeeze", rows), np.array(1))
        places = op("Add", op("Unsqueeze", first, [1]), np.arange(taps))
        return self._product(op("Pad", x, [taps // 2, 0, taps // 2, 0]), places, weight, bias)

    def convolved_in_tiles(
        self, x: str, activate: Callable[[str], str], weight: Floats, bias: Floats, dilation: int
    ) -> str:
        """A tile stays in the processor's cache, and has an int8 range of its own.

        `activate` must keep zero at zero, since it sees the padding too.
        """
        op, (outputs, inputs, taps) = self.op, weight.shape
        tile, reach = _TILE_VALUES // inputs, taps // 2 * dilation
        rows = op("Shape", x, end=1)
        padded = op("Pad", x, [reach, 0, reach + tile, 0])
        places = np.arange(tile)[:, None] + np.arange(taps) * dilation

        def one(index: str) -> str:
            start = op("Mul", index, [tile])
            part = op("Slice", padded, start, op("Add", start, [tile + 2 * reach]))
            return self._product(activate(part), places, weight, bias)

        count = op("Squeeze", op("Div", op("Add", rows, [tile - 1]), [tile]))
        return op("Slice", op("Reshape", self.graph.tiled(count, one), [-1, outputs]), [0], rows)

    def _product(self, x: str, places: Operand, weight: Floats, bias: Floats | None) -> str:
        levels, step, zero = self.graph.ops(3, "DynamicQuantizeLinear", x)
        levels = self.op("Flatten", self.op("Gather", levels, places))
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
        """A convolution that is too small, or too near the output, to be worth quantising."""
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
