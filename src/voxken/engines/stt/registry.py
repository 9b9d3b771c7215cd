"""Choosing and loading a recogniser by name."""

from pathlib import Path

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, Transcript
from voxken.core.errors import ModelError, needing_extra
from voxken.engines.stt.sensevoice import SenseVoice
from voxken.engines.stt.whisper.loading import converted
from voxken.engines.stt.whisper.recognizer import Whisper
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.cpu_fallback import CpuFallback
from voxken.runtime.session import on_cuda
from voxken.runtime.sources import ModelSources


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
