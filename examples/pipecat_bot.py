"""A pipecat bot that answers each sentence of a recording, and calls its speaker by name.

python examples/pipecat_bot.py talk.wav reply.wav

For a live bot, put a transport's input() first and its output() last, and your LLM in place of
`Greeter`.
"""

import asyncio
import sys

import numpy as np
import soundfile
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import (
    EndFrame,
    InputAudioRawFrame,
    TranscriptionFrame,
    TTSAudioRawFrame,
    TTSSpeakFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.workers.runner import WorkerRunner

from voxken import PcmEncoder, Voxken
from voxken.integrations.pipecat import VoxkenSTTService, VoxkenTTSService


class Greeter(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, TranscriptionFrame):
            print(f"{frame.user_id or 'Unknown'}: {frame.text}")
            frame = TTSSpeakFrame(f"Hello, {frame.user_id or 'whoever you are'}.")
        await self.push_frame(frame, direction)


class Recorder(FrameProcessor):
    pcm = b""

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, TTSAudioRawFrame):
            self.pcm += frame.audio
        await self.push_frame(frame, direction)


def frames_of(path):
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    pcm = PcmEncoder(rate, 16_000).push(samples.mean(axis=1)) + bytes(32_000)  # and a last pause
    return [InputAudioRawFrame(pcm[n : n + 640], 16_000, 1) for n in range(0, len(pcm), 640)]


async def main(voice, recording, reply):
    vad, recorder = VADProcessor(vad_analyzer=SileroVADAnalyzer()), Recorder()
    steps = [vad, VoxkenSTTService(voice), Greeter(), VoxkenTTSService(voice), recorder]
    worker, runner = PipelineWorker(Pipeline(steps), enable_rtvi=False), WorkerRunner()
    await worker.queue_frames([*frames_of(recording), EndFrame()])
    await runner.add_workers(worker)
    await runner.run()
    soundfile.write(reply, np.frombuffer(recorder.pcm, "<i2"), 24_000)


if len(sys.argv) != 3:
    sys.exit(__doc__)
logger.remove()
logger.add(sys.stderr, level="WARNING")
with Voxken() as voxken:
    voxken.warm(speech=True)
    asyncio.run(main(voxken, *sys.argv[1:]))
