"""Making test audio."""

import io
import time
from functools import cache

import av
import numpy as np

from voxken.audio import decode, samples
from voxken.core.audio import Audio
from voxken.evaluation.text_errors import errors_and_length

RATE = 16_000
PIPER = {
    "linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
}


@cache
def load(path):
    return decode.load(path, None, 600)


def turn_of(name):
    return load(samples.turn(name))


def sets_of(name):
    return [load(path) for path in samples.enrolment(name)]


def silence(seconds):
    return Audio(np.zeros(int(seconds * RATE), np.float32))


def hiss(seconds, rms):
    return Audio(rms * np.random.default_rng(0).standard_normal(int(seconds * RATE), np.float32))


def fan(seconds):
    rumble = np.convolve(hiss(seconds, 0.2).samples, np.ones(30) / 30, "same")
    hum = 0.03 * np.sin(2 * np.pi * 120 * np.arange(len(rumble)) / RATE)
    return Audio((rumble + hum).astype(np.float32))


def encoded(audio, container, codec, rate=RATE, layout="mono", **options):
    channels = np.atleast_2d(getattr(audio, "samples", audio)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(channels, "fltp", "mono" if len(channels) == 1 else "stereo")
    frame.sample_rate = RATE
    with av.open(buffer := io.BytesIO(), "w", format=container, options=options) as file:
        track = file.add_stream(codec, rate=rate, layout=layout)
        file.mux(track.encode(frame) + track.encode(None))
    return buffer.getvalue()


@cache
def _piper(name):
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    hf_hub_download("rhasspy/piper-voices", f"{PIPER[name]}.onnx.json")
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", f"{PIPER[name]}.onnx"))


@cache
def spoken(text, name="linda"):
    """New words in a sample voice, the same on every run."""
    from piper import SynthesisConfig

    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.6)
    chunks = [chunk.audio_float_array for chunk in _piper(name).synthesize(text, steady)]
    rate = _piper(name).config.sample_rate
    return decode.load(np.concatenate([np.pad(c, rate // 8) for c in chunks]), rate, 600)


def error_rate(clips, texts):
    counts = [errors_and_length(c.text, t, c.language) for c, t in zip(clips, texts, strict=True)]
    return np.divide(*np.sum(counts, axis=0))


def eventually(condition, seconds=30):
    """Wait for another thread or process; the limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result
