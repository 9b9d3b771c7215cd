"""Any common file, or an array, to 16 kHz mono."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

import av
import numpy as np
from numpy.typing import NDArray

from voxken.audio.resample import NO_THREADS, frame_of
from voxken.core.audio import SAMPLE_RATE, Audio, joined
from voxken.core.errors import AudioError, AudioTooLong, InvalidSamples

AudioSource = str | os.PathLike[str] | bytes | BinaryIO | NDArray[Any] | Audio

_PIECE = 1 << 18  # samples handled at a time
MAX_CHANNELS = 32
RATES = range(4_000, 768_001)
_FULL_SCALE_SLACK = 8.0  # lossy codecs and mixing overshoot ±1 a little; integers do so by far
_MAX_PIPE_BYTES = 1 << 30
# A playlist must not make FFmpeg open other files or URLs.
_SELF_CONTAINED = {"protocol_whitelist": "none"}


def load(source: AudioSource, sample_rate: int | None, max_seconds: float) -> Audio:
    """Decode all of `source`, or stop as soon as it proves longer than `max_seconds`."""
    pieces, seconds = [], 0.0
    for piece in stream(source, sample_rate):
        pieces.append(piece)
        seconds += piece.seconds
        if seconds > max_seconds + 1 / SAMPLE_RATE:
            raise AudioTooLong(f"{label(source)}: longer than the limit of {max_seconds:g} s")
    return joined(pieces)


def stream(source: AudioSource, sample_rate: int | None = None) -> Iterator[Audio]:
    """Decode `source` a piece at a time. `sample_rate` is for arrays; files state their own."""
    with _naming(source):
        if isinstance(source, Audio):
            for start in range(0, len(source.samples), _PIECE):
                yield _checked(source.samples[start : start + _PIECE])
        elif isinstance(source, np.ndarray):
            yield from _resampled(_array_frames(source, sample_rate))
        else:
            with _opened(source) as container:
                yield from _resampled(_file_frames(container))


def as_it_arrives(pipe: BinaryIO) -> Iterator[Audio]:
    """Decode an unbuffered pipe without waiting for its end."""
    options = _SELF_CONTAINED | {"probesize": "32", "max_size": "1024", "ignore_length": "1"}
    with (
        _naming(pipe),
        av.open(SimpleNamespace(read=pipe.read), "r", container_options=options) as container,
    ):
        yield from _resampled(_file_frames(container), None)


def stated_seconds(path: str) -> float | None:
    """The length that a file's header claims, which is good enough for a progress bar."""
    with _naming(path), _opened(path) as container:
        return container.duration / av.time_base if container.duration else None


def counted_seconds(file: BinaryIO, enough: float) -> float:
    """The packets' length, up to just past `enough`. It is quick, and headers can lie."""
    seconds = 0.0
    with _naming(file), _opened(file) as container:
        track = container.streams.best("audio")
        tick = float(track.time_base)
        for packet in container.demux(track):
            if (seconds := seconds + (packet.duration or 0) * tick) > enough:
                break
    return seconds


def several(sources: Iterable[AudioSource] | AudioSource) -> list[AudioSource]:
    """A list, whether one source was given or many."""
    if isinstance(sources, str | bytes | os.PathLike | np.ndarray | Audio | io.IOBase):
        return [cast(AudioSource, sources)]
    return list(sources)


def label(source: AudioSource) -> str:
    """What to call `source` in a message."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "the audio"))


@contextmanager
def _naming(source: AudioSource) -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise type(error)(f"{label(source)}: {error}") from None
    except av.FFmpegError as error:
        raise AudioError(f"{label(source)}: not audio, or damaged ({error.strerror})") from None
    except OSError as error:
        raise AudioError(f"{label(source)}: cannot be read ({error.strerror or error})") from None


@contextmanager
def _opened(source: str | os.PathLike[str] | bytes | BinaryIO) -> Iterator[Any]:
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file, _opened(file) as container:
            yield container
        return
    if isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(source)
    elif not hasattr(source, "read"):
        raise AudioError(f"expected a path, bytes or a NumPy array, not {type(source).__name__}")
    elif not source.seekable():  # an MP4 keeps its index at the end
        source = io.BytesIO(source.read(_MAX_PIPE_BYTES + 1))
        if source.getbuffer().nbytes > _MAX_PIPE_BYTES:
            raise AudioTooLong("more than 1 GiB on a pipe; save it to a file first")
    if not source.read(1):
        raise AudioError("the file is empty")
    source.seek(-1, os.SEEK_CUR)
    with av.open(_Unnamed(source), "r", container_options=_SELF_CONTAINED) as container:
        yield container


class _Unnamed:
    """Hides a file's name from FFmpeg, so that only its content decides the format."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.read = file.read
        self.tell = file.tell

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):  # a size field of 0xFFFFFFFF sends FFmpeg out of range
            return -1


def _file_frames(container: Any) -> Iterator[av.AudioFrame]:
    track = container.streams.best("audio")
    if track is None:
        raise AudioError("the file has no audio track")
    found = False
    for frame in container.decode(track):
        found = True
        yield frame
    if not found:
        raise AudioError("the file has a header but no sound")


def mono_floats(array: NDArray[Any], sample_rate: int | None) -> Iterator[NDArray[np.float32]]:
    """An array of any type and channels, in pieces, at its own rate."""
    if sample_rate is None or sample_rate not in RATES:
        raise AudioError(f"an array needs sample_rate=, from {RATES[0]} to {RATES[-1]}")
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or min(array.shape) > MAX_CHANNELS or array.dtype.kind not in "iuf":
        raise AudioError(f"expected real samples by channels, not {array.dtype} {array.shape}")
    if array.size and array.shape[1] > array.shape[0]:
        array = array.T
    for start in range(0, len(array) if array.size else 0, _PIECE):
        piece = _as_floats(array[start : start + _PIECE])
        yield _checked(piece[:, 0] if piece.shape[1] == 1 else piece.mean(axis=1)).samples


def _array_frames(array: NDArray[Any], sample_rate: int | None) -> Iterator[av.AudioFrame]:
    return (frame_of(mono, int(sample_rate or 0)) for mono in mono_floats(array, sample_rate))


def _as_floats(array: NDArray[Any]) -> NDArray[np.float32]:
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    half_range = np.float32(2.0 ** (8 * array.dtype.itemsize - 1))
    return array.astype(np.float32) / half_range - np.float32(array.dtype.kind == "u")


def _resampled(frames: Iterable[av.AudioFrame], size: int | None = SAMPLE_RATE) -> Iterator[Audio]:
    resampler, form = None, None
    for frame in frames:
        # Joined files and broadcasts change rate or layout part-way.
        if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            if frame.sample_rate not in RATES:
                raise AudioError(f"{frame.sample_rate} Hz is not a rate for speech")
            if resampler:
                yield from map(_mono, resampler.resample(None))
            resampler = av.AudioResampler(
                "flt", rate=SAMPLE_RATE, frame_size=size, threads=NO_THREADS
            )
        assert resampler
        frame.pts = None
        yield from map(_mono, resampler.resample(frame))
    if resampler:
        yield from map(_mono, resampler.resample(None))


def _mono(frame: av.AudioFrame) -> Audio:
    # FFmpeg's own downmix of floats is 3 dB louder than its source, which would move the gates.
    channels = frame.to_ndarray().reshape(frame.samples, -1)
    return _checked(channels.mean(axis=1, dtype=np.float32))


def _checked(samples: NDArray[np.float32]) -> Audio:
    peak = float(np.abs(samples).max(initial=0))
    if not np.isfinite(peak):
        raise InvalidSamples("the samples hold NaN or infinity")
    if peak > _FULL_SCALE_SLACK:
        raise AudioError(f"float samples must lie within ±1, but reach {peak:g}; scale them")
    return Audio(samples)
