"""What the pipecat and LiveKit plug-ins add to a turn, and pipecat's own local Whisper beside them.

It runs in the environment that `make test-integrations` makes; see docs/performance.md.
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
from corpus import audio_of, dev_other, enrolment_sets, error_percent, print_row, spread
from livekit import rtc
from loguru import logger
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
            "pipecat, voxken": lambda audio: pipecat_turn(ours, audio),
            "LiveKit, voxken": lambda audio: livekit_turn(recognizer, audio),
            "pipecat, its Whisper (no speaker)": lambda audio: pipecat_turn(theirs, audio),
            "pipecat, its Whisper and the tagger": lambda audio: pipecat_turn(tagged, audio),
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

    def milliseconds(seconds, percentile=50):
        return f"{1000 * np.percentile(seconds[1:], percentile):.1f}" if len(seconds) else ""

    print_row("Speech to text", "P50 ms", "Times voxken's", "Added ms, P50", "P95", "Errors %")
    for name, own in times.items():
        ratio = np.median(own[1:]) / np.median(times["pipecat, voxken"][1:])
        extra = (milliseconds(added[name], percentile) for percentile in (50, 95))
        errors = error_percent(clips, texts[name][1:])
        print_row(name, milliseconds(own), f"{ratio:.1f}x", *extra, f"{errors:.1f}")
    print_row("First audio", "P50 ms", "Added ms, P50", "P95")
    for name, (own, more) in (await first_sounds(voice, len(clips) + 1)).items():
        print_row(name, milliseconds(own), milliseconds(more), milliseconds(more, 95))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=16)
    converted = Path(__file__).parent.parent / ".peer-models/faster-whisper-base"
    parser.add_argument("--whisper", type=Path, default=converted, help="`base`, for CTranslate2")
    arguments = parser.parse_args()
    logger.remove()
    short = [clip for clip in dev_other() if audio_of(clip).seconds <= 6]
    with TemporaryDirectory() as home, TimedVoxken(home) as voxken:
        for person, sets in list(enrolment_sets("en").items())[:5]:
            voxken.enroll(person, sets)
        voxken.warm(speech=True)
        asyncio.run(main(voxken, spread(short, arguments.clips), arguments.whisper))
