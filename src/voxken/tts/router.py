"""Which engine says what."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from voxken.core.errors import InvalidInput, ModelError, ModelUnavailable
from voxken.core.speech import SpeechEngine
from voxken.core.speech_options import SpeechOptions, check_speed

log = logging.getLogger(__name__)

_GENERAL = ("kokoro", "piper", "supertonic")


@dataclass(frozen=True, slots=True)
class Route:
    engine: str
    voice: str | None
    fallback: str | None = None  # why it is not the first choice


@dataclass(frozen=True, slots=True)
class SpeechRequest:
    """What one reply asks for."""

    language: str | None = None
    voice: str | None = None
    engine: str | None = None
    speed: float = 1.0


class Router:
    """`start` loads an engine for a language and voice. `is_slow` judges one that is loaded."""

    def __init__(
        self,
        engines: Mapping[str, SpeechEngine],
        options: SpeechOptions,
        start: Callable[[str, str, str | None], object],
        is_slow: Callable[[str], bool],
    ) -> None:
        self._engines, self._options = engines, options
        self._start, self._is_slow = start, is_slow
        self._announced: set[str] = set()
        routed = (name for names in options.routes.values() for name in names)
        for name in (options.engine, options.korean, *routed):
            self.check(SpeechRequest(engine=name))
        for voice in options.voices.values():
            self.check(SpeechRequest(voice=voice))

    def check(self, request: SpeechRequest) -> None:
        check_speed(request.speed)
        if request.language is not None and not re.fullmatch("[a-z]{2,3}", request.language):
            raise InvalidInput(f"{request.language[:80]!r} is not a language code such as en or ko")
        if request.engine not in (None, "auto", *self._engines):
            known = ", ".join(self._engines)
            raise InvalidInput(f"no speech engine {request.engine!r}; choose auto, {known}")
        if request.voice is not None and not self._owners(request.voice):
            raise InvalidInput(f"no voice {request.voice[:80]!r}; `voxken voices` lists them")

    def language_of(self, voice: str) -> str | None:
        return self._engines[self._owners(voice)[0]].voices[voice]

    def candidates(self, language: str, request: SpeechRequest) -> list[Route]:
        options = self._options
        voice = options.voices.get(language)
        # Another language's voice may be asked to speak any but Korean, which it would garble.
        if request.voice and (
            self.language_of(request.voice) in (None, language)
            or language == request.language != "ko"
        ):
            voice = request.voice
        owners = self._owners(voice) if voice else []
        usual = (*_GENERAL, *options.commands)
        if language == "ko":  # Kokoro's Korean has an accent, so it comes last
            usual = (options.korean, "supertonic", *options.commands, "kokoro")
        names = [*owners, *options.routes.get(language, usual)]
        if (forced := request.engine or options.engine) != "auto" and (
            forced in owners or language in self._engines[forced].languages
        ):
            names = [forced]
        return [
            Route(name, voice if name in owners else None)
            for name in dict.fromkeys(names)
            if language in self._engines[name].languages
            or (name in owners and self._engines[name].voices[voice or ""] == language)
        ]

    def route(self, language: str, request: SpeechRequest) -> Route:
        """The first candidate that loads. A slow Kokoro comes last, unless its voice was named."""
        reasons, slow = [], None
        candidates = self.candidates(language, request)
        for each in candidates:
            try:
                self._start(each.engine, language, each.voice)
            except ModelError as error:
                reasons.append(f"{each.engine}: {error}")
                continue
            has_lighter = any(other.engine == "piper" for other in candidates)
            if each == Route("kokoro", None) and has_lighter and self._is_slow(each.engine):
                reasons.append("kokoro is slower than real time on this machine")
                slow = each
                continue
            if not reasons:
                return each
            why = f"{each.engine} speaks '{language}', as {'; '.join(reasons)}"
            return replace(each, fallback=self.announce(why))
        if slow:
            return slow
        remedy = (
            f"name a Piper voice for it with --voice or VOXKEN_SPEECH__VOICES__{language.upper()}"
        )
        raise ModelUnavailable(f"cannot speak '{language}': {'; '.join(reasons) or remedy}")

    def announce(self, message: str) -> str:
        """Logs each message once."""
        if message not in self._announced:
            self._announced.add(message)
            log.warning("%s", message)
        return message

    def _owners(self, voice: str) -> list[str]:
        return [name for name, engine in self._engines.items() if voice in engine.voices]
