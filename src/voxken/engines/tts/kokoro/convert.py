"""From the hub's export of Kokoro to the graphs that `SplitKokoro` runs.

Timing and pitch stay in float32, where a rounding would change the delivery. The decoder is
written again in int8, one graph for each branch, to run side by side.
"""

from functools import partial
from pathlib import Path

import numpy as np
import onnx

from voxken.core.audio import Floats
from voxken.engines.tts.kokoro.layers import DECODER, Layers, TiledLayers, Tiles, Weights, scalar
from voxken.engines.tts.kokoro.network import BRANCHES, DIVIDED_BLOCK
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import save_int8_probe

_STYLE_SPREAD = 0.18  # the deviation of the voices' style vectors
# For q = u², Aq + Bq² + Cq³ is within 0.003 of sin²(u), up to u = π/2.
_A, _B, _C = 0.99618, -0.32046, 0.033014
_RADIAN = _C**0.2  # in these units, C is 1
_DILATIONS = (1, 3, 5)
_GENERATOR = f"{DECODER}generator/"
_PITCH, _ENERGY = "/encoder/Reshape_output_0", "/encoder/Reshape_1_output_0"
_ALIGNMENT, _TIMED = "/encoder/Cast_4_output_0", "/encoder/Transpose_2_output_0"
_PHONES = "/encoder/MatMul_1_output_0"
_WAVE = f"{_GENERATOR}Squeeze_output_0"


def convert(source: Path, target: Path) -> None:
    model = onnx.load(source)
    ranks = {_ALIGNMENT: 2, _TIMED: 3, _PHONES: 3, _PITCH: 2, _ENERGY: 2, _WAVE: 2}
    for name, rank in ranks.items():
        tensor = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * rank)
        model.graph.value_info.append(tensor)
    extract = onnx.utils.Extractor(model).extract_model
    for name, inputs, outputs in (
        ("timing", ["input_ids", "style", "speed"], [_ALIGNMENT, _TIMED]),
        ("phones", ["input_ids", _ALIGNMENT], [_PHONES]),
        ("pitch", ["style", _TIMED], [_PITCH]),
        ("energy", ["style", _TIMED], [_ENERGY]),
        ("source", [_PITCH], [_WAVE]),
    ):
        part, path = extract(inputs, outputs), target / f"{name}.onnx"
        onnx.save(part, path, save_as_external_data=True, location=f"{name}.weights")
    weights = Weights(model)
    graphs = {"decoder": _decoder(weights), "last": _last(weights)}
    for stage in (0, 1):
        graphs[f"up{stage}"] = _upsampler(weights, stage)
        graphs[f"noise{stage}"] = _noise_branch(weights, stage)
    for number in range(2 * BRANCHES):
        steps = (0, 1) if number == DIVIDED_BLOCK else (0, 1, 2)
        graphs[f"block{number}"] = _block(weights, number, steps)
    graphs["postponed"] = _block(weights, DIVIDED_BLOCK, (2,))
    for name, graph in graphs.items():
        graph.save(target / f"{name}.onnx")
    save_int8_probe(target)


def _decoder(weights: Weights) -> Graph:
    layers = Layers(weights)
    graph, op = layers.graph, layers.op
    layers.take_style()
    phones = graph.input("phones", ["time", 512])
    curves = [
        layers.exactly("Conv", graph.input(name, ["twice", 1]), node, pads=[1, 1], strides=[2])
        for name, node in (("pitch", "F0_conv"), ("energy", "N_conv"))
    ]
    reminder = layers.exactly("Conv", phones, "asr_res/asr_res.0")
    x = _residual(layers, [phones], op("Concat", *curves, axis=1), "encode")
    for number in range(4):
        x = _residual(layers, [x, reminder], op("Concat", *curves, axis=1), f"decode.{number}")
    graph.output(x)
    return graph


def _residual(layers: Layers, features: list[str], curves: str, name: str) -> str:
    op, weights = layers.op, layers.weights
    (shortcut,) = weights.of(f"{name}/conv1x1/Conv")
    # Pitch is in hertz: in one int8 tensor with it, everything else would round to nothing.
    direct = op("MatMul", curves, shortcut[:, -2:, 0].T)
    x = op("Concat", *features, axis=1)
    direct = op("Add", direct, layers.convolved(x, shortcut[:, :-2]))
    x = op("Concat", x, curves, axis=1)
    x = _activated(layers, x, f"{name}/norm1")
    if name == "decode.3":
        x = layers.exactly(
            "ConvTranspose", x, f"{name}/pool",
            group=shortcut.shape[1], pads=[1, 1], strides=[2], output_padding=[1],
        )  # fmt: skip
        direct = op("Reshape", op("Concat", direct, direct, axis=1), [-1, len(shortcut)])
    x = layers.convolution(x, f"{name}/conv1")
    x = _activated(layers, x, f"{name}/norm2")
    x = layers.convolution(x, f"{name}/conv2")
    return op("Mul", op("Add", x, direct), scalar(0.5**0.5))


def _activated(layers: Layers, x: str, norm: str) -> str:
    op = layers.op
    moments = [op("ReduceMean", each, [0]) for each in (x, op("Mul", x, x))]
    return op("LeakyRelu", layers.styling(moments, norm, scalar(1))(x), alpha=0.2)


def _sum_of_branches(graph: Graph, channels: int) -> str:
    """With the last tile's filling."""
    branches = [graph.input(f"x{n}", ["tiles_in", "rows_in", channels]) for n in range(BRANCHES)]
    return graph.op("Flatten", graph.op("Sum", *branches), axis=2)


def _upsampler(weights: Weights, stage: int) -> Graph:
    """What a stage's blocks start from: the stage before, upsampled, plus the noise branch."""
    layers = TiledLayers(weights)
    graph, op = layers.graph, layers.op
    noise = graph.input("noise", ["tiles", "rows", 256 >> stage])
    if stage:
        x = op("Slice", _sum_of_branches(graph, 256), [0], op("Div", layers.length, [6]))
        x = op("Div", x, scalar(BRANCHES))
    else:
        x = graph.input("x", ["time", 512])
    x = layers.upsampled(op("LeakyRelu", x, alpha=0.1), f"generator/ups.{stage}")
    x = op("Pad", x, [1, 0, 0, 0], mode="reflect") if stage else x
    for output in layers.mapped(partial(op, "Add"), layers.tiled(x), noise):
        graph.output(output)
    return graph


def _noise_branch(weights: Weights, stage: int) -> Graph:
    layers = TiledLayers(weights)
    layers.take_style()
    op, (weight, bias) = layers.op, weights.of(f"generator/noise_convs.{stage}/Conv")
    x = layers.graph.input("spectrum", ["time", 22])
    if not stage:
        places = layers.places(layers.length, weight.shape[2], stride=6)
        x = op("Flatten", op("Gather", op("Pad", x, [3, 0, 3, 0]), places))
    columns = weight.T.reshape(-1, len(weight))
    noise = layers.mapped(lambda tile: op("Gemm", tile, columns, bias), layers.tiled(x))
    for step in range(len(_DILATIONS)):
        noise = _snakes(layers, noise, f"generator/noise_res.{stage}", step)
    layers.graph.output(noise.values)
    return layers.graph


def _block(weights: Weights, number: int, steps: tuple[int, ...]) -> Graph:
    layers = TiledLayers(weights)
    layers.take_style()
    graph, channels = layers.graph, 256 >> number // BRANCHES
    values = graph.input("x", ["tiles", "rows", channels])
    x = Tiles(values, *(graph.input(name, [1, channels]) for name in ("mean", "mean_square")))
    for step in steps:
        x = _snakes(layers, x, f"generator/resblocks.{number}", step)
    for output in x:
        graph.output(output)
    return graph


def _snakes(layers: TiledLayers, x: Tiles, name: str, step: int) -> Tiles:
    y = _snake(layers, x, name, f"1.{step}", _DILATIONS[step])
    return _snake(layers, y, name, f"2.{step}", 1, x.values)


def _snake(
    layers: TiledLayers, x: Tiles, block: str, part: str, dilation: int, *residual: str
) -> Tiles:
    """Snake is z + sin²(az) / a. This makes a multiple of that, and the weights undo it."""
    op, weights, norm = layers.op, layers.weights, f"{block}/adain{part}"
    gain = weights[f"{block}.alpha{part}"].ravel() * _RADIAN
    weight, bias = weights.of(f"{block}/convs{part}/Conv")
    weight = weight / gain[:, None]
    balance = _balance(weight, np.abs(gain) * _styled_ranges(weights, norm))
    styled = layers.styling((x.mean, x.mean_square), norm, gain)

    def activate(tile: str) -> str:
        return op("Mul", plus_squared_sine(layers.graph, styled(tile)), balance)

    weight = weight / balance[:, None]
    return layers.convolved_in_tiles(x.values, activate, weight, bias, dilation, *residual)


def plus_squared_sine(graph: Graph, angle: str) -> str:
    """u + sin²(u), both times `_RADIAN`. ONNX Runtime's `Sin` alone takes twice as long."""
    op, period = graph.op, (scalar(np.pi * _RADIAN), np.zeros((), np.int8))
    rest = op("Sub", angle, op("DequantizeLinear", op("QuantizeLinear", angle, *period), *period))
    q = op("Mul", rest, rest)
    terms = op("Mul", q, op("Add", q, scalar(_B / _RADIAN**3)))
    return op("Add", angle, op("Mul", q, op("Add", terms, scalar(_A / _RADIAN))))


def _styled_ranges(weights: Weights, name: str) -> Floats:
    """How far each channel swings for a typical voice, known without running one."""
    weight, bias = weights.of(f"{name}/fc/Gemm")
    gamma, beta = np.split(bias, 2)
    gamma_spread, beta_spread = np.split(_STYLE_SPREAD * np.linalg.norm(weight, axis=1), 2)
    ranges: Floats = 4 * np.hypot(1 + gamma, gamma_spread) + np.hypot(beta, beta_spread)
    return ranges


def _balance(weight: Floats, ranges: Floats) -> Floats:
    """Channels differ a hundredfold. A gain for each shares that between input and weights."""
    relative = weight / np.sqrt(np.square(weight).mean(axis=(1, 2), keepdims=True))
    return np.asarray(np.abs(relative).max(axis=(0, 2)) ** 0.35 / ranges**0.65, np.float32)


def _last(weights: Weights) -> Graph:
    """Log magnitudes and phases, then the inverse transform."""
    graph = Graph()
    op, length = graph.op, graph.input("length", [1], np.int64)
    weight, bias = weights.of("generator/conv_post/Conv")
    x = op("LeakyRelu", _sum_of_branches(graph, 128), alpha=0.01)
    # One product for all taps, shifted afterwards: there are far fewer channels out than in.
    x = op("Gemm", weight.transpose(2, 0, 1).reshape(-1, 128) / BRANCHES, x, transB=1)
    taps = graph.ops(7, "Split", x, num_outputs=7)
    taps = [op("Slice", each, [0], length, [1]) for each in taps]
    shifted = (op("Pad", each, [0, 3 - n, 0, n - 3]) for n, each in enumerate(taps))
    x = op("Add", op("Sum", *shifted), bias[:, None])
    magnitude, phase = graph.ops(2, "Split", op("Unsqueeze", x, [0]), axis=1, num_outputs=2)
    magnitude, phase = op("Exp", magnitude), op("Sin", phase)
    parts = [op("Mul", magnitude, op(kind, phase)) for kind in ("Cos", "Sin")]
    basis = 4 * weights["generator.stft.istft.stft.inverse_basis"]
    wave = op("ConvTranspose", op("Concat", *parts, axis=1), basis, strides=[5], pads=[10, 10])
    graph.output(op("Reshape", wave, [-1]))
    return graph
