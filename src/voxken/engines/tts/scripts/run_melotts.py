"""MeloTTS as a sidecar, set up by the MELOTTS_* variables."""

from __future__ import annotations

import os
from typing import Any

from framing import Pipes, serve_speech


def main() -> None:
    pipes = Pipes()
    from melo.api import TTS

    language = os.environ.get("MELOTTS_LANG", "KR").upper()
    model = TTS(language=language, device=os.environ.get("MELOTTS_DEVICE", "cpu"))
    speakers = dict(model.hps.data.spk2id.items())
    wanted = os.environ.get("MELOTTS_SPEAKER")
    speaker = wanted if wanted in speakers else next(iter(speakers))
    speed = float(os.environ.get("MELOTTS_SPEED", 1))

    def speak(text: str) -> tuple[Any, dict[str, Any]]:
        samples = model.tts_to_file(text, speakers[speaker], speed=speed, quiet=True)
        return samples, {"lang": language, "speaker": speaker}

    # Its language model and dictionary load at the first text, which would then time out.
    speak("안녕하세요." if language == "KR" else "1.")
    serve_speech(pipes, speak, model.hps.data.sampling_rate)


if __name__ == "__main__":
    main()
