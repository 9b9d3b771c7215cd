"""Getting any model ready by name. Each kind of engine loads in its own folder."""

from pathlib import Path

from voxken.engines.speaker.loading import load_embedder, load_segmenter
from voxken.engines.stt.registry import ENGINES, engine_of, load_recognizer
from voxken.engines.stt.whisper.loading import JOB, converted
from voxken.engines.vad.loading import load_detector
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources


def prepare(name: str, sources: ModelSources) -> Path | None:
    """Download a model, and convert it if a turn uses it. Damaged downloads are replaced.

    Returns where it is, unless only a plug-in knows.
    """
    if entry := CATALOGUE.get(name):
        path = sources.get(entry)
        if name in ("campplus", "ge2e"):
            load_embedder(name, sources)
        elif load := {"silero": load_detector, "segmentation": load_segmenter}.get(name):
            load(sources)
        if entry.job != JOB:
            return path
    engine, model = engine_of(name)
    if engine is ENGINES["whisper"]:
        return converted(model or "base", sources)
    load_recognizer(name, sources, threads=1)  # an engine fetches what it needs as it loads
    return Path(model) if model else None
