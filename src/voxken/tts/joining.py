"""Phrases from any engine, joined at one rate and level, with the pauses that the text asks for."""

from collections.abc import Iterable, Iterator

import numpy as np

from voxken.audio.resample import Resampler
from voxken.core.audio import Floats
from voxken.core.speech import Sound

_LEVEL, _CEILING, _MOST_GAIN = 0.08, 0.98, 8.0
_AUDIBLE = 0.003  # after levelling: 30 dB under speech
_LEAD, _DECAY = 0.02, 0.04  # seconds kept before and after the audible part
_PAUSES = ((".!?…。！？।", 0.3), (",;:—，、；：", 0.12))


def pause_after(text: str) -> float:
    last = text.rstrip("\"'”’)」』")[-1:]
    return next((seconds for marks, seconds in _PAUSES if last in marks), 0.06)


class Joiner:
    """For one reply."""

    def __init__(self, sample_rate: int | None) -> None:
        self.sample_rate = sample_rate  # if None, the first sound's
        self._heard: dict[object, tuple[float, int]] = {}  # each voice's energy and length so far
        self._pause = 0.0

    def phrase(self, sounds: Iterable[Sound], voice: object, text: str) -> Iterator[Floats]:
        """The pause after the phrase before, then this one without the silence at its ends."""
        quiet: Floats | None = None  # held back until more sound follows
        for samples in self._levelled(sounds, voice):
            assert self.sample_rate
            loud = np.flatnonzero(np.abs(samples) > _AUDIBLE)
            if not len(loud):
                quiet = None if quiet is None else np.concatenate([quiet, samples])
                continue
            start, end = 0, loud[-1] + round(_DECAY * self.sample_rate)
            if quiet is None:
                start = max(0, loud[0] - round(_LEAD * self.sample_rate))
                quiet = np.zeros(round(self._pause * self.sample_rate), np.float32)
                self._pause = pause_after(text)
            yield np.concatenate([quiet, samples[start:end]])
            quiet = samples[end:]

    def _levelled(self, sounds: Iterable[Sound], voice: object) -> Iterator[Floats]:
        resampler = None
        for sound in sounds:
            self.sample_rate = self.sample_rate or sound.sample_rate
            resampler = resampler or Resampler(sound.sample_rate, self.sample_rate)
            samples = resampler.push(np.nan_to_num(sound.samples))
            peak = float(np.abs(samples).max(initial=1e-9))
            active = samples[np.abs(samples) > peak / 50]
            energy, count = self._heard.get(voice, (1e-9, 0))
            energy, count = energy + float(np.square(active).sum()), count + len(active)
            self._heard[voice] = energy, count
            gain = min(_LEVEL * (count / energy) ** 0.5, _CEILING / peak, _MOST_GAIN)
            yield samples * np.float32(gain)
