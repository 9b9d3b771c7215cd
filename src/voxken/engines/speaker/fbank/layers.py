"""Layers on [1, time, ..., channel] tensors, written in float32 or in int8.

In int8, tensors stay bytes from one layer to the next. So each layer is run on example input as
it is written: that gives the range of its output, and shows how best to round its weights.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto

from voxken.core.audio import Floats
from voxken.engines.speaker.fbank.rounding import rounded
from voxken.runtime.graph import CONTRIB, Graph
from voxken.runtime.quantise import float_linear

_TOP = 255
_HEADROOM = 1.15  # over the examples' range
_BELOW, _ABOVE = 4, 9  # deviations from a channel's mean; a ReLU makes the low side matter less
_MEAN_LEVEL = round(_TOP * _BELOW / (_BELOW + _ABOVE))
_ONE, _ZERO = np.ones((), np.float32), np.zeros((), np.uint8)


@dataclass(frozen=True, slots=True)
class Scale:
    """In each channel, the graph's number `n` stands for `(n - zero) * step`."""

    step: Floats
    zero: Floats

    @classmethod
    def covering(cls, examples: Floats) -> "Scale":
        """The same in every channel."""
        low, high = _HEADROOM * min(examples.min(), 0), _HEADROOM * examples.max()
        step = np.full(examples.shape[-1], (high - low) / _TOP, np.float32)
        return cls(step, np.rint(-low / step))

    @classmethod
    def around(cls, mean: Floats, deviation: Floats, *, signed: bool = True) -> "Scale":
        """From the statistics of the training set."""
        zero = _MEAN_LEVEL * signed
        above = (mean + _ABOVE * deviation) / (_TOP - zero)
        step = np.maximum(above, (_BELOW * deviation - mean) / _MEAN_LEVEL)
        return cls(step, np.full_like(step, zero))

    @property
    def operands(self) -> tuple[Any, Any]:
        """For an operator that takes one scale for all channels."""
        return np.array(self.step[0]), np.array(self.zero[0], np.uint8)


@dataclass(frozen=True, slots=True)
class Tensor:
    name: str
    examples: Floats  # its exact values, for each example input
    scale: Scale

    @classmethod
    def plain(cls, name: str, examples: Floats) -> "Tensor":
        ones = np.ones(examples.shape[-1], np.float32)
        return cls(name, examples, Scale(ones, 0 * ones))


@dataclass(frozen=True, slots=True)
class Convolution:
    weight: Floats  # [out, time, ..., in]
    bias: Floats
    relu: bool = False
    stride: int = 1  # along the last axis before the channels
    dilation: int = 1

    @property
    def attributes(self) -> dict[str, list[int]]:
        pads = [size // 2 * self.dilation for size in self.weight.shape[1:-1]]
        strides = [*[1] * (len(pads) - 1), self.stride]
        return {"pads": pads * 2, "strides": strides, "dilations": [self.dilation] * len(pads)}

    def patches(self, x: Floats) -> Floats:
        """What each output position reads, ordered as the weights are."""
        pads = self.attributes["pads"][: x.ndim - 2]
        x = np.pad(x, [(0, 0), *zip(pads, pads, strict=True), (0, 0)])
        for axis, pad in enumerate(pads, 1):
            x = sliding_window_view(x, 2 * pad + 1, axis)[..., :: self.dilation]
        x = np.moveaxis(x, len(pads) + 1, -1)[(*[slice(None)] * len(pads), np.s_[:: self.stride])]
        return x.reshape(*x.shape[: len(pads) + 1], -1)

    def applied(self, patches: Floats) -> Floats:
        y = np.tensordot(patches, self.weight.reshape(len(self.bias), -1), (-1, 1)) + self.bias
        return np.asarray(np.maximum(y, 0) if self.relu else y)


class FloatLayers:
    """Where a method takes a `scale`, int8 uses it for the output."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._op = graph, graph.op

    def packed(self, x: Tensor) -> Tensor:
        """From float32 to this precision."""
        return x

    def unpacked(self, x: Tensor) -> Tensor:
        """The same numbers in float32, with the same scale."""
        return x

    def convolved(self, x: Tensor, layer: Convolution, scale: Scale | None = None) -> Tensor:
        """Padding is the number zero, so a padded layer needs input whose zero is that."""
        op, last = self._op, x.examples.ndim - 1
        weight = layer.weight * x.scale.step
        bias = layer.bias - (weight @ x.scale.zero).reshape(len(weight), -1).sum(axis=1)
        if weight.shape[1:-1] == (1,):
            y = float_linear(self._graph, x.name, weight[:, 0], bias)
        else:
            y = op("Transpose", x.name, perm=[0, last, *range(1, last)])
            y = op("Conv", y, np.moveaxis(weight, -1, 1), bias, **layer.attributes)
            y = op("Transpose", y, perm=[0, *range(2, last + 1), 1])
        examples = layer.applied(layer.patches(x.examples))
        return Tensor.plain(op("Relu", y) if layer.relu else y, examples)

    def added(self, a: Tensor, b: Tensor) -> Tensor:
        """With a ReLU."""
        total = self._op("Relu", self._op("Add", a.name, b.name))
        return Tensor.plain(total, np.maximum(a.examples + b.examples, 0))

    def rectified(self, x: Tensor, gain: Floats, shift: Floats) -> Tensor:
        """relu(ax + b) = a (max(x, t) - t), with t = -b/a; the next layer applies the rest."""
        name = self._op("Mul", x.name, np.sign(gain)) if (gain < 0).any() else x.name
        scale = Scale(np.abs(gain), np.asarray(-shift / np.abs(gain), np.float32))
        examples = np.maximum(x.examples * gain + shift, 0)
        return Tensor(self._op("Max", name, scale.zero), examples, scale)

    def masked(self, x: Tensor, mask: Tensor, rows: str, scale: Scale) -> Tensor:
        """`rows` picks a row of the float32 mask for each time."""
        product = self._op("Mul", x.name, self._op("Gather", mask.name, rows))
        return Tensor.plain(product, x.examples * mask.examples)

    def joined(self, a: Tensor, b: Tensor) -> Tensor:
        scale = Scale(np.append(a.scale.step, b.scale.step), np.append(a.scale.zero, b.scale.zero))
        examples = np.concatenate([a.examples, b.examples], axis=-1)
        return Tensor(self._op("Concat", a.name, b.name, axis=-1), examples, scale)


class Int8Layers(FloatLayers):
    def packed(self, x: Tensor) -> Tensor:
        scale = Scale.covering(x.examples)
        return Tensor(self._op("QuantizeLinear", x.name, *scale.operands), x.examples, scale)

    def unpacked(self, x: Tensor) -> Tensor:
        return replace(x, name=self._op("Cast", x.name, to=TensorProto.FLOAT))

    def convolved(self, x: Tensor, layer: Convolution, scale: Scale | None = None) -> Tensor:
        """A ReLU is the clipping at byte 0."""
        examples = layer.applied(patches := layer.patches(x.examples))
        scale = scale or Scale.covering(examples)
        inputs = patches.reshape(-1, patches.shape[-1])
        step, zero = (np.resize(each, inputs.shape[1]) for each in (x.scale.step, x.scale.zero))
        inputs, weight = inputs / step, layer.weight.reshape(len(layer.bias), -1) * step
        levels, unit = rounded(weight, inputs)
        # The bias undoes the mean of the rounding, which would shift every frame the same way.
        mean = inputs.mean(axis=0, dtype=np.float64)
        bias = (layer.bias + weight @ mean + scale.zero * scale.step) / unit - levels @ (
            mean + zero
        )
        kernel = np.moveaxis(levels.reshape(layer.weight.shape), -1, 1).astype(np.int8)
        name = self._op(
            "QLinearConv",
            *(x.name, _ONE, _ZERO, kernel, unit / scale.step, np.zeros((), np.int8), _ONE, _ZERO),
            np.rint(bias).astype(np.int32),
            domain=CONTRIB,
            channels_last=1,
            **layer.attributes,
        )
        return Tensor(name, examples, scale)

    def added(self, a: Tensor, b: Tensor) -> Tensor:
        scale = Scale.covering(examples := np.maximum(a.examples + b.examples, 0))
        operands = a.name, *a.scale.operands, b.name, *b.scale.operands, *scale.operands
        return Tensor(self._op("QLinearAdd", *operands), examples, scale)

    def rectified(self, x: Tensor, gain: Floats, shift: Floats) -> Tensor:
        """A channel with a negative gain is held at its mean. CAM++ has 5 in 33,000."""
        examples = np.maximum(x.examples * gain + shift, 0)
        mean, step = examples.mean(axis=(0, 1)), x.scale.step * np.abs(gain)
        floor = np.where(gain < 0, _TOP, np.rint(x.scale.zero - shift / step).clip(0, _TOP))
        # The floor is rounded, so the zero is set to give the right mean.
        levels = np.maximum(x.examples / x.scale.step + x.scale.zero, floor)
        scale = Scale(step, levels.mean(axis=(0, 1)) - mean / step)
        name = self._op("Max", x.name, floor.astype(np.uint8))
        return Tensor(name, np.where(gain < 0, mean, examples), scale)

    def masked(self, x: Tensor, mask: Tensor, rows: str, scale: Scale) -> Tensor:
        op = self._op
        gains = op("Gather", op("Mul", mask.name, 1 / scale.step), rows)
        product = op("Mul", op("DequantizeLinear", x.name, *x.scale.operands), gains)
        name = op("QuantizeLinear", product, _ONE, scale.operands[1])
        return Tensor(name, x.examples * mask.examples, scale)
