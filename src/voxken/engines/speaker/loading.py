"""Loading the segmenter, and the speaker model by name."""

import logging
from pathlib import Path

from voxken.core.engines import Embedder, Segmenter
from voxken.core.errors import ModelError, ModelUnavailable
from voxken.engines.speaker.fbank import embedder as fbank
from voxken.engines.speaker.ge2e.embedder import Ge2eEmbedder
from voxken.engines.speaker.segmentation import Segmentation
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.session import Provider, on_cpu
from voxken.runtime.sources import ModelSources

log = logging.getLogger(__name__)


def load_segmenter(sources: ModelSources) -> Segmenter:
    return Segmentation(sources.get(CATALOGUE["segmentation"]), sources.cache)


def load_embedder(name: str, sources: ModelSources, provider: Provider = on_cpu) -> Embedder:
    if name == "auto":
        try:
            sources.get_unless_refused_today(CATALOGUE["campplus"])
        except ModelUnavailable as refusal:
            log.warning("using the standby speaker model, which misses more owners: %s", refusal)
            return load_embedder("ge2e", sources, provider)
        return load_embedder("campplus", sources, provider)
    if name == "ge2e":
        if provider is not on_cpu:
            raise ModelError("the standby speaker model has no other provider")
        entry = CATALOGUE[name]
        assert entry.release
        return Ge2eEmbedder(sources.get(entry), entry.release.sha256, sources.cache)
    path = speaker_file(name, sources)
    return fbank.load(path, name if name == "campplus" else path.stem, sources.cache, provider)


def speaker_file(name: str, sources: ModelSources) -> Path:
    if name == "campplus":
        return sources.get(CATALOGUE[name])
    given = Path(name).expanduser()
    places = [given]
    if sources.folder:
        places += [sources.folder / name, sources.folder / f"{name}.onnx"]
    if given.is_dir() and len(inside := list(given.glob("*.onnx"))) == 1:
        places += inside
    if path := next((place for place in places if place.is_file()), None):
        return path
    raise ModelError(f"no speaker model '{name}': give auto, campplus, ge2e or one ONNX file")
