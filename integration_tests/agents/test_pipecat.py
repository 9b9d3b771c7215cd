"""The services in real pipecat pipelines, behind pipecat's own VAD."""

import asyncio
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames as f
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.tests.utils import SleepFrame, run_test
from pipecat.transcriptions.language import Language
from sounds import eventually, silence, turn_of

from voxken import PcmEncoder, Voxken
from voxken.core.audio import joined
from voxken.integrations.pipecat import VoxkenSpeakerTagger, VoxkenSTTService, VoxkenTTSService

ROOT = Path(__file__).parents[2]


def talk(*names, rate=16_000):
    """In real time. The caller has joined under the name "John"."""
    audio = joined([part for name in names for part in (turn_of(name), silence(1.5))])
    pcm, size = PcmEncoder(16_000, rate).push(audio.samples), rate // 25
    for start in range(0, len(pcm), size):
        yield f.UserAudioRawFrame(pcm[start : start + size], rate, 1, user_id="John")
        yield SleepFrame(0.02)


def run(steps, frames, **rates):
    down, up = asyncio.run(
        run_test(
            Pipeline(steps()),
            frames_to_send=list(frames),
            pipeline_params=PipelineParams(**rates),
            start_timeout=60,
        )
    )
    return [*down, *up]


def only(kind, frames):
    return [frame for frame in frames if isinstance(frame, kind)]


def vad():
    return VADProcessor(vad_analyzer=SileroVADAnalyzer())


def said_by(transcripts):
    words = ((each.user_id, re.search("weather|light|door", each.text)) for each in transcripts)
    return [(name, word[0]) for name, word in words if word]


def test_each_transcript_has_its_speaker_and_a_stranger_has_none(household):
    frames = run(lambda: [vad(), VoxkenSTTService(household)], talk("john", "cori", "linda"))
    transcripts = only(f.TranscriptionFrame, frames)
    assert said_by(transcripts) == [("John", "weather"), ("", "door"), ("Linda", "light")]
    first = transcripts[0]
    assert (first.language, first.finalized) == (Language.EN, True)
    assert first.metadata == {"speaker": first.result.speaker, "original_user_id": "John"}


def test_telephone_audio_and_a_change_of_settings(household):
    def steps():
        settings = VoxkenSTTService.Settings(language="xx")
        return [vad(), VoxkenSTTService(household, settings=settings)]

    update = f.STTUpdateSettingsFrame(delta=VoxkenSTTService.Settings(language=Language.EN_GB))
    once = list(talk("john", rate=8000))
    frames = run(steps, [*once, update, *talk("john", rate=8000)], audio_in_sample_rate=8000)
    assert "no language 'xx'" in only(f.ErrorFrame, frames)[0].error
    assert ["weather" in each.text for each in only(f.TranscriptionFrame, frames)] == [True]


def test_the_tagger_names_another_recognisers_transcripts(household, nobody):
    with Voxken(household.settings.home, settings={"model": "no-such-model"}) as no_recogniser:
        frames = run(
            lambda: [vad(), VoxkenSTTService(nobody), VoxkenSpeakerTagger(no_recogniser)],
            talk("john", "cori", "linda"),
        )
    transcripts = only(f.TranscriptionFrame, frames)
    assert said_by(transcripts) == [("John", "weather"), ("", "door"), ("Linda", "light")]


def test_the_words_outlive_a_failed_tagger(nobody, tmp_path):
    (closed := Voxken(tmp_path)).close()
    frames = run(
        lambda: [vad(), VoxkenSTTService(nobody), VoxkenSpeakerTagger(closed)], talk("john")
    )
    assert said_by(only(f.TranscriptionFrame, frames)) == [("", "weather")]
    assert "closed" in only(f.ErrorFrame, frames)[0].error


def test_the_guides_processor_tells_the_llm_with_the_vad_in_the_aggregator(household, nobody):
    guide = (ROOT / "docs/guides/pipecat.md").read_text()
    exec(
        next(b for b in re.findall(r"```python\n(.*?)```", guide, re.S) if "class " in b), own := {}
    )
    context = LLMContext()

    def steps():
        options = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
        user = LLMContextAggregatorPair(context, user_params=options).user()
        return [VoxkenSTTService(nobody), VoxkenSpeakerTagger(household), own["TellLLM"](), user]

    run(steps, talk("john", "cori"))
    told = " ".join(f"{message['role']}: {message['content']}" for message in context.messages)
    assert re.search("developer:.*John.* user:.*weather.* developer:.*unknown.* user:.*door", told)


@pytest.mark.parametrize("rate", [24_000, 8000])
def test_an_llms_reply_is_spoken_at_the_pipelines_rate(household, rate):
    def steps():
        return [VoxkenTTSService(household, settings=VoxkenTTSService.Settings(voice="bm_george"))]

    pieces = map(f.LLMTextFrame, ["Close the **win", "dow**. Then lock", " the door."])
    reply = [f.LLMFullResponseStartFrame(), *pieces, f.LLMFullResponseEndFrame()]
    frames = run(steps, reply, audio_out_sample_rate=rate)
    sounds = only(f.TTSAudioRawFrame, frames)
    samples = np.frombuffer(b"".join(each.audio for each in sounds), "<i2")
    assert re.search("window.*door", household.turn(samples, rate).text)
    assert {each.sample_rate for each in sounds} == {rate}
    assert (len(only(f.TTSStoppedFrame, frames)), only(f.ErrorFrame, frames)) == (1, [])


def test_an_interruption_stops_the_work_and_a_wrong_voice_is_named(household):
    wrong = f.TTSUpdateSettingsFrame(delta=VoxkenTTSService.Settings(voice="nobody"))
    frames = run(
        lambda: [VoxkenTTSService(household)],
        [
            *(f.TTSSpeakFrame("This is one more sentence. " * 200), SleepFrame(0.5)),
            *(f.InterruptionFrame(), SleepFrame(0.1), wrong, f.TTSSpeakFrame("Hello.")),
        ],
    )
    assert sum(len(each.audio) for each in only(f.TTSAudioRawFrame, frames)) < 48_000 * 20
    assert "no voice" in only(f.ErrorFrame, frames)[0].error
    eventually(lambda: all(each.name != "voxken-reply" for each in threading.enumerate()))


def test_the_example(household, tmp_path):
    audio = joined([turn_of("john"), silence(1), turn_of("linda")])
    soundfile.write(recording := tmp_path / "talk.wav", audio.samples, 16_000)
    done = subprocess.run(
        [sys.executable, ROOT / "examples/pipecat_bot.py", recording, tmp_path / "reply.wav"],
        env=os.environ | {"VOXKEN_HOME": str(household.settings.home)},
        capture_output=True,
        text=True,
    )
    assert re.findall(r"^(\w+):", done.stdout, re.M) == ["John", "Linda"], done.stderr
    assert re.search("John.*Linda", household.turn(tmp_path / "reply.wav").every_word)
