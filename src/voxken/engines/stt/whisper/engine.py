"""Loading Whisper, on the GPU if it was asked for."""

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, Transcript
from voxken.engines.stt.context import RecognizerContext
from voxken.engines.stt.whisper.loading import converted
from voxken.engines.stt.whisper.recognizer import Whisper
from voxken.runtime.cpu_fallback import CpuFallback
from voxken.runtime.session import on_cuda


def load(context: RecognizerContext) -> Recognizer:
    name, sources, threads = context.model or "base", context.sources, context.threads

    def on_gpu() -> Whisper:
        on_cuda(None)  # before a conversion that would be of no use
        return Whisper(converted(name, sources, half=True), threads, on_cuda)

    def on_processor() -> Whisper:
        return Whisper(converted(name, sources), threads)

    if context.provider == "cuda":
        return _WhisperOnGpu(CpuFallback("Whisper", "cuda", on_gpu, on_processor))
    return on_processor()


class _WhisperOnGpu:
    window = Whisper.window

    def __init__(self, whisper: CpuFallback[Whisper]) -> None:
        self._whisper, self.languages = whisper, whisper.model.languages
        self.concurrency = whisper.model.concurrency

    @property
    def summary(self) -> str:
        return self._whisper.model.summary

    @property
    def fallback(self) -> str | None:
        return self._whisper.reason

    def transcribe(self, audio: Audio, hints: Hints, cancel: CancelToken) -> Transcript:
        return self._whisper.run(lambda model: model.transcribe(audio, hints, cancel))
