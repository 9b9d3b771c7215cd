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

    settings = voxken.settings
    languages = list(settings.languages or voxken.languages())
    model = AsrModel(**artifact(settings.model, settings.model), languages=languages)
    info = Info(asr=[AsrProgram(**artifact("voxken", "voxken"), models=[model])])
    with suppress(ModelUnavailable):  # without the speech extra, it only listens
        engines = voxken.speech_engines()
        spoken = sorted({code for codes in engines.values() for code in codes})
        # Home Assistant sends no language with a text, so the voice's name carries it.
        voices = [
            TtsVoice(**artifact(f"{AUTO_VOICE}-{c}", "Automatic"), languages=[c]) for c in spoken
        ]
        voices += [
            TtsVoice(
                **artifact(voice.name, f"{voice.name} ({voice.engine})"),
                languages=[voice.language] if voice.language else engines[voice.engine],
            )
            for voice in voxken.voices()
        ]
        program = artifact("voxken", "voxken")
        info.tts = [TtsProgram(**program, voices=voices, supports_synthesize_streaming=True)]
    return info
