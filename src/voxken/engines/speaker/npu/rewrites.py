"""Changes to a float graph that the HTP needs, none of which changes its answer."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.tools.onnx_model_utils import make_input_shape_fixed

from voxken.engines.speaker.fbank.features import BINS
from voxken.engines.speaker.fbank.windows import FRAMES
from voxken.runtime.exported import simplified


def fix_shapes(model: onnx.ModelProto) -> int:
    """One length for good, with the arithmetic on shapes folded away."""
    make_input_shape_fixed(model.graph, model.graph.input[0].name, [1, FRAMES, BINS])
    count = len(model.graph.node)
    model.CopyFrom(simplified(model, skipping=["ConvBNFusion", "MatMul_BatchNormalization_Fusion"]))
    model.graph.output[0].type.tensor_type.ClearField("shape")
    model.CopyFrom(onnx.shape_inference.infer_shapes(model))
    return count - len(model.graph.node)


def replace_expands(model: onnx.ModelProto) -> int:
    """Multiply by ones instead: the QCS6490 refuses an Expand whose output has its own scale."""
    graph = model.graph
    shapes = {
        info.name: np.array([dim.dim_value for dim in info.type.tensor_type.shape.dim], np.int64)
        for info in graph.value_info
    }
    expands = [node for node in graph.node if node.op_type == "Expand"]
    for node in expands:
        ones = np.ones(shapes[node.output[0]] // shapes[node.input[0]], np.float32)
        node.op_type, node.input[1] = "Mul", f"{node.output[0]}_ones"
        graph.initializer.append(numpy_helper.from_array(ones, node.input[1]))
    return len(expands)


def replace_batch_norms(model: onnx.ModelProto) -> int:
    graph, nodes, count = model.graph, [], 0
    weights = {tensor.name: tensor for tensor in graph.initializer}
    ranks = {info.name: len(info.type.tensor_type.shape.dim) for info in graph.value_info}
    for node in graph.node:
        if node.op_type != "BatchNormalization":
            nodes.append(node)
            continue
        gamma, beta, mean, variance = (numpy_helper.to_array(weights[n]) for n in node.input[1:])
        epsilon = next((each.f for each in node.attribute if each.name == "epsilon"), 1e-5)
        scale, x, y = gamma / np.sqrt(variance + np.float32(epsilon)), node.input[0], node.output[0]
        shape = (1, -1) + (1,) * (ranks[x] - 2)
        for name, values in (("gain", scale), ("shift", beta - mean * scale)):
            graph.initializer.append(numpy_helper.from_array(values.reshape(shape), f"{y}_{name}"))
        nodes.append(helper.make_node("Mul", [x, f"{y}_gain"], [f"{y}_scaled"], f"{y}_mul"))
        nodes.append(helper.make_node("Add", [f"{y}_scaled", f"{y}_shift"], [y], f"{y}_add"))
        count += 1
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in graph.initializer if tensor.name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return count


def add_zero_biases(model: onnx.ModelProto) -> int:
    graph = model.graph
    sizes = {tensor.name: tensor.dims for tensor in graph.initializer}
    bare = [node for node in graph.node if node.op_type == "Conv" and len(node.input) == 2]
    for node in bare:
        node.input.append(name := f"{node.output[0]}_bias")
        zeros = np.zeros(sizes[node.input[1]][0], np.float32)
        graph.initializer.append(numpy_helper.from_array(zeros, name))
    return len(bare)


REWRITES = (fix_shapes, replace_expands, replace_batch_norms, add_zero_biases)
