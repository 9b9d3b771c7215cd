"""The answer to `describe`."""

from contextlib import suppress
from importlib.metadata import version
from typing import Any

from wyoming.info import AsrModel, AsrProgram, Attribution, Info, TtsProgram, TtsVoice

from voxken.app import Voxken
from voxken.core.errors import ModelUnavailable

AUTO_VOICE = "auto"


def info_of(voxken: Voxken) -> Info:
    about = {"attribution": Attribution("voxken", ""), "version": version("voxken")}

    def artifact(name: str, description: str) -> dict[str, Any]:
        return {"name": name, "description": description, "installed": True, **about}

    settings, wiring = voxken.settings, voxken.wiring()
    languages = list(settings.languages or wiring.recognizer().languages)
    model = AsrModel(**artifact(settings.model, settings.model), languages=languages)
    info = Info(asr=[AsrProgram(**artifact("voxken", "voxken"), models=[model])])
    with suppress(ModelUnavailable):  # without the speech extra, it only listens
        engines = wiring.speaking().engines
        spoken = sorted({code for engine in engines.values() for code in engine.languages})
        # Home Assistant sends no language with a text, so the voice's name carries it.
        voices = [
            TtsVoice(**artifact(f"{AUTO_VOICE}-{c}", "Automatic"), languages=[c]) for c in spoken
        ]
        voices += [
            TtsVoice(
                **artifact(voice, f"{voice} ({name})"),
                languages=[own] if own else [*engine.languages],
            )
            for name, engine in engines.items()
            for voice, own in engine.voices.items()
        ]
        program = artifact("voxken", "voxken")
        info.tts = [TtsProgram(**program, voices=voices, supports_synthesize_streaming=True)]
    return info
