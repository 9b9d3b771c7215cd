"""Choosing and loading each engine by name."""

import logging
from pathlib import Path

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.engines import Embedder, Hints, Recognizer, Segmenter, SpeechDetector, Transcript
from voxken.core.errors import ModelError, ModelUnavailable, needing_extra
from voxken.engines.speaker.fbank import embedder as fbank
from voxken.engines.speaker.ge2e.embedder import Ge2eEmbedder
from voxken.engines.speaker.segmentation import Segmentation
from voxken.engines.stt.sensevoice import SenseVoice
from voxken.engines.stt.whisper.loading import JOB, converted
from voxken.engines.stt.whisper.recognizer import Whisper
from voxken.engines.vad.silero import Silero
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.cpu_fallback import CpuFallback
from voxken.runtime.session import Provider, on_cpu, on_cuda
from voxken.runtime.sources import ModelSources

log = logging.getLogger(__name__)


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


def load_detector(sources: ModelSources) -> SpeechDetector:
    return Silero.converted(sources.get(CATALOGUE["silero"]), sources.cache)


def load_segmenter(sources: ModelSources) -> Segmenter:
    return Segmentation(sources.get(CATALOGUE["segmentation"]), sources.cache)


def load_recognizer(
    name: str, sources: ModelSources, threads: int, provider: str = "cpu"
) -> Recognizer:
    if name == "sensevoice" or (Path(name).expanduser() / "tokens.txt").is_file():
        with needing_extra("sensevoice"):  # before its download
            import sherpa_onnx  # noqa: F401

        folder = sources.get(CATALOGUE[name]) if name == "sensevoice" else Path(name).expanduser()
        return SenseVoice(folder, threads, sources.cache)

    def on_gpu() -> Recognizer:
        on_cuda(None)  # before a conversion that would be of no use
        return Whisper(converted(name, sources, half=True), threads, on_cuda)

    def on_processor() -> Recognizer:
        folder = converted(name, sources)
        try:
            return Whisper(folder, threads)
        except (ModelError, OSError, ValueError, EOFError) as error:
            raise ModelError(f"{error}. Delete {folder} to convert the model again.") from error

    return (
        _GpuRecognizer(CpuFallback("Whisper", provider, on_gpu, on_processor))
        if provider == "cuda"
        else on_processor()
    )


class _GpuRecognizer:
    def __init__(self, model: CpuFallback[Recognizer]) -> None:
        self._whisper, self.languages = model, model.model.languages

    @property
    def summary(self) -> str:
        return self._whisper.model.summary

    @property
    def fallback(self) -> str | None:
        return self._whisper.reason

    def transcribe(self, audio: Audio, hints: Hints, cancel: CancelToken) -> Transcript:
        return self._whisper.run(lambda model: model.transcribe(audio, hints, cancel))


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
