"""Piper: light, and with voices for many languages."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError, first_line, needing_extra
from voxken.core.speech import Inventory, Phrase, Sound
from voxken.engines.tts.context import EngineContext
from voxken.engines.tts.espeak import marked_up
from voxken.runtime.catalogue import CATALOGUE, Entry
from voxken.runtime.session import Session

_USUAL_VOICE = "en_US-ljspeech-medium"
_NAME = re.compile(r"([a-z]{2,3})_([A-Z]{2})-(\w+)-(x_low|low|medium|high)")
_MOST_LOADED = 4


class _Voices(Mapping[str, str]):
    """Any well-formed name is a voice, which is looked for when it is first used."""

    def __init__(self, listed: list[str]) -> None:
        self._listed = listed

    def __getitem__(self, name: str) -> str:
        if parts := _NAME.fullmatch(name):
            return parts[1]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)


class Piper:
    speeds = (0.5, 2.0)

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        chosen = [_USUAL_VOICE, *filter(_NAME.fullmatch, context.options.voices.values())]
        self.voices = _Voices(list(dict.fromkeys(chosen)))
        self.languages = self._usual = {self.voices[name]: name for name in chosen}
        self._loaded: dict[str, tuple[Any, Session]] = {}

    def longest_text(self, language: str) -> int:
        return 240

    def inventory(self) -> Inventory:
        from huggingface_hub.constants import HF_HUB_CACHE

        sources = self._context.sources
        files = list(Path(HF_HUB_CACHE).glob("models--rhasspy--piper-voices/snapshots/**/*.onnx"))
        files += sources.folder.glob("piper/*/*.onnx") if sources.folder else []
        names = [*self.voices, *sorted(file.stem for file in files if file.stem in self.voices)]
        here = {name: sources.present(self._entry(name)) is not None for name in names}
        listed = list(self.voices)
        return Inventory(
            {language: here[name] for language, name in self._usual.items()},
            {name: is_here for name, is_here in here.items() if is_here or name in listed},
        )

    def start(self, language: str, voice: str | None) -> None:
        self._voice(voice or self._usual[language])

    def stop(self) -> None:
        self._loaded.clear()

    def speak(self, phrase: Phrase, cancel: CancelToken) -> Iterator[Sound]:
        reader, session = self._voice(phrase.voice or self._usual[phrase.language])
        config = reader.config
        scales = [config.noise_scale, config.length_scale / phrase.speed, config.noise_w_scale]
        for phonemes in filter(None, reader.phonemize(marked_up(phrase))):
            ids = reader.phonemes_to_ids([p for p in phonemes if p in config.phoneme_id_map])
            feeds = {
                "input": np.array([ids]),
                "input_lengths": np.array([len(ids)]),
                "scales": np.array(scales, np.float32),
                "sid": np.array([0]),
            }
            samples = session.run({name: feeds[name] for name in session.inputs}, cancel)[0]
            yield Sound(samples.ravel(), config.sample_rate)

    def _voice(self, name: str) -> tuple[Any, Session]:
        if name not in self._loaded:
            if len(self._loaded) >= _MOST_LOADED:
                del self._loaded[next(iter(self._loaded))]
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def _entry(self, name: str) -> Entry:
        entry = CATALOGUE["piper"]
        if name == _USUAL_VOICE:
            return entry
        locale, person, quality = name.split("-")
        path = f"{self.voices[name]}/{locale}/{person}/{quality}/{name}.onnx"
        return replace(entry, local=f"piper/{name}", files={f"{path}.json": "", path: ""})

    def _load(self, name: str) -> tuple[Any, Session]:
        with needing_extra("speech"):
            from piper import PiperConfig, PiperVoice

        folder = self._context.sources.get(self._entry(name))
        try:
            config = PiperConfig.from_dict(json.loads((folder / f"{name}.onnx.json").read_bytes()))
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(f"cannot read Piper's '{name}': {first_line(error)}") from error
        return PiperVoice(None, config), Session(folder / f"{name}.onnx", self._context.threads)
