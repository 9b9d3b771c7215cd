"""Reading someone else's weights, whatever the exporter called them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper

from voxken.core.audio import Floats
from voxken.runtime.session import FATAL_ONLY, on_cpu


def simplified(model: onnx.ModelProto, *, skipping: Sequence[str] = ()) -> onnx.ModelProto:
    """With constants folded and nodes merged, in ways that suit every provider."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = FATAL_ONLY
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "simplified.onnx"))
        ort.InferenceSession(
            model.SerializeToString(), options, on_cpu(options), disabled_optimizers=list(skipping)
        )
        return onnx.load(options.optimized_model_filepath)


def constants_of(graph: onnx.GraphProto) -> dict[str, Floats]:
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    tensors |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    return {name: numpy_helper.to_array(tensor) for name, tensor in tensors.items()}


def weights_of(graph: onnx.GraphProto, kind: str) -> list[list[Floats]]:
    """The constant inputs of each node of that kind, in the order that the nodes run."""
    constants = constants_of(graph)
    nodes = (node for node in graph.node if node.op_type == kind)
    return [[constants[name] for name in node.input if name in constants] for node in nodes]


def lstm_weights(tensor: Callable[[str], Floats]) -> list[Floats]:
    """ONNX's three inputs, from a PyTorch layer's `weight_ih` and the rest."""

    def gates(name: str) -> Floats:  # PyTorch orders them i, f, g, o and ONNX i, o, f, g
        return np.concatenate([np.split(tensor(name), 4)[n] for n in (0, 3, 1, 2)])[None]

    return [gates("weight_ih"), gates("weight_hh"), np.hstack([gates("bias_ih"), gates("bias_hh")])]
