"""The two request loops."""

import logging
import os
import time
from typing import Any

import numpy as np

from voxken.app import Voxken
from voxken.core.audio import SAMPLE_RATE, Floats
from voxken.core.errors import AudioTooLong, first_line
from voxken.engines.tts.scripts.framing import Pipes, serve_speech, timing
from voxken.interfaces.papercup import variables

log = logging.getLogger(__name__)

_RATE = 24_000  # papercup plays at this rate whatever a reply says


def serve_stt(pipes: Pipes) -> None:
    with Voxken(settings=variables.stt_settings(os.environ)) as voxken:
        voxken.warm(speech=False)
        longest = voxken.settings.max_turn_seconds
        for number, body in pipes.requests(4, round(4 * SAMPLE_RATE * longest)):
            began, fields = time.perf_counter(), dict[str, Any](text="", lang=None, speaker=None)
            try:
                if body is None:
                    raise AudioTooLong(f"longer than the limit of {longest:g} s")
                turn = voxken.turn(np.frombuffer(body, "<f4"), SAMPLE_RATE)
                fields.update(
                    text=turn.every_word, lang=turn.language, speaker=turn.speaker.to_dict()
                )
                if turn.segments:
                    fields["segments"] = [segment.to_dict() for segment in turn.segments]
            except Exception as error:  # Node would wait for ever for a missing answer
                log.warning("request %d failed: %s", number, first_line(error))
            pipes.answer(
                {"id": number, **fields, **timing(len(body or b"") / 4 / SAMPLE_RATE, began)}
            )


def serve_tts(pipes: Pipes, engine: str) -> None:
    with Voxken(settings=variables.tts_settings(os.environ, engine)) as voxken:
        speech = voxken.settings.speech
        request: dict[str, Any] = {}
        if engine in ("auto", "kokoro"):
            request = variables.kokoro_request(os.environ)
            extra = {"voice": request.get("voice", "af_heart")}
        elif engine in ("melotts", "xtts"):
            language = speech.melotts.code if engine == "melotts" else speech.xtts.code
            # Korean has this engine first in its route, and so keeps its fallback.
            request = {"language": language, "engine": None if language == "ko" else engine}
            melo = {"lang": speech.melotts.language, "speaker": speech.melotts.speaker or language}
            extra = melo if engine == "melotts" else {"lang": speech.xtts.language}
        else:
            request, extra = {"engine": engine}, {}

        def speak(text: str) -> tuple[Floats, dict[str, Any]]:
            reply = voxken.say([text], sample_rate=_RATE, **request)
            samples = np.concatenate([np.zeros(0, np.float32), *(c.samples for c in reply)])
            return samples, {**extra, "engine": reply.to_dict()["engine"]}

        speak("1." if variables.is_prewarmed(os.environ, engine) else "")
        serve_speech(pipes, speak, _RATE)
