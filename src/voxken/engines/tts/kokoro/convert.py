"""From the hub's export of Kokoro to the graphs that `SplitKokoro` runs.

Timing and pitch stay in float32, where a rounding would change the delivery. The decoder is
written again in int8, one graph for each step of each branch, to run side by side.
"""

from itertools import product
from pathlib import Path

import numpy as np
import onnx

from voxken.core.audio import Floats
from voxken.engines.tts.kokoro.layers import DECODER, Layers, Weights, scalar
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import save_int8_probe

_STYLE_SPREAD = 0.18  # the deviation of the voices' style vectors
_DILATIONS = (1, 3, 5)
_GENERATOR = f"{DECODER}generator/"
_PITCH, _ENERGY = "/encoder/Reshape_output_0", "/encoder/Reshape_1_output_0"
_PHONES = "/encoder/MatMul_1_output_0"
_WAVE = f"{_GENERATOR}Squeeze_output_0"


def convert(source: Path, target: Path) -> None:
    model = onnx.load(source)
    for name, rank in ((_PITCH, 2), (_ENERGY, 2), (_PHONES, 3), (_WAVE, 2)):
        tensor = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * rank)
        model.graph.value_info.append(tensor)
    extract = onnx.utils.Extractor(model).extract_model
    prosody = extract(["input_ids", "style", "speed"], [_PHONES, _PITCH, _ENERGY])
    onnx.save(prosody, target / "prosody.onnx", save_as_external_data=True, location="prosody.data")
    onnx.save(extract([_PITCH], [_WAVE]), target / "source.onnx")
    weights = Weights(model)
    graphs = {"decoder": _decoder(weights), "last": _last(weights)}
    for stage in (0, 1):
        graphs[f"up{stage}"] = _upsampler(weights, stage)
        graphs[f"noise{stage}"] = _noise_branch(weights, stage)
    for number, step in product(range(6), range(len(_DILATIONS))):
        graphs[f"block{number}.{step}"] = _block_step(weights, number, step)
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
    op, weights, one = layers.op, layers.weights, np.ones(1, np.float32)
    (shortcut,) = weights.of(f"{name}/conv1x1/Conv")
    # Pitch is in hertz: in one int8 tensor with it, everything else would round to nothing.
    direct = op("MatMul", curves, shortcut[:, -2:, 0].T)
    x = op("Concat", *features, axis=1)
    direct = op("Add", direct, layers.convolved(x, shortcut[:, :-2]))
    x = op("Concat", x, curves, axis=1)
    x = op("LeakyRelu", layers.styled(x, f"{name}/norm1", one), alpha=0.2)
    if name == "decode.3":
        x = layers.exactly(
            "ConvTranspose", x, f"{name}/pool",
            group=shortcut.shape[1], pads=[1, 1], strides=[2], output_padding=[1],
        )  # fmt: skip
        direct = op("Reshape", op("Concat", direct, direct, axis=1), [-1, len(shortcut)])
        layers.shares = op("Div", op("Concat", layers.shares, layers.shares, axis=1), scalar(2))
    x = layers.convolution(x, f"{name}/conv1")
    x = op("LeakyRelu", layers.styled(x, f"{name}/norm2", one), alpha=0.2)
    x = layers.convolution(x, f"{name}/conv2")
    return op("Mul", op("Add", x, direct), scalar(0.5**0.5))


def _upsampler(weights: Weights, stage: int) -> Graph:
    layers = Layers(weights)
    x = layers.op("LeakyRelu", layers.graph.input("x", ["time", 512 >> stage]), alpha=0.1)
    x = layers.upsampled(x, f"generator/ups.{stage}")
    layers.graph.output(layers.op("Pad", x, [1, 0, 0, 0], mode="reflect") if stage else x)
    return layers.graph


def _noise_branch(weights: Weights, stage: int) -> Graph:
    layers = Layers(weights)
    layers.take_style()
    spacing = {} if stage else {"pads": [3, 3], "strides": [6]}
    x = layers.graph.input("x", ["frames", 22])
    x = layers.exactly("Conv", x, f"generator/noise_convs.{stage}", **spacing)
    for step in range(len(_DILATIONS)):
        x = _snakes(layers, x, f"generator/noise_res.{stage}", step)
    layers.graph.output(x)
    return layers.graph


def _block_step(weights: Weights, number: int, step: int) -> Graph:
    layers = Layers(weights)
    layers.take_style()
    x = layers.graph.input("x", ["time", 256 >> number // 3])
    layers.graph.output(_snakes(layers, x, f"generator/resblocks.{number}", step))
    return layers.graph


def _snakes(layers: Layers, x: str, name: str, step: int) -> str:
    y = _snake(layers, x, name, f"1.{step}", _DILATIONS[step])
    return layers.op("Add", x, _snake(layers, y, name, f"2.{step}", 1))


def _snake(layers: Layers, x: str, block: str, part: str, dilation: int) -> str:
    """Snake is z + sin²(az) / a. This makes a times that, and the weights undo the a."""
    op, weights, norm = layers.op, layers.weights, f"{block}/adain{part}"
    alpha = weights[f"{block}.alpha{part}"].ravel()
    weight, bias = weights.of(f"{block}/convs{part}/Conv")
    weight = weight / alpha[:, None]
    balance = _balance(weight, np.abs(alpha) * _styled_ranges(weights, norm))

    def activate(tile: str) -> str:
        sine = op("Sin", tile)
        return op("Mul", op("Add", tile, op("Mul", sine, sine)), balance)

    x = layers.styled(x, norm, alpha)
    return layers.convolved_in_tiles(x, activate, weight / balance[:, None], bias, dilation)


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
    layers = Layers(weights)
    graph, op = layers.graph, layers.op
    x = op("LeakyRelu", graph.input("x", ["time", 128]), alpha=0.01)
    x = op("Transpose", layers.exactly("Conv", x, "generator/conv_post", pads=[3, 3]))
    magnitude, phase = graph.ops(2, "Split", op("Unsqueeze", x, [0]), axis=1, num_outputs=2)
    magnitude, phase = op("Exp", magnitude), op("Sin", phase)
    parts = [op("Mul", magnitude, op(kind, phase)) for kind in ("Cos", "Sin")]
    basis = 4 * weights["generator.stft.istft.stft.inverse_basis"]
    wave = op("ConvTranspose", op("Concat", *parts, axis=1), basis, strides=[5], pads=[10, 10])
    graph.output(op("Reshape", wave, [-1]))
    return graph
