"""What the pipecat and LiveKit plug-ins add to a turn, and pipecat's own local Whisper beside them.

It runs in the environment that `make test-integrations` makes; see docs/development.md.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from corpus import audio_of, dev_other, enrolment_sets, error_percent, seconds_of, spread
from figures import publish, table
from livekit import rtc
from loguru import logger
from peers import CONVERTED
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.workers.runner import WorkerRunner

from voxken import PcmEncoder, Voxken
from voxken.integrations import livekit, pipecat
from voxken.tts.reply import ChunkQueue

SENTENCE = "The kitchen lights are off."


class Clock(FrameProcessor):
    """Notes when transcripts and speech pass."""

    def __init__(self):
        super().__init__()
        self.passed = asyncio.Queue()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        kinds = frames.TranscriptionFrame | frames.TTSAudioRawFrame | frames.TTSStoppedFrame
        if isinstance(frame, kinds):
            self.passed.put_nowait((time.perf_counter(), frame))
        await self.push_frame(frame, direction)


class TimedVoxken(Voxken):
    """Times voxken's own share of a call, so that the rest is exactly what a plug-in adds."""

    def turn(self, *arguments, **options):
        start = time.perf_counter()
        turn = super().turn(*arguments, **options)
        self.seconds = time.perf_counter() - start
        return turn

    def say(self, *arguments, **options):
        self.asked_at = time.perf_counter()
        return super().say(*arguments, **options)


@asynccontextmanager
async def running(*steps):
    worker = PipelineWorker(Pipeline([*steps, clock := Clock()]), enable_rtvi=False)
    await (runner := WorkerRunner(handle_sigint=False)).add_workers(worker)
    task = asyncio.create_task(runner.run())
    yield worker, clock.passed
    await worker.queue_frame(frames.EndFrame())
    await task


async def pipecat_turn(pipeline, audio):
    """From the VAD's "stopped speaking" to the transcript at the end of the pipeline."""
    worker, passed = pipeline
    pcm = PcmEncoder(16_000, 16_000).push(audio.samples)
    await worker.queue_frame(frames.VADUserStartedSpeakingFrame())
    await worker.queue_frame(frames.InputAudioRawFrame(pcm, 16_000, 1))
    await asyncio.sleep(0.05)
    start = time.perf_counter()
    await worker.queue_frame(frames.VADUserStoppedSpeakingFrame(stop_secs=0.2))
    end, frame = await asyncio.wait_for(passed.get(), 60)
    return end - start, frame.text


async def livekit_turn(recognizer, audio):
    """The call that a session makes when its VAD ends a turn, at a room's 24 kHz."""
    pcm = PcmEncoder(16_000, 24_000).push(audio.samples)
    frame = rtc.AudioFrame(pcm, 24_000, 1, len(pcm) // 2)
    await asyncio.sleep(0.05)
    start = time.perf_counter()
    event = await recognizer.recognize(frame)
    return time.perf_counter() - start, event.alternatives[0].text


async def first_sounds(voice, rounds):
    """Seconds to a sentence's first audio, and how many of them were not spent making it."""
    made_at, put = [], ChunkQueue.put

    def timed_put(queue, chunk):
        made_at.append(time.perf_counter())
        put(queue, chunk)

    async def through_pipecat():
        await worker.queue_frame(frames.TTSSpeakFrame(SENTENCE))
        first, _ = await passed.get()
        while not isinstance((await passed.get())[1], frames.TTSStoppedFrame):
            pass
        return first

    async def through_livekit():
        async with livekit.TTS(voice).stream() as stream:
            stream.push_text(SENTENCE)
            stream.end_input()
            return min([time.perf_counter() async for _ in stream])

    times = defaultdict(list)
    async with running(pipecat.VoxkenTTSService(voice)) as (worker, passed):
        with patch.object(ChunkQueue, "put", timed_put):
            for name, speak in [
                ("pipecat", through_pipecat),
                ("LiveKit", through_livekit),
            ] * rounds:
                made_at.clear()
                start = time.perf_counter()
                seconds = await speak() - start
                times[name].append((seconds, seconds - (made_at[0] - voice.asked_at)))
    return {name: np.transpose(own) for name, own in times.items()}


async def main(voice, clips, whisper_folder):
    def whisper():
        settings = WhisperSTTService.Settings(model=str(whisper_folder), no_speech_prob=1.1)
        return WhisperSTTService(device="cpu", compute_type="int8", settings=settings)

    english = pipecat.VoxkenSTTService.Settings(language="en")  # as pipecat's Whisper assumes
    before_tagger, times, added, texts = Clock(), *(defaultdict(list) for _ in range(3))
    tagger, recognizer = pipecat.VoxkenSpeakerTagger(voice), livekit.STT(voice, language="en")
    async with (
        running(pipecat.VoxkenSTTService(voice, settings=english)) as ours,
        running(whisper()) as theirs,
        running(whisper(), before_tagger, tagger) as tagged,
    ):
        runners = {
            "pipecat, with voxken": lambda audio: pipecat_turn(ours, audio),
            "LiveKit, with voxken": lambda audio: livekit_turn(recognizer, audio),
            "pipecat, with its own Whisper": lambda audio: pipecat_turn(theirs, audio),
            "The same, with voxken's speaker tagger": lambda audio: pipecat_turn(tagged, audio),
        }
        for clip in [clips[0], *clips]:
            for name, run in runners.items():
                seconds, text = await run(audio_of(clip))
                times[name].append(seconds)
                texts[name].append(text)
                if name.endswith("voxken"):
                    added[name].append(seconds - voice.seconds)
                elif name.endswith("tagger"):
                    added[name].append(time.perf_counter() - (await before_tagger.passed.get())[0])

    def median_ms(seconds):
        return 1000 * np.median(seconds[1:])  # the first one warms up

    rows = [
        (
            name,
            f"{median_ms(own):.0f}",
            f"{median_ms(own) / median_ms(times['pipecat, with voxken']):.1f}x",
            f"{median_ms(added[name]):.1f}" if added[name] else "",
            f"{error_percent(clips, texts[name][1:]):.1f}",
        )
        for name, own in times.items()
    ]
    sounds = await first_sounds(voice, len(clips) + 1)
    later = (f"{median_ms(more):.1f} ms in {name}" for name, (_, more) in sounds.items())
    publish(
        "frameworks",
        table(("", "P50 ms", "Ratio", "Added ms", "WER"), rows),
        f"For speech out, the plug-in delays the first audio by {' and '.join(later)}.",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=16)
    converted = CONVERTED / "faster-whisper-base"
    parser.add_argument("--whisper", type=Path, default=converted, help="`base`, for CTranslate2")
    arguments = parser.parse_args()
    logger.remove()
    short = [clip for clip in dev_other() if seconds_of(clip) <= 6]
    with TemporaryDirectory() as home, TimedVoxken(home) as voxken:
        for person, sets in list(enrolment_sets("en").items())[:5]:
            voxken.enroll(person, sets)
        voxken.warm(speech=True)
        asyncio.run(main(voxken, spread(short, arguments.clips), arguments.whisper))
