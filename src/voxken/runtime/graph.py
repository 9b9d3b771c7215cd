"""Writing an ONNX graph as ordinary expressions."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

# A tensor's name (empty for an omitted input), a constant, or a list of int64.
Operand = str | NDArray[Any] | list[int]

CONTRIB = "com.microsoft"


class Graph:
    def __init__(self, floats: DTypeLike = np.float32) -> None:
        """It computes in `floats`, and its float32 constants are stored so."""
        self.floats = np.dtype(floats)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        empty = helper.make_graph([], "voxken", [], [])
        self._model = helper.make_model(empty, opset_imports=opsets, ir_version=9)
        self._graph = self._model.graph
        self._names = (f"t{number}" for number in count())

    def input(self, name: str, shape: Sequence[int | str], dtype: DTypeLike = np.float32) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, _kind(dtype), shape))
        return name

    def output(self, tensor: str, dtype: DTypeLike = np.float32) -> None:
        self._graph.output.append(helper.make_tensor_value_info(tensor, _kind(dtype), None))

    def from_float32(self, x: str) -> str:
        return x if self.floats == np.float32 else self.op("Cast", x, to=_kind(self.floats))

    def to_float32(self, x: str) -> str:
        return x if self.floats == np.float32 else self.op("Cast", x, to=onnx.TensorProto.FLOAT)

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        return self.ops(1, kind, *operands, **attributes)[0]

    def ops(self, outputs: int, kind: str, *operands: Operand, **attributes: Any) -> list[str]:
        """An operator with several outputs. Those outside the standard are ONNX Runtime's."""
        names = [next(self._names) for _ in range(outputs)]
        inputs = [self._named(operand) for operand in operands]
        attributes.setdefault("domain", "" if onnx.defs.has(kind) else CONTRIB)
        self._graph.node.append(helper.make_node(kind, inputs, names, **attributes))
        return names

    def scanned(self, body: Callable[..., Sequence[str]], *tensors: str) -> list[str]:
        """`body`'s matrices for each slice of `tensors`, stacked. It may use tensors around it."""
        outer, inner = self._graph, helper.make_graph([], "slice", [], [])
        self._graph = inner
        inner.input.extend(helper.make_empty_tensor_value_info(next(self._names)) for _ in tensors)
        for matrix in body(*(each.name for each in inner.input)):
            inner.output.append(
                helper.make_tensor_value_info(matrix, onnx.TensorProto.FLOAT, [None, None])
            )
        self._graph = outer
        outputs = len(inner.output)
        return self.ops(outputs, "Scan", *tensors, body=inner, num_scan_inputs=len(tensors))

    def save(self, path: Path) -> None:
        onnx.save(self._model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.array(operand, np.int64) if isinstance(operand, list) else operand
        if array.dtype == np.float32:
            array = array.astype(self.floats, copy=False)
        self._graph.initializer.append(numpy_helper.from_array(array, name := next(self._names)))
        return name


def _kind(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
