"""GE2E's PyTorch checkpoint as an ONNX graph, without PyTorch."""

import io
import pickle
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from voxken.core.audio import Floats
from voxken.runtime.exported import lstm_weights
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import float_linear


class TensorUnpickler(pickle.Unpickler):
    """Reads tensors as (storage, offset, shape), and refuses every other class."""

    def find_class(self, module: str, name: str) -> Any:
        allowed: dict[str, Any] = {
            "collections.OrderedDict": OrderedDict,
            "torch.FloatStorage": "float32",
            "torch._utils._rebuild_tensor_v2": lambda *fields: fields[:3],
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"{module}.{name} is not a tensor")
        return allowed[f"{module}.{name}"]

    def persistent_load(self, reference: Any) -> Any:
        return reference[2]


def read_weights(checkpoint: bytes) -> dict[str, Floats]:
    """PyTorch's older format: three headers, the object, its storages' keys, then their data."""
    file = io.BytesIO(checkpoint)
    *_, saved, keys = (TensorUnpickler(file).load() for _ in range(5))
    storages = {}
    for key in keys:
        count = int.from_bytes(file.read(8), "little")
        storages[key] = np.frombuffer(file.read(4 * count), "<f4")
    return {
        name: storages[key][offset : offset + int(np.prod(shape))].reshape(shape)
        for name, (key, offset, shape) in saved["model_state"].items()
    }


def convert(checkpoint: bytes, target: Path) -> None:
    weights, graph = read_weights(checkpoint), Graph()

    def of_layer(layer: int, name: str) -> Floats:
        return weights[f"lstm.{name}_l{layer}"]

    x = graph.input("mel", ["frames", "windows", 40])
    for layer in range(3):
        matrices = lstm_weights(partial(of_layer, layer))
        sequence, last = graph.ops(2, "LSTM", x, *matrices, hidden_size=256)
        x = graph.op("Squeeze", sequence, [1])
    x = float_linear(graph, last, weights["linear.weight"], weights["linear.bias"])
    graph.output(graph.op("Relu", x))
    graph.save(target / "ge2e.onnx")
