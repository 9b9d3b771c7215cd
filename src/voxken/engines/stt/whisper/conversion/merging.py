"""Merging neighbouring encoder positions that hold nearly the same, as in a vowel or a pause."""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from voxken.runtime.graph import Graph

_TO_THE_END = 1 << 30
_NEVER = np.array(np.inf, np.float32)


class Rows(NamedTuple):
    """Tensors with an entry for each row that the encoder still computes."""

    states: str
    counts: str  # how many of the window's positions a row stands for
    positions: str  # the first of them


def merged(graph: Graph, rows: Rows, width: int, tolerance: str) -> Rows:
    """With neighbours averaged wherever that loses less than `tolerance`.

    The loss is Ward's, on one minus the correlation. A row joins one neighbour at a time, since
    whole runs drift and change the text several times as much.
    """
    op = graph.op

    def between(x: str, start: int, end: int) -> str:
        return op("Slice", x, [start], [end], [0])

    def neighbours(x: str) -> tuple[str, str]:
        return between(x, 0, -1), between(x, 1, _TO_THE_END)

    unit = op("LayerNormalization", rows.states, np.full(width, width**-0.5, np.float32))
    correlation = op("ReduceSum", op("Mul", *neighbours(unit)), [1], keepdims=0)
    first_count, second_count = neighbours(rows.counts)
    share = op("Div", second_count, op("Add", first_count, second_count))
    loss = op("Mul", op("Sub", np.ones((), np.float32), correlation), op("Mul", first_count, share))
    around = op("Pad", loss, [1, 1], _NEVER)
    bar = op("Min", between(around, 0, -2), between(around, 2, _TO_THE_END), tolerance)
    firsts = op("Squeeze", op("NonZero", op("Less", loss, bar)), [0])
    seconds = op("Add", firsts, [1])

    def added(x: str, places: str, values: str) -> str:
        return op("ScatterND", x, op("Unsqueeze", places, [1]), values, reduction="add")

    step = op("Sub", op("Gather", rows.states, seconds), op("Gather", rows.states, firsts))
    step = op("Mul", step, op("Unsqueeze", op("Gather", share, firsts), [1]))
    moved = op("Gather", rows.counts, seconds)
    counts = added(added(rows.counts, firsts, moved), seconds, op("Neg", moved))
    left = op("Squeeze", op("NonZero", op("Cast", counts, to=TensorProto.BOOL)), [0])
    states = added(rows.states, firsts, step)
    return Rows(*(op("Gather", x, left) for x in (states, counts, rows.positions)))
