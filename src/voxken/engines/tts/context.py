"""What every speech engine is made from."""

from dataclasses import dataclass

from voxken.core.speech_options import SpeechOptions
from voxken.runtime.sources import ModelSources


@dataclass(frozen=True, slots=True)
class EngineContext:
    sources: ModelSources
    options: SpeechOptions
    threads: int
    provider: str = "cpu"
