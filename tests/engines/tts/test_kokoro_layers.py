import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import CancelToken
from voxken.engines.tts.kokoro.convert import _RADIAN, plus_squared_sine
from voxken.engines.tts.kokoro.layers import TiledLayers
from voxken.engines.tts.kokoro.network import tiling
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import save_int8_probe
from voxken.runtime.session import Session


def run(graph, folder, *inputs):
    graph.save(folder / "graph.onnx")
    save_int8_probe(folder)
    session = Session(folder / "graph.onnx", int8=True)
    return session.run(dict(zip(session.inputs, inputs, strict=True)), CancelToken())


def test_snake_is_close_over_many_periods(tmp_path):
    graph, angles = Graph(), np.linspace(-300, 300, 100_001, dtype=np.float32)
    graph.output(plus_squared_sine(graph, graph.input("x", ["count"])))
    (ours,) = run(graph, tmp_path, angles * _RADIAN)
    assert np.abs(ours / _RADIAN - angles - np.sin(angles) ** 2).max() < 0.004


@given(st.integers(1, 400_000))
def test_tiles_cover_every_row_and_none_is_empty(rows):
    shares, _ = tiling(np.ones(rows, np.float32), 128)
    assert np.count_nonzero(shares) == rows
    assert shares[:, 0, 0].all()


@pytest.mark.parametrize("rows", [7, 384, 1001])
def test_tiles_leave_no_seam_in_a_convolution_or_its_moments(tmp_path, rows):
    random = np.random.default_rng(0)
    x, weight = (random.standard_normal(shape, np.float32) for shape in ((rows, 8), (4, 8, 11)))
    layers, counts = TiledLayers(None), random.integers(1, 9, rows).astype(np.float32)
    tiles = layers.tiled(layers.graph.input("x", ["time", 8]))
    # The cosine of the filling and of the padding is not zero, so neither may reach it.
    for output in layers.convolved_in_tiles(
        tiles, lambda tile: layers.op("Cos", tile), weight, np.ones(4, np.float32), 5
    ):
        layers.graph.output(output)
    values, mean, mean_square = run(layers.graph, tmp_path, *tiling(counts, 128), x)
    padded, values = np.pad(np.cos(x), [(25, 25), (0, 0)]), values.reshape(-1, 4)[:rows]
    exact = 1 + sum(padded[5 * tap :][:rows] @ weight[:, :, tap].T for tap in range(11))
    assert np.abs(values - exact).max() < 0.04 * exact.std()
    assert mean[0] == pytest.approx(np.average(values, 0, counts), abs=1e-3)
    assert mean_square[0] == pytest.approx(np.average(values**2, 0, counts), rel=1e-3)
