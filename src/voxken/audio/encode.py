"""Sound to files and streams."""

import io
from dataclasses import dataclass
from typing import Any, BinaryIO

import av
import numpy as np

from voxken.audio.resample import frame_of
from voxken.core.audio import SAMPLE_RATE, Audio
from voxken.core.errors import InvalidInput
from voxken.core.speech import Sound


@dataclass(frozen=True, slots=True)
class Format:
    container: str
    codec: str
    media_type: str


FORMATS = {
    "wav": Format("wav", "pcm_s16le", "audio/wav"),
    "flac": Format("flac", "flac", "audio/flac"),
    "opus": Format("ogg", "libopus", "audio/ogg"),
    "ogg": Format("ogg", "libopus", "audio/ogg"),
    "mp3": Format("mp3", "libmp3lame", "audio/mpeg"),
    "aac": Format("adts", "aac", "audio/aac"),
    "m4a": Format("ipod", "aac", "audio/mp4"),
    "pcm": Format("s16le", "pcm_s16le", "audio/pcm"),
    "raw": Format("s16le", "pcm_s16le", "audio/pcm"),
}
_PROMPTLY = {"flush_packets": "1", "fflags": "+bitexact"}
_SHORT_PAGES = {"page_duration": "100000"}


def format_named(name: str) -> Format:
    if form := FORMATS.get(name.lower().removeprefix(".")):
        return form
    raise InvalidInput(f"cannot write '{name}' audio; choose from {', '.join(FORMATS)}")


def rate_for(form: Format, wanted: int, *, exactly: bool) -> int:
    """Lossy codecs have fixed rates: the next one up serves, unless the user named the rate."""
    rates = sorted(av.Codec(form.codec, "w").audio_rates or [wanted])
    if exactly and wanted not in rates:
        raise InvalidInput(f"{form.codec} takes only these rates: {', '.join(map(str, rates))}")
    return next((rate for rate in rates if rate >= wanted), rates[-1])


class Encoder:
    """Writes as it goes. Where `file` can seek, `close` puts the true length in the header."""

    def __init__(self, file: "BinaryIO | Spool", form: Format, rate: int, channels: int = 1):
        options = _PROMPTLY | (_SHORT_PAGES if form.container == "ogg" else {})
        self._container: Any = av.open(file, "w", form.container, container_options=options)
        layout = "mono" if channels == 1 else "stereo"
        self._track: Any = self._container.add_stream(form.codec, rate=rate, layout=layout)
        self._rate, self._channels = rate, channels
        self._is_empty = form.container not in ("wav", "s16le")
        self._container.start_encoding()

    def write(self, sound: Sound) -> None:
        if len(sound.samples):
            frame = frame_of(sound.samples, sound.sample_rate, self._channels)
            self._container.mux(self._track.encode(frame))
            self._is_empty = False

    def close(self) -> None:
        if self._is_empty:  # players refuse a compressed file that has no frame at all
            self.write(Sound(np.zeros(self._rate // 20, np.float32), self._rate))
        self._container.mux(self._track.encode(None))
        self._container.close()


class Spool:
    """A file that cannot seek, whose bytes are taken as they come."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def float_wav(audio: Audio) -> bytes:
    """A WAV file that decodes to exactly these samples."""
    encoder = Encoder(file := io.BytesIO(), Format("wav", "pcm_f32le", ""), SAMPLE_RATE)
    encoder.write(Sound(audio.samples, SAMPLE_RATE))
    encoder.close()
    return file.getvalue()
