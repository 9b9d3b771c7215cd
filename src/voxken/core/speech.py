"""Speech out: what an engine is asked for, and what a caller gets."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Sound:
    """Mono float32 at any rate."""

    samples: Floats
    sample_rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate


@dataclass(frozen=True, slots=True)
class Phrase:
    """At most one sentence, in one language, with no markup."""

    text: str
    language: str
    voice: str | None = None  # one of the engine's own; None for its usual one in that language
    speed: float = 1.0
    # IPA for words whose spelling would mislead: Korean names in English. An engine may ignore it.
    pronunciations: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class SpeechChunk(Sound):
    """A part of a reply. All of one reply's chunks have the same rate."""

    engine: str = ""
    language: str = ""
    text: str = ""  # as given to the engine; empty for a later chunk of the same phrase


@dataclass(frozen=True, slots=True)
class VoiceInfo:
    name: str
    engine: str
    language: str | None  # None if it speaks all of the engine's
    installed: bool = True  # if not, the first reply in this voice downloads it


@dataclass(frozen=True, slots=True)
class Inventory:
    """The languages and voices that an engine could speak on this machine.

    Each is True if its files are here, and False if they must be downloaded first.
    """

    languages: Mapping[str, bool] = field(default_factory=dict)
    voices: Mapping[str, bool] = field(default_factory=dict)


class SpeechEngine(Protocol):
    """Making one loads nothing. `start` and `speak` are called from one thread, in that order.

    It may also have `inventory() -> Inventory`, which loads and downloads nothing.
    """

    @property
    def languages(self) -> Collection[str]: ...

    @property
    def voices(self) -> Mapping[str, str | None]:
        """Each voice's name and its language, or None if it speaks all of the engine's."""

    @property
    def speeds(self) -> tuple[float, float]:
        """The slowest and fastest that it speaks. Beyond them, voxken stretches its sound."""

    def longest_text(self, language: str) -> int:
        """The most characters in a phrase."""

    def start(self, language: str, voice: str | None) -> None:
        """Load what these need and is not yet loaded, or raise `ModelError` with the remedy."""

    def speak(self, phrase: Phrase, cancel: CancelToken) -> Iterator[Sound]: ...

    def stop(self) -> None: ...
