"""Supertonic 3, through its makers' package: Korean and thirty other languages."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np

from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError, first_line, needing_extra
from voxken.core.speech import Inventory, Phrase, Sound
from voxken.engines.tts.context import EngineContext
from voxken.runtime.catalogue import CATALOGUE

_USUAL_VOICE, _USUAL_SPEED, _STEPS = "F1", 1.05, 8
_LANGUAGES = (
    "ar bg cs da de el en es et fi fr hi hr hu id it ja ko lt lv nl pl pt ro ru sk sl sv tr uk vi"
)


class _Interruptible:
    """The package runs its estimator once a step, with no way to stop; this is the way in."""

    def __init__(self, session: Any, cancel: CancelToken) -> None:
        self._session, self._cancel = session, cancel

    def run(self, *arguments: Any) -> Any:
        self._cancel.raise_if_set()
        return self._session.run(*arguments)


class Supertonic:
    languages = tuple(_LANGUAGES.split())
    speeds = (0.7, 1.9)

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self.voices = {f"{sex}{number}": None for sex in "FM" for number in range(1, 6)}
        self._tts: Any = None
        self._styles: dict[str, Any] = {}

    def longest_text(self, language: str) -> int:
        return 120 if language in ("ko", "ja") else 300

    def inventory(self) -> Inventory:
        if (is_here := self._context.has(CATALOGUE["supertonic"])) is None:
            return Inventory()
        return Inventory(*(dict.fromkeys(each, is_here) for each in (self.languages, self.voices)))

    def start(self, language: str, voice: str | None) -> None:
        voice = voice or _USUAL_VOICE
        if voice in self._styles:
            return
        folder = self._context.sources.get_unless_refused_today(CATALOGUE["supertonic"])
        with needing_extra("speech"):
            from supertonic import TTS

        try:
            self._tts = self._tts or TTS(
                "supertonic-3", folder, False, intra_op_num_threads=self._context.threads
            )
            self._styles[voice] = self._tts.get_voice_style(voice)
        except Exception as error:
            raise ModelError(
                f"cannot load Supertonic from {folder}: {first_line(error)}"
            ) from error

    def stop(self) -> None:
        self._tts, self._styles = None, {}

    def speak(self, phrase: Phrase, cancel: CancelToken) -> Iterator[Sound]:
        model, style = copy(self._tts.model), self._styles[phrase.voice or _USUAL_VOICE]
        model.vector_est_ort = _Interruptible(model.vector_est_ort, cancel)
        _, unknown = model.text_processor.validate_text(phrase.text)
        text = phrase.text.translate(dict.fromkeys(map(ord, unknown), " "))
        if not any(map(str.isalnum, text)):
            return
        try:
            wave, seconds = model(
                [text], style, _STEPS, _USUAL_SPEED * phrase.speed, phrase.language
            )
        except Exception as error:
            cancel.raise_if_set()
            raise ModelError(f"Supertonic failed: {type(error).__name__}") from error
        rate = model.sample_rate
        yield Sound(np.asarray(wave[0, : int(seconds[0] * rate)], np.float32), rate)
