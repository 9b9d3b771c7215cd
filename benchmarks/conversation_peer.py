"""pipecat's default local stack on the clips of conversation.py: Silero, Smart Turn,
faster-whisper and Kokoro.

Its own VAD and turn analyser follow each clip, and the models' times are added up as its pipeline
would run them, so the pipeline's own overhead is left out. It needs pipecat beside the `bench`
group.
"""

import argparse
import asyncio
import time

import numpy as np
from corpus import audio_of, clips, end_of_speech, print_row, spread
from loguru import logger
from peers import FasterWhisper, kokoro_onnx
from pipecat.audio.turn.base_turn_analyzer import EndOfTurnState
from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADState
from speech import REPLIES, peer_chunks

from voxken import Voxken
from voxken.audio.pcm import pcm16

RATE, FRAME = 16_000, 512


async def ends_of_turns(audio, analyzer):
    """Each time at which a turn is called over, and the time at which its speech stopped."""
    vad, ends, is_speaking, stopped = SileroVADAnalyzer(), [], False, 0.0
    vad.set_sample_rate(RATE)
    analyzer.clear()
    samples = np.pad(audio.samples, (0, 4 * RATE - len(audio.samples) % FRAME))
    for number, frame in enumerate(samples.reshape(-1, FRAME), 1):
        data, now = pcm16(frame), number * FRAME / RATE
        if analyzer.append_audio(data, is_speaking) is EndOfTurnState.COMPLETE:
            ends.append((now, stopped))
        state = await vad.analyze_audio(data)
        if is_speaking and state is VADState.QUIET:
            stopped, start = now, time.perf_counter()
            if (await analyzer.analyze_end_of_turn())[0] is EndOfTurnState.COMPLETE:
                ends.append((now + time.perf_counter() - start, stopped))
        is_speaking = state is VADState.SPEAKING or (is_speaking and state is not VADState.QUIET)
    await vad.cleanup()
    return ends


def seconds_for(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main(voice, size):
    analyzer, whisper, kokoro = LocalSmartTurnAnalyzerV3(), FasterWhisper("base"), kokoro_onnx()
    analyzer.set_sample_rate(RATE)

    def first_audio(reply):
        next(chunks := peer_chunks(kokoro, reply, "af_heart"))
        chunks.close()

    first_audio(REPLIES[0])
    waits = []
    for number, clip in enumerate(spread(clips("orders", "test"), round(12 * size))):
        audio = audio_of(clip)
        *_, (ended, stopped) = asyncio.run(ends_of_turns(audio, analyzer)) or [(np.inf, 0)]
        transcribed = stopped + seconds_for(whisper, audio.samples, "en")
        speaking = seconds_for(first_audio, REPLIES[number % len(REPLIES)])
        waits.append(1000 * (max(ended, transcribed) + speaking - end_of_speech(voice, audio)))
    print_row("End of speech to first reply audio", "n", "P50 ms", "P90 ms")
    figures = np.percentile(waits, [50, 90], method="nearest").round()
    for delay in (0, 300):
        print_row(f"First token after {delay} ms", len(waits), *(figures + delay))
    print_row("Answered before it was finished", "n", "pipecat", "No turn at all")
    for folder in ("orders", "korean_rooms"):
        chosen = spread(clips(folder, "test", "enrol"), round(40 * size))
        counts = [len(asyncio.run(ends_of_turns(audio_of(clip), analyzer))) for clip in chosen]
        print_row(folder, len(chosen), sum(count > 1 for count in counts), counts.count(0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1, help="times the usual number of clips")
    logger.remove()
    with Voxken() as opened:
        main(opened, parser.parse_args().size)
