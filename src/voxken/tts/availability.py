"""Which voices and languages are offered to callers, who may be strangers on the network."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from voxken.core.speech import Inventory, SpeechEngine, VoiceInfo
from voxken.core.speech_options import SpeechOptions


@dataclass(frozen=True, slots=True)
class AvailableVoices:
    """Only what is installed, or what the settings would have downloaded anyway."""

    voices: list[VoiceInfo]
    languages: dict[str, list[str]]  # by engine


def inventory_of(engine: SpeechEngine) -> Inventory:
    """An engine that does not say is taken to have all that it lists."""
    if own := getattr(engine, "inventory", None):
        inventory: Inventory = own()
        return inventory
    return Inventory(dict.fromkeys(engine.languages, True), dict.fromkeys(engine.voices, True))


def without(
    inventory: Inventory, engine: SpeechEngine, language: str, voice: str | None
) -> Inventory:
    """What is left after a voice, or with None a whole language, has failed to load."""
    lost = {voice} if voice else {name for name, own in engine.voices.items() if own == language}
    return Inventory(
        {code: here for code, here in inventory.languages.items() if voice or code != language},
        {name: here for name, here in inventory.voices.items() if name not in lost},
    )


def available_voices(
    engines: Mapping[str, SpeechEngine],
    inventories: Mapping[str, Inventory],
    options: SpeechOptions,
    usual: Iterable[str],
) -> AvailableVoices:
    """`usual` is the engine that speaks English: the first reply downloads it in any case."""
    routed = (name for names in options.routes.values() for name in names)
    chosen = {*usual, options.engine, *routed, *options.prewarm}
    available = AvailableVoices([], {})
    for name, inventory in inventories.items():
        available.voices.extend(
            VoiceInfo(voice, name, engines[name].voices[voice], installed)
            for voice, installed in inventory.voices.items()
            if installed or name in chosen or voice in options.voices.values()
        )
        codes = [
            code
            for code, installed in inventory.languages.items()
            if installed or name in chosen or options.voices.get(code) in inventory.voices
        ]
        if codes:
            available.languages[name] = codes
    return available
