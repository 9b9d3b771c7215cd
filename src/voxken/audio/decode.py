"""Any common file, or an array, to 16 kHz mono."""

import io
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any, BinaryIO, cast
from warnings import catch_warnings

import av
import numpy as np
from numpy.typing import NDArray

from voxken.audio.downmix import Downmix
from voxken.audio.resample import NO_THREADS, frame_of
from voxken.audio.track import Track
from voxken.core.audio import SAMPLE_RATE, Audio, Floats, joined
from voxken.core.errors import AudioError, AudioTooLong, InvalidSamples

log = logging.getLogger(__name__)

AudioSource = str | os.PathLike[str] | bytes | BinaryIO | NDArray[Any] | Audio

_PIECE = 1 << 18  # samples handled at a time
MAX_CHANNELS = 32
RATES = range(4_000, 768_001)
_FULL_SCALE_SLACK = 8.0  # lossy codecs and mixing overshoot ±1 a little; integers do so by far
_MAX_PIPE_BYTES = 1 << 30
_SILENT_PEAK = 0.003  # -50 dBFS
_TRACKS_TRIED, _SECONDS_TRIED = 8, 300  # in the search for a track that is not silent
_BURST = 512  # samples silenced around one that a damaged packet made impossibly loud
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


def stream(
    source: AudioSource,
    sample_rate: int | None = None,
    *,
    track: int | None = None,
    on_warning: Callable[[str], object] = lambda message: None,
) -> Iterator[Audio]:
    """Decode `source` a piece at a time. `sample_rate` is for arrays; files state their own.

    `track` counts a file's audio tracks from 1. What was lost, and which of several tracks was
    chosen, goes to the log and to `on_warning`.
    """

    def warn(message: str) -> None:
        log.warning("%s: %s", label(source), message)
        on_warning(message)

    with _naming(source):
        if isinstance(source, Audio | np.ndarray) and track not in (None, 1):
            raise AudioError(f"there is no audio track {track}; samples are one track")
        if isinstance(source, Audio):
            for start in range(0, len(source.samples), _PIECE):
                yield _checked(source.samples[start : start + _PIECE])
        elif isinstance(source, np.ndarray):
            frames = _resampled(_array_frames(source, sample_rate), SAMPLE_RATE)
            yield from (_checked(channels[:, 0]) for channels in frames)
        else:
            with _seekable(source) as file, _chosen_track(file, track) as chosen:
                if track is None and chosen.of > 1:
                    warn(_choice(chosen))
                yield from _decoded(chosen, SAMPLE_RATE, warn)


def as_it_arrives(pipe: BinaryIO) -> Iterator[Audio]:
    """Decode an unbuffered pipe without waiting for its end."""
    options = _SELF_CONTAINED | {"probesize": "32", "max_size": "1024", "ignore_length": "1"}
    with _naming(pipe):
        with catch_warnings(action="ignore"):  # that only WAV uses the last two options
            container = av.open(SimpleNamespace(read=pipe.read), "r", container_options=options)
        with container:
            if (track := Track(container)).of > 1:
                log.warning("%s", _choice(track))
            yield from _decoded(track, None, lambda message: log.warning("the input: %s", message))


def stated_seconds(path: str) -> float | None:
    """The length that a file's header claims, which is good enough for a progress bar."""
    with _naming(path), _seekable(path) as file, _opened(file) as container:
        return container.duration / av.time_base if container.duration else None


def counted_seconds(file: BinaryIO, enough: float) -> float:
    """The packets' length, gaps and all, to just past `enough`. It is quick; headers can lie."""
    with _naming(file), _seekable(file) as own, _chosen_track(own, None) as track:
        return track.counted_seconds(enough)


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
def _seekable(source: str | os.PathLike[str] | bytes | BinaryIO) -> Iterator[BinaryIO]:
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file, _seekable(file) as seekable:
            yield seekable
        return
    if isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(source)
    elif not hasattr(source, "read"):
        raise AudioError(f"expected a path, bytes or a NumPy array, not {type(source).__name__}")
    elif not source.seekable():  # an MP4 keeps its index at the end
        source = io.BytesIO(source.read(_MAX_PIPE_BYTES + 1))
        if source.getbuffer().nbytes > _MAX_PIPE_BYTES:
            raise AudioTooLong("more than 1 GiB on a pipe; save it to a file first")
    yield source


def _opened(file: BinaryIO) -> Any:
    if not (start := file.read(8)):
        raise AudioError("the file is empty")
    file.seek(-len(start), os.SEEK_CUR)
    try:
        return av.open(_Unnamed(file), "r", container_options=_SELF_CONTAINED)
    except (av.InvalidDataError, av.EOFError):
        if start[4:] == b"ftyp":
            raise AudioError(
                "an MP4 or M4A whose index is cut off or damaged; none of it can be decoded"
            ) from None
        raise


@contextmanager
def _chosen_track(file: BinaryIO, number: int | None) -> Iterator[Track]:
    """Without `number`, the one that a player would choose, or if that is silent another."""
    start = file.tell()
    with _opened(file) as container:
        usual = Track(container, number)
        if number or usual.of == 1:
            yield usual
            return

    def has_sound(number: int) -> bool:
        file.seek(start)
        with suppress(AudioError, av.FFmpegError), _opened(file) as container:
            seconds = 0.0
            for piece in _decoded(Track(container, number), SAMPLE_RATE, lambda message: None):
                if np.abs(piece.samples).max() > _SILENT_PEAK:
                    return True
                if (seconds := seconds + piece.seconds) > _SECONDS_TRIED:
                    break
        return False

    numbers = dict.fromkeys([usual.number, *range(1, min(usual.of, _TRACKS_TRIED) + 1)])
    number = next(filter(has_sound, numbers), usual.number)
    file.seek(start)
    with _opened(file) as container:
        yield Track(container, number)


def _choice(track: Track) -> str:
    return f"using audio track {track.number} of {track.of}; `transcribe --track N` picks another"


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


def _decoded(track: Track, size: int | None, warn: Callable[[str], object]) -> Iterator[Audio]:
    downmix = Downmix()
    for channels in _resampled(track.frames(), size):
        if track.is_lossy and not np.abs(channels).max() <= _FULL_SCALE_SLACK:
            channels = channels.copy()
            for start in range(0, len(channels), _BURST):
                if not np.abs(burst := channels[start : start + _BURST]).max() <= _FULL_SCALE_SLACK:
                    burst[:] = 0
                    track.lost_seconds += len(burst) / SAMPLE_RATE
        yield _checked(downmix(channels))
    for loss in track.losses():
        warn(loss)


def mono_floats(array: NDArray[Any], sample_rate: int | None) -> Iterator[NDArray[np.float32]]:
    """An array of any type and channels, in pieces, at its own rate."""
    if not isinstance(array, np.ndarray):
        raise AudioError(
            f"expected a NumPy array of samples, not {type(array).__name__}; "
            "`PcmDecoder` makes one from raw PCM"
        )
    if sample_rate is None or sample_rate not in RATES:
        raise AudioError(f"an array needs sample_rate=, from {RATES[0]} to {RATES[-1]}")
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or min(array.shape) > MAX_CHANNELS or array.dtype.kind not in "iuf":
        raise AudioError(f"expected real samples by channels, not {array.dtype} {array.shape}")
    if array.size and array.shape[1] > array.shape[0]:
        array = array.T
    downmix = Downmix()
    for start in range(0, len(array) if array.size else 0, _PIECE):
        yield _checked(downmix(_as_floats(array[start : start + _PIECE]))).samples


def _array_frames(array: NDArray[Any], sample_rate: int | None) -> Iterator[av.AudioFrame]:
    return (frame_of(mono, int(sample_rate or 0)) for mono in mono_floats(array, sample_rate))


def _as_floats(array: NDArray[Any]) -> NDArray[np.float32]:
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    half_range = np.float32(2.0 ** (8 * array.dtype.itemsize - 1))
    return array.astype(np.float32) / half_range - np.float32(array.dtype.kind == "u")


def _resampled(frames: Iterable[av.AudioFrame | float], size: int | None) -> Iterator[Floats]:
    """Samples by channels. A number among the frames is that many seconds of silence."""
    resampler, form = None, None
    for frame in frames:
        if not isinstance(frame, av.AudioFrame):
            yield from _drained(resampler)
            resampler = form = None
            for left in range(round(frame * SAMPLE_RATE), 0, -SAMPLE_RATE):
                yield np.zeros((min(left, SAMPLE_RATE), 1), np.float32)
            continue
        # Joined files and broadcasts change rate or layout part-way.
        if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            if frame.sample_rate not in RATES:
                raise AudioError(f"{frame.sample_rate} Hz is not a rate for speech")
            yield from _drained(resampler)
            resampler = av.AudioResampler(
                "flt", rate=SAMPLE_RATE, frame_size=size, threads=NO_THREADS
            )
        assert resampler
        frame.pts = None
        yield from map(_channels_of, resampler.resample(frame))
    yield from _drained(resampler)


def _drained(resampler: av.AudioResampler | None) -> Iterable[Floats]:
    return map(_channels_of, resampler.resample(None) if resampler else ())


def _channels_of(frame: av.AudioFrame) -> Floats:
    return np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1)


def _checked(samples: NDArray[np.float32]) -> Audio:
    peak = float(np.abs(samples).max(initial=0))
    if not np.isfinite(peak):
        raise InvalidSamples("the samples hold NaN or infinity")
    if peak > _FULL_SCALE_SLACK:
        raise AudioError(f"float samples must lie within ±1, but reach {peak:g}; scale them")
    return Audio(samples)
