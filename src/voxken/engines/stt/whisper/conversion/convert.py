"""From a checkpoint to the folder that `Network` loads."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import DTypeLike, NDArray

from voxken.audio import decode, samples
from voxken.audio.spectrum import MelBank
from voxken.core.cancel import CancelToken
from voxken.engines.stt.whisper.conversion.checkpoint import Checkpoint
from voxken.engines.stt.whisper.conversion.decoder_graph import DecoderGraph
from voxken.engines.stt.whisper.conversion.encoder_graph import EncoderGraph, Survey
from voxken.engines.stt.whisper.encoder import ENCODER_PARTS
from voxken.engines.stt.whisper.padding import POSITIONS, Padding
from voxken.engines.stt.whisper.spec import Spec
from voxken.engines.stt.whisper.tokens import save_tokens
from voxken.runtime.quantise import (
    Linear,
    blockwise_linear,
    float_linear,
    int8_linear,
    rowwise_linear,
    save_int8_probe,
)
from voxken.runtime.session import Session

_SINK_NORM = 1.5  # times the median position's, in any layer
_SINK_GROUPS = 7
_LOUD_NEURONS = 16
_WIDEST_MERGED = 512  # `small` is chosen for accuracy, and merging costs it half a point in Korean
_SPEAKER_LANE = 4 * 512**2  # layers times width squared, which take as long as that lane


@dataclass(frozen=True, slots=True)
class Precision:
    encoder: Linear
    decoder: Linear
    shortlist: Linear  # it only nominates tokens; the decoder scores them again exactly
    floats: DTypeLike = np.float32
    merges: bool = True  # a GPU would spend more on finding the rows than on computing them


FLOAT = Precision(float_linear, float_linear, float_linear)
HALF = Precision(float_linear, float_linear, float_linear, np.float16, merges=False)
INT8 = Precision(int8_linear, blockwise_linear(8), blockwise_linear(4))
ROWWISE = Precision(int8_linear, rowwise_linear, rowwise_linear)  # without blockwise kernels


def convert(source: Path, target: Path, precision: Precision = INT8) -> None:
    checkpoint = Checkpoint(source)
    spec = checkpoint.spec()
    survey, sink_groups = _survey(checkpoint, spec, target)
    depth = checkpoint.config["encoder_layers"]
    split = min(max(1, round(_SPEAKER_LANE / spec.width**2)), depth - 1)
    merges = precision.merges and spec.width <= _WIDEST_MERGED
    for name, layers in zip(ENCODER_PARTS, (range(split), range(split, depth)), strict=True):
        encoder = EncoderGraph(checkpoint, spec, precision.encoder, precision.floats)
        encoder.build(survey, layers, merges=merges).save(target / name)
    decoder = DecoderGraph(checkpoint, spec, precision.decoder, precision.floats)
    decoder.build(precision.shortlist).save(target / "decoder.onnx")
    save_int8_probe(target)
    np.save(target / "sinks.npy", sink_groups)
    # Whisper was trained in float16, so this loses nothing.
    np.save(target / "tokens.npy", checkpoint["decoder.embed_tokens.weight"].astype(np.float16))
    np.save(target / "positions.npy", checkpoint["decoder.embed_positions.weight"])
    save_tokens(checkpoint.tokenizer, spec.end, target)
    spec.save(target)


def _survey(checkpoint: Checkpoint, spec: Spec, scratch: Path) -> tuple[Survey, NDArray[np.int64]]:
    """Run one short sentence through the full window, to find its sinks and loud neurons."""
    audio = decode.load(samples.SHORT_SENTENCE, None, 30)
    no_sinks = Padding(MelBank(spec.mel_bins, kaldi=False), np.full(POSITIONS, -1))
    layers = checkpoint.config["encoder_layers"]
    with TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder) / "survey.onnx"
        # Rounded inputs differ by processor, enough to change which positions count as sinks.
        linear = blockwise_linear(8, rounds_inputs=False)
        EncoderGraph(checkpoint, spec, linear).build(None, range(layers)).save(path)
        seen = Session(path, 0).run(no_sinks.feeds(audio.samples, pooled=False), CancelToken())
    keys_and_values, peaks, norms = seen[: -2 * layers], seen[-2 * layers : -layers], seen[-layers:]

    strength = np.max([norm / np.median(norm) for norm in norms], axis=0)
    sinks = np.flatnonzero(strength[:-1] > _SINK_NORM)
    # Sinks of like strength have like keys. The last position, at the window's edge, is its own.
    groups = np.array_split(sinks[np.argsort(strength[sinks])], _SINK_GROUPS)
    groups = [*filter(len, groups), np.array([POSITIONS - 1])]
    group_of = np.full(POSITIONS, -1)
    for number, members in enumerate(groups):
        group_of[members] = number

    frozen = [np.stack([x[members].mean(axis=0) for members in groups]) for x in keys_and_values]
    loud = [np.argsort(peak)[-_LOUD_NEURONS:] for peak in peaks]
    return Survey(frozen, loud), group_of
