"""XTTS-v2 as a sidecar, set up by the XTTS_* variables. It never accepts the licence."""

from __future__ import annotations

import os
import sys
from typing import Any

from framing import Pipes, serve_speech


def main() -> None:
    pipes = Pipes()
    import librosa
    import numpy as np
    import torch
    from TTS.api import TTS

    name, language = os.environ["XTTS_MODEL"], os.environ["XTTS_LANG"]
    try:
        if os.path.isdir(name):
            tts = TTS(model_path=name, config_path=os.path.join(name, "config.json"))
        else:
            tts = TTS(name, progress_bar=False)
    except EOFError:  # it asked the licence question, and stdin is empty
        sys.exit(
            "\nXTTS-v2 is for non-commercial use, under the Coqui Public Model License. "
            "If you accept that licence, set COQUI_TOS_AGREED=1."
        )
    tts = tts.to(os.environ["XTTS_DEVICE"])
    model, speed = tts.synthesizer.tts_model, float(os.environ["XTTS_SPEED"])
    if reference := os.environ.get("XTTS_REFERENCE_WAV"):
        # Read here, once: XTTS's own reader needs FFmpeg's libraries, and runs for every sentence.
        samples, rate = librosa.load(reference, sr=22_050, duration=30)
        clip = torch.from_numpy(samples)[None].to(model.device)
        voice = model.get_gpt_cond_latents(clip, rate), model.get_speaker_embedding(clip, rate)
    elif (speaker := os.environ["XTTS_SPEAKER"]) in model.speaker_manager.speakers:
        stored = model.speaker_manager.speakers[speaker]
        voice = stored["gpt_cond_latent"], stored["speaker_embedding"]
    else:
        sys.exit(f"XTTS has no speaker '{speaker}', only: {', '.join(tts.speakers)}")

    def speak(text: str) -> tuple[Any, dict[str, Any]]:
        made = model.inference(text, language, *voice, speed=speed)
        return np.asarray(made["wav"], np.float32), {"lang": language}

    serve_speech(pipes, speak, tts.synthesizer.output_sample_rate)


if __name__ == "__main__":
    main()
