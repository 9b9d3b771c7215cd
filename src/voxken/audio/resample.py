"""Changing the rate or the pace of mono sound."""

from collections.abc import Iterable

import av
import av.filter
import numpy as np

from voxken.core.audio import Floats
from voxken.core.speech import Sound

# Otherwise each FFmpeg filter graph starts idle threads, which last until it is collected.
NO_THREADS = 1


def frame_of(samples: Floats, rate: int, channels: int = 1) -> av.AudioFrame:
    planes = np.repeat(samples[None], channels, axis=0)
    frame = av.AudioFrame.from_ndarray(planes, "fltp", "mono" if channels == 1 else "stereo")
    frame.sample_rate = rate
    return frame


class Resampler:
    """Streaming and band-limited. It holds back about a millisecond until `flush`."""

    def __init__(self, source_rate: int, target_rate: int) -> None:
        self._rate = source_rate
        self._filter = av.AudioResampler("fltp", "mono", target_rate, threads=NO_THREADS)
        self._is_needed = source_rate != target_rate

    def push(self, samples: Floats) -> Floats:
        if not (self._is_needed and len(samples)):
            return samples
        return _joined(self._filter.resample(frame_of(samples, self._rate)))

    def flush(self) -> Floats:
        return _joined(self._filter.resample(None))


def resampled(sound: Sound, rate: int) -> Sound:
    resampler = Resampler(sound.sample_rate, rate)
    return Sound(np.concatenate([resampler.push(sound.samples), resampler.flush()]), rate)


def stretched(sound: Sound, speed: float) -> Sound:
    """Faster or slower, at the same pitch."""
    if speed == 1 or not len(sound.samples):
        return sound
    graph = av.filter.Graph()
    graph.threads = NO_THREADS
    source = graph.add_abuffer(format="fltp", sample_rate=sound.sample_rate, layout="mono")
    halves = [graph.add("atempo", str(speed**0.5)) for _ in range(2)]  # one goes only down to 0.5
    graph.link_nodes(source, *halves, graph.add("abuffersink")).configure()
    graph.push(frame_of(sound.samples, sound.sample_rate))
    graph.push(None)
    frames = []
    try:
        while isinstance(frame := graph.pull(), av.AudioFrame):
            frames.append(frame)
    except av.EOFError:
        pass
    return Sound(_joined(frames), sound.sample_rate)


def _joined(frames: Iterable[av.AudioFrame]) -> Floats:
    parts = (frame.to_ndarray().ravel() for frame in frames)
    return np.concatenate([np.zeros(0, np.float32), *parts], dtype=np.float32)
