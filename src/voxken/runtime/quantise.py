"""Linear layers at several precisions. Weights are [out, in], as checkpoints store them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from voxken.core.audio import Floats
from voxken.runtime.graph import CONTRIB, Graph
from voxken.runtime.session import INT8_PROBE

Linear = Callable[[Graph, str, Floats, Floats | None], str]


def float_linear(graph: Graph, x: str, weight: Floats, bias: Floats | None) -> str:
    product = graph.op("MatMul", x, weight.T)
    return product if bias is None else graph.op("Add", product, bias)


def int8_columns(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The weights as [in, out], and a scale for each output."""
    scales = np.maximum(np.abs(weight).max(axis=1) / 127, 1e-12, dtype=np.float32)
    return np.round(weight.T / scales).astype(np.int8), scales


def int8_linear(graph: Graph, x: str, weight: Floats, bias: Floats | None) -> str:
    """One scale per output and one per input tensor: the fastest for hundreds of rows."""
    levels, scales = int8_columns(weight)
    zero = np.zeros((), np.int8)
    return graph.op("DynamicQuantizeMatMul", x, levels, scales, zero, "" if bias is None else bias)


def rowwise_linear(graph: Graph, x: str, weight: Floats, bias: Floats | None) -> str:
    """`int8_linear` on rows scaled to one peak, so that a large row costs the others no precision.

    For a few rows, where the processor has no kernel for `blockwise_linear`.
    """
    peaks = graph.op("ReduceMax", graph.op("Abs", x), [-1])
    peaks = graph.op("Add", peaks, np.array(1e-12, np.float32))  # a row may be all zeros
    product = graph.op("Mul", int8_linear(graph, graph.op("Div", x, peaks), weight, None), peaks)
    return product if bias is None else graph.op("Add", product, bias)


def convolution(
    graph: Graph, x: str, weight: Floats, bias: Floats | None, linear: Linear, *,
    stride: int = 1, dilation: int = 1,
) -> str:  # fmt: skip
    """Over [time, channel], as a product with shifted copies, so that it can have any precision."""
    span = (weight.shape[2] - 1) * dilation
    x = graph.op("Pad", x, [span // 2, 0, span // 2, 0])
    taps = [
        graph.op("Slice", x, [start], [start - span or 1 << 30], [0], [stride])
        for start in range(0, span + 1, dilation)
    ]
    flat = weight.transpose(0, 2, 1).reshape(len(weight), -1)
    return linear(graph, graph.op("Concat", *taps, axis=1), flat, bias)


def save_with_int8_lstms(source: Path, target: Path) -> None:
    """Any export, with the probe beside it."""
    model = onnx.load(source)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type != "LSTM" or not constants.keys() >= set(node.input[1:3]):
            continue
        node.op_type, node.domain = "DynamicQuantizeLSTM", CONTRIB
        node.input.extend([""] * (8 - len(node.input)))
        for name in node.input[1:3]:
            directions = map(int8_columns, numpy_helper.to_array(constants[name]))
            levels, scales = map(np.stack, zip(*directions, strict=True))
            constants[name].CopyFrom(numpy_helper.from_array(levels, name))
            for part, values in (("scales", scales), ("zeros", np.zeros(scales.shape, np.int8))):
                model.graph.initializer.append(numpy_helper.from_array(values, f"{name}_{part}"))
                node.input.append(f"{name}_{part}")
    model.graph.ClearField("value_info")
    model.opset_import.append(helper.make_opsetid(CONTRIB, 1))
    onnx.save(model, target)
    save_int8_probe(target.parent)


def save_int8_probe(folder: Path) -> None:
    """A graph that averages ones, with every int8 operand at its largest."""
    graph, mean = Graph(), np.full((64, 64), 1 / 64, np.float32)
    graph.output(int8_linear(graph, graph.input("ones", mean.shape), mean, None))
    graph.save(folder / INT8_PROBE)


def blockwise_linear(bits: int, *, rounds_inputs: bool = True) -> Linear:
    """A scale for each block of weights and of inputs: as fast for a few rows, and more exact.

    Without `processor.has_blockwise_kernels`, one row takes up to 35 times the instructions.
    """

    def linear(graph: Graph, x: str, weight: Floats, bias: Floats | None) -> str:
        outputs, inputs = weight.shape
        size = next(size for size in (256, 128, 64, 32, 16) if inputs % size == 0)
        blocks = weight.reshape(outputs, -1, size)
        half = 1 << (bits - 1)
        # There is one more level below zero than above it: give it to each block's extreme.
        extreme = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=2)[..., None], axis=2)
        scales = np.where(extreme == 0, 1, extreme / -half).astype(np.float32)
        levels = np.clip(np.round(blocks / scales) + half, 0, 2 * half - 1).astype(np.uint8)
        if bits == 4:
            levels = levels[..., ::2] | (levels[..., 1::2] << 4)
        return graph.op(
            "MatMulNBits",
            *(x, levels, scales.ravel(), "", "", "" if bias is None else bias),
            K=inputs,
            N=outputs,
            bits=bits,
            block_size=size,
            accuracy_level=4 if rounds_inputs else 1,
        )

    return linear
