"""Kokoro as a speech engine."""

import json
import logging
from collections.abc import Iterator
from operator import methodcaller
from pathlib import Path

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.core.speech import Inventory, Phrase, Sound
from voxken.engines.tts.context import EngineContext
from voxken.engines.tts.espeak import marked_up
from voxken.engines.tts.kokoro.network import RATE, SplitKokoro, WholeKokoro
from voxken.engines.tts.kokoro.phonemes import can_read, reader_for
from voxken.engines.tts.kokoro.voices import (
    MOST_PHONEMES,
    USUAL_VOICES,
    all_voices,
    styles_of,
    voices_in,
)
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.cpu_fallback import CpuFallback
from voxken.runtime.session import on_cuda

log = logging.getLogger(__name__)

_CONVERTER_VERSION = 3  # raise it with any change to what `convert` writes
_LONGEST_TEXT = {"ja": 80, "zh": 80, "ko": 100}  # about 15 s, which bounds its memory


class Kokoro:
    languages = tuple(USUAL_VOICES)
    speeds = (0.5, 2.0)

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self.voices = all_voices()
        self._network: CpuFallback[SplitKokoro | WholeKokoro] | None = None

    @property
    def fallback(self) -> str | None:
        return self._network.reason if self._network else None

    def longest_text(self, language: str) -> int:
        return _LONGEST_TEXT.get(language, 240)

    def inventory(self) -> Inventory:
        context, own = self._context, self._context.options.kokoro
        place = own.voices or context.sources.present(CATALOGUE["kokoro-voices"])
        if (own.model and not own.model.is_file()) or (
            not place and context.has(CATALOGUE["kokoro-voices"]) is None
        ):
            return Inventory()
        is_here = bool(place and (own.model or context.has(CATALOGUE["kokoro"])))
        names = voices_in(place) if place else self.voices
        voices = {v: is_here for v, code in self.voices.items() if v in names and can_read(code)}
        return Inventory({c: is_here for c, v in USUAL_VOICES.items() if v in voices}, voices)

    def start(self, language: str, voice: str | None) -> None:
        reader_for(language)("가" if language == "ko" else "a")
        sources, options = self._context.sources, self._context.options.kokoro
        if self._network is None:
            # The voices first: without them, the model's 325 MB would be fetched for nothing.
            self._styles = options.voices or sources.get_unless_refused_today(
                CATALOGUE["kokoro-voices"]
            )
            tokenizer = json.loads(sources.get(CATALOGUE["kokoro-tokens"]).read_text("utf-8"))
            self._ids: dict[str, int] = tokenizer["model"]["vocab"]
        self._style(voice or USUAL_VOICES[language])
        provider = "cuda" if self._context.provider == "cuda" else "cpu"
        self._network = self._network or CpuFallback(
            "Kokoro", provider, self._load_on_gpu, self._load
        )

    def stop(self) -> None:
        network, self._network = self._network, None
        if network:
            network.model.close()

    def speak(self, phrase: Phrase, cancel: CancelToken) -> Iterator[Sound]:
        assert self._network
        voice = phrase.voice or USUAL_VOICES[phrase.language]
        styles = self._style(voice)
        for ids in self.batches(marked_up(phrase), phrase.language, voice):
            feeds = [0, *ids, 0], styles[len(ids) - 1][None], phrase.speed, cancel
            yield Sound(self._network.run(methodcaller("audio", *feeds)), RATE)

    def batches(self, text: str, language: str, voice: str) -> list[list[int]]:
        phonemes = reader_for(language, voice.startswith("b"))(text)
        known = "".join(symbol for symbol in phonemes if symbol in self._ids)
        return [[self._ids[symbol] for symbol in part] for part in within_limit(known)]

    def _style(self, voice: str) -> Floats:
        return styles_of(voice, self._styles)

    def _load_on_gpu(self) -> WholeKokoro:
        context = self._context
        path = context.options.kokoro.model or context.sources.get(CATALOGUE["kokoro"])
        return WholeKokoro(path, context.threads, on_cuda)

    def _load(self) -> SplitKokoro | WholeKokoro:
        context, entry = self._context, CATALOGUE["kokoro"]
        (digest,) = entry.files.values()
        own = context.options.kokoro.model or context.sources.in_folder(entry)
        if own and not (own.is_file() and context.sources.cache.digest(own) == digest):
            return WholeKokoro(own, context.threads)  # the converter knows only the hub's export

        def build(target: Path) -> None:
            from voxken.engines.tts.kokoro.convert import convert

            source = own or context.sources.get(entry)
            log.info("converting Kokoro for fast replies; this happens once")
            convert(source, target)

        folder = context.sources.cache.built(f"kokoro-{digest[:16]}-{_CONVERTER_VERSION}", build)
        return SplitKokoro(folder, context.threads)


def within_limit(phonemes: str) -> list[str]:
    """Halved between words until each part fits. Parts with nothing to say are dropped."""
    phonemes = " ".join(phonemes.split())
    if len(phonemes) <= MOST_PHONEMES:
        return [phonemes] if any(map(str.isalpha, phonemes)) else []
    middle = len(phonemes) // 2
    spaces = (place for place, symbol in enumerate(phonemes) if symbol == " ")
    cut = min(spaces, key=lambda place: abs(place - middle), default=middle)
    return within_limit(phonemes[:cut]) + within_limit(phonemes[cut:])
