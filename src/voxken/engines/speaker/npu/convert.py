"""From CAM++ and some speech to a bundle, measuring at each step that the embedding survives."""

import json
import logging
import platform
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization.execution_providers.qnn import get_qnn_qdq_config

from voxken.audio import decode, samples
from voxken.core.audio import Audio, Floats, unit
from voxken.core.cancel import CancelToken
from voxken.core.errors import InvalidInput, ModelError
from voxken.engines.speaker.fbank import campplus
from voxken.engines.speaker.fbank.embedder import WholeNetwork, features_of
from voxken.engines.speaker.fbank.features import Filterbank
from voxken.engines.speaker.fbank.windows import QUANTISED_MARK, windows_of
from voxken.engines.speaker.npu import bundle, htp
from voxken.engines.speaker.npu.rewrites import REWRITES
from voxken.runtime.cache import sha256_of

log = logging.getLogger(__name__)

_LEAST_MEAN, _LEAST_ONE = 0.98, 0.95  # cosines to float32
_SAME = 0.9999


@dataclass(frozen=True, slots=True)
class Recipe:
    chip: htp.Chip = htp.QCS6490
    activation_bits: int = 16
    htp_clips: int = 4


class _Reader:
    def __init__(self, name: str, windows: Sequence[Floats]) -> None:
        self._feeds = ({name: window[None]} for window in windows)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def convert(
    source: Path, fitting: Sequence[Audio], checking: Sequence[Audio], target: Path, recipe: Recipe
) -> dict[str, Any]:
    """Returns the report. `target` gets its files only once every check has passed."""
    if target.exists() and not {path.name for path in target.iterdir()} <= {
        *bundle.FILES,
        bundle.MANIFEST,
    }:
        raise InvalidInput(f"{target} holds other files; name a new folder, or an old bundle")
    htp.load_runtime()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as folder:
        report = _Conversion(source, Path(folder), recipe).run(fitting, checking)
        target.mkdir(exist_ok=True)
        for name in (*bundle.FILES, bundle.MANIFEST):
            Path(folder, name).replace(target / name)
    return report


class _Conversion:
    def __init__(self, source: Path, folder: Path, recipe: Recipe) -> None:
        self._source, self._folder, self._recipe = source, folder, recipe
        self._original = WholeNetwork(source)
        if not campplus.is_campplus(self._original):
            raise InvalidInput(f"{source} is not CAM++, the one speaker model that is converted")
        self._seconds: dict[str, float] = {}

    def run(self, fitting: Sequence[Audio], checking: Sequence[Audio]) -> dict[str, Any]:
        folder, recipe = self._folder, self._recipe
        held_out = self._windows(checking)
        (probe,) = self._windows([decode.load(samples.SHORT_SENTENCE, None, 30)])
        expected = _embeddings(self._original, held_out)
        with self._step("rewrite"):
            rewrites = self._rewrite(held_out[:3], expected[:3])
        with self._step("quantise"):
            self._quantise(self._windows(fitting))
        with self._step("check on the CPU"):
            on_cpu = self._checked(WholeNetwork(folder / bundle.MODEL), held_out, expected)
        with self._step("compile"):
            htp.compile_context(folder / bundle.MODEL, recipe.chip, folder / bundle.CONTEXT)
        with self._step("check on the HTP"):
            network = htp.load(folder / bundle.CONTEXT, recipe.chip.htp_arch)
            few = np.unique(np.linspace(0, len(held_out) - 1, recipe.htp_clips).astype(int))
            on_htp = self._checked(network, [held_out[n] for n in few], expected[few])
        np.savez(
            folder / bundle.PROBE, features=probe, embedding=_embeddings(self._original, [probe])[0]
        )
        versions = {name: version(name) for name in ("voxken", "onnx", "onnxruntime-qnn")}
        report = {
            "versions": versions | {"onnxruntime": onnxruntime.__version__},
            "machine": platform.machine(),
            "htp": "emulated: no time here is a device's" if htp.is_emulated() else "real",
            **asdict(recipe.chip),
            "source_sha256": sha256_of(self._source),
            "quantisation": f"W8A{recipe.activation_bits}",
            "calibration_clips": len(fitting),
            "rewrites": rewrites,
            "cosine": {"cpu": on_cpu, "htp": on_htp},
            "bytes": {
                name: (folder / name).stat().st_size for name in (bundle.MODEL, bundle.CONTEXT)
            },
            "seconds": self._seconds,
        }
        (folder / bundle.REPORT).write_text(json.dumps(report, indent=2) + "\n")
        bundle.seal(folder, recipe.chip.htp_arch, "campplus")
        return report

    def _windows(self, clips: Sequence[Audio]) -> list[Floats]:
        return [windows_of(features_of(audio, Filterbank("x", {})))[0] for audio in clips]

    def _rewrite(self, windows: Sequence[Floats], expected: Floats) -> dict[str, Any]:
        model, path, done = onnx.load(self._source), self._folder / "float.onnx", {}
        for rewrite in REWRITES:
            count = rewrite(model)
            onnx.save(model, path)
            least = float((_embeddings(WholeNetwork(path), windows) * expected).sum(axis=1).min())
            if not least >= _SAME:
                raise ModelError(f"{rewrite.__name__} changed the embedding (cosine {least:.4f})")
            done[rewrite.__name__] = {"nodes": count, "least_cosine": round(least, 6)}
        return done

    def _quantise(self, windows: Sequence[Floats]) -> None:
        kinds, source = quantization.QuantType, self._folder / "float.onnx"
        config = get_qnn_qdq_config(
            source,
            _Reader(next(iter(self._original.inputs)), windows),
            activation_type=kinds.QUInt16 if self._recipe.activation_bits == 16 else kinds.QUInt8,
            weight_type=kinds.QInt8,
            per_channel=True,
        )
        logging.disable(logging.WARNING)  # it advises on every node, through the root logger
        try:
            with redirect_stdout(StringIO()):
                quantization.quantize(source, path := self._folder / bundle.MODEL, config)
        finally:
            logging.disable(logging.NOTSET)
        model = onnx.load(path)
        onnx.helper.set_model_props(model, {QUANTISED_MARK: "campplus"})
        onnx.save(model, path)

    def _checked(
        self, network: WholeNetwork, windows: Sequence[Floats], expected: Floats
    ) -> dict[str, float]:
        cosines = (_embeddings(network, windows) * expected).sum(axis=1)
        mean, least = float(cosines.mean()), float(cosines.min())
        if not (mean >= _LEAST_MEAN and least >= _LEAST_ONE):
            raise ModelError(
                f"W8A{self._recipe.activation_bits} has lost the embedding. Its cosine on "
                f"{len(cosines)} other clips is {mean:.3f} on average and {least:.3f} at least, "
                f"and must be {_LEAST_MEAN} and {_LEAST_ONE}. Nothing was written."
            )
        return {"clips": len(cosines), "mean": round(mean, 4), "least": round(least, 4)}

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        log.info("%s…", name)
        start = time.perf_counter()
        yield
        self._seconds[name] = round(time.perf_counter() - start, 1)


def _embeddings(network: WholeNetwork, windows: Sequence[Floats]) -> Floats:
    return np.array([unit(network.run(window, CancelToken())) for window in windows])
