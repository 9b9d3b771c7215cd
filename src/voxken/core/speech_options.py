"""The settings of speech out. docs/guides/speech.md describes each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from voxken.core.errors import InvalidInput, TextTooLong


def check_speed(speed: float) -> None:
    if not 0.25 <= speed <= 4:
        raise InvalidInput("the speed must be from 0.25 to 4")


@dataclass(frozen=True, slots=True)
class KokoroOptions:
    model: Path | None = None
    voices: Path | None = None  # a folder of NAME.bin, or one NumPy archive


@dataclass(frozen=True, slots=True)
class MeloOptions:
    python: Path | None = None  # an interpreter that has MeloTTS
    language: str = "KR"
    speaker: str | None = None
    device: str = "cpu"

    @property
    def code(self) -> str:
        """The language as voxken names it."""
        return {"KR": "ko", "JP": "ja"}.get(self.language.upper(), self.language[:2].lower())


@dataclass(frozen=True, slots=True)
class XttsOptions:
    python: Path | None = None  # an interpreter that has coqui-tts
    language: str = "ko"
    model: str = "tts_models/multilingual/multi-dataset/xtts_v2"
    speaker: str = "Daisy Studious"
    reference: Path | None = None  # a recording to clone, in place of `speaker`
    device: str = "cpu"

    @property
    def code(self) -> str:
        """The language as voxken names it."""
        return self.language[:2]


@dataclass(frozen=True, slots=True)
class CommandOptions:
    """Any program that speaks the sidecar framing."""

    command: tuple[str, ...]
    language: str


@dataclass(frozen=True, slots=True)
class SpeechOptions:
    engine: str = "auto"
    korean: str = "supertonic"
    routes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # language -> engines
    voices: Mapping[str, str] = field(default_factory=dict)  # language -> voice
    speed: float = 1.0
    prewarm: tuple[str, ...] = ()
    max_characters: int = 20_000
    sidecar_timeout: float = 60.0
    kokoro: KokoroOptions = KokoroOptions()
    melotts: MeloOptions = MeloOptions()
    xtts: XttsOptions = XttsOptions()
    commands: Mapping[str, CommandOptions] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_speed(self.speed)
        if self.max_characters < 1:
            raise InvalidInput("max_characters must be at least 1")
        if not self.sidecar_timeout > 0:
            raise InvalidInput("sidecar_timeout must be more than 0 seconds")

    def check_length(self, characters: int) -> None:
        if characters > self.max_characters:
            raise TextTooLong(
                f"the text is longer than the limit of {self.max_characters} characters"
            )
