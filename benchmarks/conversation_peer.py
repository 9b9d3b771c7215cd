"""pipecat's default local stack on the clips of conversation.py: Silero, Smart Turn,
faster-whisper and Kokoro.

Its own VAD and turn analyser follow each clip, and the models' times are added up as its pipeline
would run them, so the pipeline's own overhead is left out. It needs pipecat's `whisper` and
`kokoro` extras.
"""

import asyncio
import re
import time
from tempfile import TemporaryDirectory

import numpy as np
from conversation import ENDPOINTS, early_answers, latency_table, timed_orders
from corpus import end_of_speech, size_and_parts
from figures import bullets, publish
from loguru import logger
from peers import FasterWhisper, kokoro_onnx
from pipecat.audio.turn.base_turn_analyzer import EndOfTurnState
from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADState
from speech import peer_chunks
from timing import timed

from voxken import Voxken
from voxken.audio.pcm import pcm16
from voxken.core.audio import Span

RATE, FRAME = 16_000, 512


async def ends_of_turns(audio, analyzer):
    """Each time at which a turn is called over, and its last stretch of speech."""
    vad, ends, is_speaking, speech = SileroVADAnalyzer(), [], False, Span(0, 0)
    vad.set_sample_rate(RATE)
    analyzer.clear()
    samples = np.pad(audio.samples, (0, 4 * RATE - len(audio.samples) % FRAME))
    for number, frame in enumerate(samples.reshape(-1, FRAME), 1):
        data, now = pcm16(frame), number * FRAME / RATE
        if analyzer.append_audio(data, is_speaking) is EndOfTurnState.COMPLETE:
            ends.append((now, speech))
        state = await vad.analyze_audio(data)
        if not is_speaking and state is VADState.SPEAKING:
            speech = Span(max(0, now - 1), now)  # its recogniser keeps a second from before
        elif is_speaking and state is VADState.QUIET:
            speech, start = Span(speech.start, now), time.perf_counter()
            if (await analyzer.analyze_end_of_turn())[0] is EndOfTurnState.COMPLETE:
                ends.append((now + time.perf_counter() - start, speech))
        is_speaking = state is VADState.SPEAKING or (is_speaking and state is not VADState.QUIET)
    await vad.cleanup()
    return ends


def main(voice, size):
    analyzer, whisper, kokoro = LocalSmartTurnAnalyzerV3(), FasterWhisper("base"), kokoro_onnx()
    analyzer.set_sample_rate(RATE)

    def first_audio(reply):
        """pipecat gives its synthesiser one sentence at a time."""
        next(chunks := peer_chunks(kokoro, re.split(r"(?<=[.?!]) ", reply)[0], "af_heart"))
        chunks.close()

    def wait_for_reply(audio, reply):
        if not (ends := asyncio.run(ends_of_turns(audio, analyzer))):
            return np.inf
        ended, speech = ends[-1]
        transcribed = speech.end + timed(whisper, audio.cut(speech).samples, "en").seconds
        replied = max(ended, transcribed) + timed(first_audio, reply).seconds
        return replied - end_of_speech(voice, audio)

    orders = timed_orders(size)
    wait_for_reply(*orders[0])
    waits = np.array([wait_for_reply(*order) for order in orders])
    early = early_answers(lambda audio: len(asyncio.run(ends_of_turns(audio, analyzer))), size)
    publish(
        "live-peer", latency_table([waits + delay for delay in ENDPOINTS.values()]), bullets(*early)
    )


if __name__ == "__main__":
    size, _ = size_and_parts(__doc__)
    logger.remove()
    with TemporaryDirectory() as home, Voxken(home) as opened:
        main(opened, size)
