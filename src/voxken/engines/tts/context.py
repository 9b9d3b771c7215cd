"""What every speech engine is made from."""

from dataclasses import dataclass

from voxken.core.speech_options import SpeechOptions
from voxken.runtime.catalogue import Entry
from voxken.runtime.sources import ModelSources


@dataclass(frozen=True, slots=True)
class EngineContext:
    sources: ModelSources
    options: SpeechOptions
    threads: int
    provider: str = "cpu"

    def has(self, entry: Entry) -> bool | None:
        """True if the model is here, False if it needs a download, None if that was refused."""
        if self.sources.present(entry):
            return True
        return None if self.sources.refused_today(entry) else False
