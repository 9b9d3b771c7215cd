"""What every recogniser is made from."""

from dataclasses import dataclass

from voxken.runtime.sources import ModelSources


@dataclass(frozen=True, slots=True)
class RecognizerContext:
    model: str  # what follows the engine's name and a colon in `--model`; it may be empty
    sources: ModelSources
    threads: int
    provider: str = "cpu"
