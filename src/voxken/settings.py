"""Every setting: from arguments, then VOXKEN_* variables, then settings.toml in the home."""

import locale
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from voxken.core.enrolment import FlowLimits, GateLimits
from voxken.core.errors import InvalidInput
from voxken.core.live import ListenOptions
from voxken.core.npu_options import NpuOptions
from voxken.core.serve_options import ServeOptions
from voxken.core.speech_options import SpeechOptions

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def language_code(tag: str) -> str:
    """ "ko" from "KO", "ko-KR" or "ko_KR.UTF-8"."""
    return re.split("[-_.]", tag.strip().lower())[0]


def system_language() -> str:
    named = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    return language_code(next(filter(None, named), None) or locale.getlocale()[0] or "en")


def _listed(value: Any) -> Any:
    return [s.strip() for s in value.split(",") if s.strip()] if isinstance(value, str) else value


def _allowed_cpus() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A container limited with --cpus still sees every core, and a thread for each would crawl.
    with suppress(OSError, ValueError):
        quota, period = map(int, CPU_QUOTA.read_text().split())
        count = min(count or 1, -(-quota // period))
    return count or 1


def _default_home() -> Path:
    return platformdirs.user_data_path("voxken", appauthor=False)


_Place = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
_Texts = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)]


class Settings(BaseSettings):
    """docs/reference/settings.md describes each."""

    model_config = SettingsConfigDict(
        env_prefix="VOXKEN_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    home: _Place = Field(default_factory=_default_home)
    models: _Place | None = None
    cache: _Place = Field(default_factory=lambda: platformdirs.user_cache_path("voxken", False))
    threads: int = Field(default_factory=_allowed_cpus, ge=1, le=256)
    model: str = "base"
    speaker_model: str = "auto"
    provider: Literal["auto", "cpu", "cuda", "qnn"] = "auto"
    npu_bundle: _Place | None = None
    spoof_model: _Place | None = None
    language: str | None = None
    languages: _Texts = ()
    vocabulary: _Texts = ()
    beam: int = Field(1, ge=1, le=16)
    serial: bool = False
    max_turn_seconds: float = Field(300, gt=0)
    microphone: str | None = None
    loudspeaker: str | None = None
    gates: GateLimits = GateLimits()
    enrolment: FlowLimits = FlowLimits()
    listen: ListenOptions = ListenOptions()
    serve: ServeOptions = ServeOptions()
    npu: NpuOptions = NpuOptions()
    speech: SpeechOptions = SpeechOptions()

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InvalidInput(f"the setting '{where}' is wrong: {first['msg']}") from None
        except (OSError, ValueError) as error:
            raise InvalidInput(f"cannot read the settings: {error}") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        home = init_settings().get("home") or env_settings().get("home") or _default_home()
        file = TomlConfigSettingsSource(settings_cls, Path(home).expanduser() / "settings.toml")
        return init_settings, env_settings, file
