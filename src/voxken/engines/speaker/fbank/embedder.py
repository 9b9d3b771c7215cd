"""Any 3D-Speaker or WeSpeaker ONNX file as an embedder."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from voxken.audio.spectrum import FRAME, HOP
from voxken.core.audio import Audio, Floats, unit
from voxken.core.cancel import CancelToken
from voxken.core.engines import Space, Voiceprint
from voxken.core.errors import ModelError
from voxken.engines.speaker.fbank import campplus
from voxken.engines.speaker.fbank.features import BINS, Filterbank, Network
from voxken.engines.speaker.fbank.windows import QUANTISED_MARK, WindowedNetwork
from voxken.runtime.cache import Cache
from voxken.runtime.session import Provider, Session, on_cpu

VERSION = 1  # of the front end; part of the space's id

_CONVERTER_VERSION = 2
_SAME = 0.99  # a cosine; int8 gives about 0.998
_FEWEST_SAMPLES = FRAME + 39 * HOP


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
    digest, place = cache.digest(path)[:16], "cpu" if provider is on_cpu else "cuda"
    # CAM++'s int8 layers move a score by under 0.01, so what was stored for float32 holds.
    space = partial(Space, f"{digest}-fbank{VERSION}-{place}-f32", name, place)
    halves = cache.built(
        f"campplus-{digest}-{place}-{_CONVERTER_VERSION}",
        partial(_convert_if_campplus, path, int8=provider is on_cpu),
    )
    if any(halves.iterdir()):
        network = campplus.SplitCampplus(halves, provider)
        return FbankEmbedder(space("campplus"), Filterbank("x", {}), network)
    whole = WholeNetwork(path, provider)
    ((input_name, (_, frames, _)),) = whole.inputs.items()
    filterbank = Filterbank(input_name, whole.metadata)
    if isinstance(frames, int):
        family = quantised_family(whole.metadata.get(QUANTISED_MARK))
        return FbankEmbedder(space(family), filterbank, WindowedNetwork(whole.run, frames))
    family = "campplus" if campplus.is_campplus(whole) else None
    return FbankEmbedder(space(family), filterbank, whole)


def _convert_if_campplus(source: Path, target: Path, *, int8: bool) -> None:
    """Leaves `target` empty unless the converted graphs give the same answer as `source`."""
    from voxken.audio import decode, samples
    from voxken.engines.speaker.fbank.campplus_graph import convert

    whole = WholeNetwork(source)
    speech = decode.load(samples.SHORT_SENTENCE, None, 30)
    with suppress(Exception):  # any other network runs whole
        if campplus.is_campplus(whole):
            convert(source, target, int8=int8)
            given = features_of(speech, Filterbank(next(iter(whole.inputs)), whole.metadata))
            expected = whole.voiceprint(given, CancelToken()).embedding
            own, features = campplus.SplitCampplus(target), features_of(speech, Filterbank("x", {}))
            if own.voiceprint(features, CancelToken()).embedding @ expected > _SAME:
                return
    for path in target.iterdir():
        path.unlink()


def quantised_family(source: str | None) -> str | None:
    return "campplus-w8a16" if source == "campplus" else None
