"""Every setting: from arguments, then VOXKEN_* variables, then settings.toml in the home."""

import locale
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from voxken.core.enrolment import FlowLimits, GateLimits
from voxken.core.errors import InvalidInput
from voxken.core.live import ListenOptions
from voxken.core.npu_options import NpuOptions
from voxken.core.serve_options import ServeOptions
from voxken.core.speech_options import SpeechOptions
from voxken.setting_sources import listed, merged, read_file, read_variables

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def language_code(tag: str) -> str:
    """ "ko" from "KO", "ko-KR", "ko_KR.UTF-8", or "Korean_Korea" as Windows has it."""
    word = re.split("[-_. ]", tag.strip().lower())[0]
    if len(word) > 3:  # a name, not a code
        return "zh" if word == "chinese" else locale.normalize(word).partition("_")[0].lower()
    return word


def system_language() -> str:
    named = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    return language_code(next(filter(None, named), None) or locale.getlocale()[0] or "en")


def _allowed_cpus() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A container limited with --cpus still sees every core, and a thread for each would crawl.
    with suppress(OSError, ValueError):
        quota, period = map(int, CPU_QUOTA.read_text().split())
        count = min(count or 1, -(-quota // period))
    return count or 1


def _default_home() -> Path:
    return platformdirs.user_data_path("voxken", appauthor=False)


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise ValueError(f"there is no folder {folder}")
    return folder


_Place = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
_Texts = Annotated[tuple[str, ...], BeforeValidator(listed)]


class Settings(BaseModel):
    """docs/reference/settings.md describes each."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)

    home: _Place = Field(default_factory=_default_home)
    models: Annotated[_Place, AfterValidator(_existing)] | None = None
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
        fields = {name: field.annotation for name, field in type(self).model_fields.items()}
        variables = read_variables(os.environ, fields)
        home = values.get("home") or variables.get("home") or _default_home()
        file = read_file(path := Path(home).expanduser() / "settings.toml")
        try:
            super().__init__(**merged(merged(file, variables), values))
        except ValidationError as error:
            first = error.errors()[0]
            name, *_ = keys = list(map(str, first["loc"]))
            is_filed = name in file and name not in variables | values
            is_unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
            fault = "there is no such setting" if is_unknown else first["msg"]
            raise InvalidInput(
                f"the setting '{'.'.join(keys)}'{f' in {path}' * is_filed} is wrong: "
                + fault.removeprefix("Value error, ")
            ) from None
