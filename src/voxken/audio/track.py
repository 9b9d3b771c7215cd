"""One audio track of an open file: all of it that FFmpeg recovers, on the player's clock."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import av

from voxken.core.errors import AudioError

_JITTER = 0.1  # seconds by which timestamps may run ahead of the samples, as FFmpeg allows
_RESTART = (-1.0, 3600.0)  # a jump beyond these is a new clock, as in joined files, and no gap
_MOST_FAILED_READS = 16  # in a row
_WITHOUT_A_CLOCK = ("aac", "mp3")  # FFmpeg makes their timestamps up from the first frame's rate


@dataclass(slots=True)  # not frozen, which is slow for one made every 20 ms
class _Stretch:
    time: float | None
    seconds: float
    frame: av.AudioFrame | None = None


class Track:
    def __init__(self, container: Any, number: int | None = None) -> None:
        """`number` counts from 1. None is the track that a player would choose."""
        tracks = list(container.streams.audio)
        if not tracks:
            raise AudioError("the file has no audio track")
        if number is not None and number not in range(1, len(tracks) + 1):
            raise AudioError(f"there is no audio track {number}; the file has {len(tracks)}")
        stream = tracks[number - 1] if number else container.streams.best("audio") or tracks[0]
        if stream.codec_context is None:
            raise AudioError("FFmpeg has no decoder for its audio")
        self._container, self._stream = container, stream
        self._has_clock = container.format.name not in _WITHOUT_A_CLOCK
        self._error: av.FFmpegError | None = None  # since the last frame
        self._seconds = 0.0
        self.number, self.of = tracks.index(stream) + 1, len(tracks)
        self.is_lossy: bool = not stream.codec_context.codec.lossless
        self.lost_seconds = 0.0

    def frames(self) -> Iterator[av.AudioFrame | float]:
        """A number is that many seconds of silence, in place of a gap or of damage."""
        silence, has_begun = 0.0, False
        for gap, stretch in self._with_gaps(self._decoded()):
            silence += gap + (0 if stretch.frame else stretch.seconds)
            if stretch.frame is None:
                continue
            if silence:
                self.lost_seconds += silence - (0 if has_begun else gap)  # a late start is no loss
                yield silence
            self._seconds += silence + stretch.seconds
            silence, has_begun = 0.0, True
            yield stretch.frame
        if not has_begun:
            raise self._error or AudioError("the file has a header but no sound")

    def counted_seconds(self, enough: float) -> float:
        """The length that `frames` would have, from the packets alone, to just past `enough`."""
        seconds = 0.0
        for gap, stretch in self._with_gaps(map(self._stretch_of, self._packets())):
            if (seconds := seconds + gap + stretch.seconds) > enough:
                break
        return seconds

    def losses(self) -> Iterator[str]:
        """Once `frames` has ended."""
        if self.lost_seconds:
            yield f"{self.lost_seconds:.2f} s is damaged or missing, and was taken as silence"
        if (short := self._stated_seconds() - self._seconds) > 3 * _JITTER:
            yield f"it is cut off or damaged: it ends at {self._seconds:.1f} s, {short:.1f} s early"
        elif self._error:
            yield f"it is cut off or damaged: it ends at {self._seconds:.1f} s; any more is lost"

    def _stated_seconds(self) -> float:
        container, stream = self._container, self._stream
        if container.duration_estimation_method != "stream":  # a guess
            return 0.0
        if stream.duration:
            return float(stream.duration * stream.time_base)
        return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0

    def _packets(self) -> Iterator[Any]:
        failures = 0
        while failures < _MOST_FAILED_READS:
            try:
                for packet in self._container.demux(self._stream):
                    failures = 0
                    yield packet
                return
            except av.FFmpegError as error:
                self._error, failures = error, failures + 1

    def _decoded(self) -> Iterator[_Stretch]:
        for packet in self._packets():
            try:
                frames = packet.decode()
            except av.FFmpegError as error:
                self._error = error
                yield _Stretch(None, self._seconds_lost_with(packet))
                continue
            for frame in frames:
                self._error = None
                yield _Stretch(frame.time, frame.samples / max(frame.sample_rate, 1), frame)

    def _seconds_lost_with(self, packet: Any) -> float:
        if self._container.format.name == "aac" and (bit_rate := self._container.bit_rate):
            return float(min(8 * packet.size / bit_rate, 3))  # a false header swallows many frames
        return min(self._stretch_of(packet).seconds, _JITTER)

    def _stretch_of(self, packet: Any) -> _Stretch:
        tick = float(self._stream.time_base)
        time = None if packet.pts is None else packet.pts * tick
        return _Stretch(time, max(packet.duration or 0, 0) * tick)

    def _with_gaps(self, stretches: Iterable[_Stretch]) -> Iterator[tuple[float, _Stretch]]:
        """Each stretch, with the seconds that the timestamps leave empty before it."""
        upcoming, start = iter(stretches), self._container.start_time
        expected = None if start is None else start / av.time_base
        for stretch in upcoming:
            if expected is None:
                expected = stretch.time or 0.0
            jump = stretch.time - expected if self._has_clock and stretch.time is not None else 0.0
            following = None
            if not _RESTART[0] <= jump <= _JITTER:
                # One damaged timestamp is no gap: the next must agree.
                following = next(upcoming, None)
                later = following.time if following else None
                agreed = 0.0 if later is None else later - stretch.seconds - expected
                jump = min(jump, agreed, key=abs)
            if not _RESTART[0] <= jump <= _JITTER:
                expected += jump
            yield (jump if _JITTER < jump <= _RESTART[1] else 0.0), stretch
            expected += stretch.seconds
            if following:
                yield 0.0, following
                expected += following.seconds
