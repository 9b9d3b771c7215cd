"""Either form of Silero, written again to take a whole clip in a few matrix products."""

from pathlib import Path

import numpy as np
import onnx

from voxken.core.audio import Floats
from voxken.runtime.exported import constants_of, lstm_weights, weights_of
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import float_linear

_FRAMES, _HOP = 4, 128  # of the transform in each window
_STRIDES = (1, 2, 2, 1)


def convert(source: Path, target: Path) -> None:
    ((basis,), *layers, (last, last_bias)), recurrent = _weights(onnx.load(source).graph)
    graph = Graph()
    op = graph.op
    x = op("Pad", graph.input("input", ["windows", 576]), [0, 0, 0, 64], mode="reflect")
    hops = op("Reshape", x, [0, _FRAMES + 1, _HOP])
    x = op("Concat", *(op("Slice", hops, [n], [n + _FRAMES], [1]) for n in (0, 1)), axis=2)
    x = float_linear(graph, x, basis[:, 0], None)
    squares = graph.ops(2, "Split", op("Mul", x, x), axis=2, num_outputs=2)
    x, frames = op("Flatten", op("Sqrt", op("Add", *squares))), _FRAMES
    for (weight, bias), stride in zip(layers, _STRIDES, strict=True):
        unrolled = _unrolled(weight, frames, stride)
        frames //= stride
        x = op("Relu", float_linear(graph, x, unrolled, np.tile(bias, frames)))
    state = [graph.input(name, [1, 1, 128]) for name in "hc"]
    x = op("Unsqueeze", x, [1])
    x, *state = graph.ops(3, "LSTM", x, *recurrent, "", *state, hidden_size=128)
    x = float_linear(graph, op("Relu", op("Flatten", x)), last[:, :, 0], last_bias)
    for tensor in (op("Reshape", op("Sigmoid", x), [-1]), *state):
        graph.output(tensor)
    graph.save(target)


def _weights(graph: onnx.GraphProto) -> tuple[list[list[Floats]], list[Floats]]:
    """The convolutions' and the LSTM's. The one-window form is a branch for each sample rate."""
    if recurrent := weights_of(graph, "LSTM"):
        return weights_of(graph, "Conv"), recurrent[0]
    (choice,) = (node for node in graph.node if node.op_type == "If")
    branch = onnx.helper.get_node_attr_value(choice, "then_branch")
    branch.initializer.extend(graph.initializer)
    named = {name.rpartition("rnn.")[2]: values for name, values in constants_of(branch).items()}
    return weights_of(branch, "Conv"), lstm_weights(named.__getitem__)


def _unrolled(weight: Floats, frames: int, stride: int) -> Floats:
    """A width-3 convolution over so few frames, as one matrix on all of them."""
    offsets = np.arange(frames) - np.arange(0, frames, stride)[:, None] + 1
    picks = (offsets[:, :, None] == np.arange(3)).astype(np.float32)
    matrix: Floats = np.einsum("tfk,oik->tofi", picks, weight)
    return matrix.reshape(len(picks) * len(weight), -1)
