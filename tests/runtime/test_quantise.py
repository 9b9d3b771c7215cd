import numpy as np
import pytest

from voxken import CancelToken
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import blockwise_linear, rowwise_linear, save_int8_probe
from voxken.runtime.session import Session


@pytest.mark.parametrize("linear", [rowwise_linear, blockwise_linear(8)], ids=["row", "block"])
def test_each_row_keeps_its_precision_beside_a_far_larger_one(linear, tmp_path):
    random = np.random.default_rng(0)
    weight, bias = random.standard_normal((64, 256), "f4"), random.standard_normal(64, "f4")
    x = random.standard_normal((4, 256), "f4") * np.array([[1000], [1], [0.01], [0]], "f4")
    graph = Graph()
    graph.output(linear(graph, graph.input("x", x.shape), weight, bias))
    graph.save(tmp_path / "layer.onnx")
    save_int8_probe(tmp_path)

    (output,) = Session(tmp_path / "layer.onnx", int8=True).run({"x": x}, CancelToken())

    exact = x @ weight.T
    errors = np.linalg.norm(output - bias - exact, axis=1)
    assert (errors <= 0.02 * np.linalg.norm(exact, axis=1)).all()
