"""Getting any model ready by name. Each kind of engine loads in its own folder."""

from pathlib import Path

from voxken.engines.speaker.loading import load_embedder, load_segmenter, speaker_file
from voxken.engines.stt.registry import load_recognizer
from voxken.engines.stt.whisper.loading import JOB, converted
from voxken.engines.vad.loading import load_detector
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources

__all__ = [
    "load_detector",
    "load_embedder",
    "load_recognizer",
    "load_segmenter",
    "prepare",
    "speaker_file",
]


def prepare(name: str, sources: ModelSources) -> Path:
    """Download a model, and convert it if a turn uses it. Damaged downloads are replaced."""
    if entry := CATALOGUE.get(name):
        path = sources.get(entry)
        if name in ("campplus", "ge2e"):
            load_embedder(name, sources)
        elif load := {"silero": load_detector, "segmentation": load_segmenter}.get(name):
            load(sources)
        if entry.job != JOB:
            return path
    return converted(name, sources)
