"""Speech as it would sound from elsewhere: for references, and for measuring."""

import numpy as np

from voxken.core.audio import SAMPLE_RATE, Audio, Floats


def reverberated(audio: Audio, response: Floats) -> Audio:
    """`audio` through a room's impulse response, at its own length and level."""
    size = 1 << (len(audio.samples) + len(response)).bit_length()
    wet = np.fft.irfft(np.fft.rfft(audio.samples, size) * np.fft.rfft(response, size))
    heard = Audio(wet[: len(audio.samples)].astype(np.float32))
    return heard.scaled(audio.rms / max(heard.rms, 1e-9))


def with_noise(audio: Audio, noise: Floats, snr_db: float) -> Audio:
    looped = Audio(np.resize(noise, len(audio.samples)))
    gain = audio.rms / max(looped.rms, 1e-9) * 10 ** (-snr_db / 20)
    return Audio(audio.samples + looped.scaled(gain).samples)


def from_afar(audio: Audio, seed: int) -> Audio:
    random = np.random.default_rng(seed)
    decay_seconds = random.uniform(0.3, 0.8)
    time = np.arange(int(decay_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    response = random.standard_normal(len(time)) * 10 ** (-3 * time / decay_seconds)
    response[0] = np.linalg.norm(response) * random.uniform(0.3, 1)  # the direct path
    spectrum = np.fft.rfft(random.standard_normal(len(audio.samples)))
    pink = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 100))
    wet = reverberated(audio, response.astype(np.float32))
    return with_noise(wet, pink.astype(np.float32), random.uniform(12, 22))


def telephone_band(audio: Audio) -> Audio:
    """Only 300 to 3,400 Hz, cut so sharply that it hides any gentler filter before it."""
    size = len(audio.samples)
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    spectrum = np.fft.rfft(audio.samples) * ((hertz >= 300) & (hertz <= 3400))
    return Audio(np.fft.irfft(spectrum, size).astype(np.float32))
