"""Engines in a process of their own: MeloTTS, XTTS-v2, or any command with the same framing."""

import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO

import numpy as np
from pydantic_core import from_json

from voxken.audio.decode import RATES
from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError, ModelUnavailable
from voxken.core.speech import Inventory, Phrase, Sound
from voxken.core.speech_options import CommandOptions
from voxken.engines.tts.context import EngineContext
from voxken.engines.tts.scripts.framing import REQUEST, SPEECH
from voxken.runtime.child import Child, Program, read_exactly

_SCRIPTS = Path(__file__).parent / "scripts"
_MOST_SAMPLES, _LONGEST_LINE = 1 << 24, 1 << 16


@dataclass(frozen=True, slots=True)
class _Setup:
    program: Program
    language: str
    speed: float = 1.0
    longest_text: int = 200
    problem: str = ""  # why it cannot start


class Sidecar:
    """Language, voice and speed are not on the wire, so each process has one of each."""

    def __init__(self, setup: _Setup, timeout: float) -> None:
        self._setup, self._timeout = setup, timeout
        self.languages, self.speeds = (setup.language,), (setup.speed, setup.speed)
        self.voices: dict[str, str] = {}
        self._child, self._numbers = Child(setup.program), count(1)

    def longest_text(self, language: str) -> int:
        return self._setup.longest_text

    def inventory(self) -> Inventory:
        is_usable = not self._setup.problem and any(
            map(shutil.which, self._setup.program.command[:1])
        )
        return Inventory({self._setup.language: True} if is_usable else {})

    def start(self, language: str, voice: str | None) -> None:
        if self._setup.problem:
            raise ModelUnavailable(self._setup.problem)
        self._child.start()

    def stop(self) -> None:
        self._child.stop()

    def speak(self, phrase: Phrase, cancel: CancelToken) -> Iterator[Sound]:
        number, text = next(self._numbers), phrase.text.encode()
        request = REQUEST.pack(number, len(text)) + text
        reply = self._child.ask(
            request, lambda pipe: read_reply(pipe, number), self._timeout, cancel
        )
        if isinstance(reply, str):
            raise ModelError(f"{self._setup.program.name} failed: {reply}")
        yield reply


def read_reply(pipe: IO[bytes], expected: int) -> Sound | str:
    """The sound, or the sidecar's reason for giving none."""
    number, flags, length, rate = SPEECH.unpack(read_exactly(pipe, SPEECH.size))
    if length > _MOST_SAMPLES or (flags & 1 and rate not in RATES):
        raise ValueError(f"{length} samples at {rate} Hz")
    samples = np.frombuffer(read_exactly(pipe, 2 * length), "<i2") / np.float32(32768)
    fields = from_json(pipe.readline(_LONGEST_LINE))
    if not isinstance(fields, dict) or fields.get("id", number) != expected:
        raise ValueError("a reply to another request")
    return Sound(samples, rate) if flags & 1 else " ".join(str(fields.get("error")).split())[:200]


def command(name: str, options: CommandOptions, context: EngineContext) -> Sidecar:
    setup = _Setup(Program(name, options.command), options.language)
    return Sidecar(setup, context.options.sidecar_timeout)


def melotts(context: EngineContext) -> Sidecar:
    own, speed = context.options.melotts, context.options.speed
    code = own.language.upper()
    variables = {"LANG": code, "SPEAKER": own.speaker, "DEVICE": own.device, "SPEED": speed}
    program, problem = _script("melotts", own.python, variables)
    return Sidecar(_Setup(program, own.code, speed, 120, problem), context.options.sidecar_timeout)


def xtts(context: EngineContext) -> Sidecar:
    own, speed = context.options.xtts, context.options.speed
    variables = {
        "LANG": own.language, "MODEL": own.model, "SPEAKER": own.speaker, "DEVICE": own.device,
        "REFERENCE_WAV": own.reference, "SPEED": speed,
    }  # fmt: skip
    program, problem = _script("xtts", own.python, variables)
    if own.reference and not own.reference.is_file():
        problem = f"XTTS's reference recording {own.reference} does not exist"
    longest = 70 if own.code in ("ja", "zh") else 95 if own.code == "ko" else 160
    setup = _Setup(program, own.code, speed, longest, problem)
    return Sidecar(setup, context.options.sidecar_timeout)


def _script(name: str, python: Path | None, variables: Mapping[str, object]) -> tuple[Program, str]:
    own = {f"{name.upper()}_{key}": str(value or "") for key, value in variables.items()}
    command = [os.path.expanduser(python or ""), str(_SCRIPTS / f"run_{name}.py")]
    unset = (
        f"{name} needs an environment of its own (see docs/guides/speech.md); "
        f"name its interpreter in VOXKEN_SPEECH__{name.upper()}__PYTHON"
    )
    return Program(name, command, os.environ | own, start_seconds=1800), "" if python else unset
