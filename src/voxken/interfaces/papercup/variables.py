"""papercup's environment variables as voxken's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voxken.settings import language_code

_USES_KOREAN = ("auto", "melotts", "xtts")
_FASTER_WHISPER_NAMES = {"turbo": "large-v3-turbo", "large": "large-v3"}
_ESPEAK_NAMES = {"cmn": "zh"}


def stt_settings(env: Mapping[str, str]) -> dict[str, Any]:
    usual = "small" if env.get("TTS_ENGINE", "").lower() in _USES_KOREAN else "base"
    model = env.get("WHISPER_MODEL") or env.get("VOXKEN_MODEL") or usual
    model = model.removeprefix("Systran/faster-whisper-")
    return _given(
        model=_FASTER_WHISPER_NAMES.get(model, model),
        beam=env.get("WHISPER_BEAM"),
        provider="cuda" if env.get("WHISPER_DEVICE") == "cuda" else None,
    )


def tts_settings(env: Mapping[str, str], engine: str) -> dict[str, Any]:
    # papercup's scripts run in its voice-stack folder, where it keeps the voices.
    stock = Path("models/kokoro-voices-v1.0.bin")
    voices = env.get("KOKORO_VOICES") or (stock.absolute() if stock.is_file() else None)
    korean = engine if engine in ("melotts", "xtts") else env.get("TTS_KO_ENGINE", "").lower()
    speech = _given(
        speed=env.get("KOKORO_SPEED" if engine == "auto" else f"{engine.upper()}_SPEED"),
        korean=korean,
        kokoro=_given(model=env.get("KOKORO_MODEL"), voices=voices),
        melotts=_given(
            python=env.get("MELOTTS_PYTHON"),
            language=env.get("MELOTTS_LANG"),
            speaker=env.get("MELOTTS_SPEAKER"),
            device=env.get("MELOTTS_DEVICE"),
        ),
        xtts=_given(
            python=env.get("XTTS_PYTHON"),
            language=env.get("XTTS_LANG"),
            model=env.get("XTTS_MODEL"),
            speaker=env.get("XTTS_SPEAKER"),
            reference=env.get("XTTS_REFERENCE_WAV"),
            device=env.get("XTTS_DEVICE"),
        ),
    )
    return {"speech": speech}


def kokoro_request(env: Mapping[str, str]) -> dict[str, str]:
    code = language_code(env.get("KOKORO_LANG", ""))
    return _given(voice=env.get("KOKORO_VOICE"), language=_ESPEAK_NAMES.get(code, code))


def is_prewarmed(env: Mapping[str, str], engine: str) -> bool:
    return env.get(f"{engine.upper()}_PREWARM", "1").lower() not in ("0", "false", "no")


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
