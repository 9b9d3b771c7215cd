"""Any 3D-Speaker or WeSpeaker ONNX file as an embedder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from voxken.audio.spectrum import FRAME, HOP
from voxken.core.audio import Audio, Floats, unit
from voxken.core.cancel import CancelToken
from voxken.core.engines import Space, Voiceprint
from voxken.core.errors import ModelError
from voxken.engines.fbank import campplus
from voxken.engines.fbank.features import BINS, Filterbank
from voxken.engines.fbank.windows import QUANTISED_MARK, WindowedNetwork
from voxken.models.cache import Cache
from voxken.models.session import Provider, Session, on_cpu

VERSION = 1  # of the front end and the split; part of the space's id

_FEWEST_SAMPLES = FRAME + 39 * HOP


class Network(Protocol):
    def voiceprint(self, features: Floats, cancel: CancelToken) -> Voiceprint: ...


@dataclass(frozen=True, slots=True)
class FbankEmbedder:
    space: Space
    filterbank: Filterbank
    network: Network

    def voiceprint(self, audio: Audio, cancel: CancelToken) -> Voiceprint:
        return self.network.voiceprint(features_of(audio, self.filterbank), cancel)


def features_of(audio: Audio, filterbank: Filterbank) -> Floats:
    features = filterbank(np.resize(audio.samples, max(len(audio.samples), _FEWEST_SAMPLES)))
    return np.asarray(features - features.mean(axis=0))


class WholeNetwork:
    def __init__(self, path: Path, provider: Provider = on_cpu) -> None:
        self._session = Session(path, 1, provider)
        self.inputs, self.metadata = self._session.inputs, self._session.metadata
        if [shape[2:] for shape in self.inputs.values()] != [[BINS]]:
            raise ModelError(f"{path} is not a 3D-Speaker or WeSpeaker model: no [N, T, 80] input")

    def run(self, features: Floats, cancel: CancelToken) -> Floats:
        return self._session.run({next(iter(self.inputs)): features[None]}, cancel)[0].ravel()

    def voiceprint(self, features: Floats, cancel: CancelToken) -> Voiceprint:
        return Voiceprint.unsearched(unit(self.run(features, cancel)), len(features) / 100)


def load(path: Path, name: str, cache: Cache, provider: Provider = on_cpu) -> FbankEmbedder:
    identity, place = (
        f"{cache.digest(path)[:16]}-fbank{VERSION}",
        "cpu" if provider is on_cpu else "cuda",
    )
    halves = cache.built(f"halves-{identity}", lambda target: campplus.split(path, target))
    is_split = any(halves.iterdir())
    loaded = campplus.SplitCampplus(halves, provider) if is_split else WholeNetwork(path, provider)
    ((input_name, (_, frames, _)),) = loaded.inputs.items()
    network: Network = loaded
    if isinstance(loaded, WholeNetwork) and isinstance(frames, int):
        network, family = WindowedNetwork(loaded.run, frames), loaded.metadata.get(QUANTISED_MARK)
        family = quantised_family(family)
    else:
        is_campplus = is_split or campplus.is_campplus(
            loaded.voiceprint(campplus.probe(), CancelToken()).embedding
        )
        family = "campplus" if is_campplus else None
    space = Space(f"{identity}-{place}-f32", name, place, family)
    return FbankEmbedder(space, Filterbank(input_name, loaded.metadata), network)


def quantised_family(source: str | None) -> str | None:
    return "campplus-w8a16" if source == "campplus" else None
