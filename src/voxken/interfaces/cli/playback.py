"""Where the sound of `say` and `listen` goes: the loudspeaker, or a file."""

import os
import queue
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from voxken.app import Voxken
from voxken.audio import encode
from voxken.audio.resample import resampled
from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, DeviceError
from voxken.core.live import (
    Event,
    Interrupted,
    Notice,
    ReplyAudio,
    ReplyEnded,
    ReplyRestored,
    ReplySoftened,
)
from voxken.core.speech import Sound
from voxken.interfaces.cli.console import tell

_RECORDED_RATE = 24_000
_BLOCKS_A_SECOND = 25


class Player:
    """Plays each reply on a thread of its own, so that events keep coming."""

    def __init__(self, voxken: Voxken) -> None:
        self._voxken, self._worker = voxken, ThreadPoolExecutor(1, "voxken-player")
        self._sounds: queue.SimpleQueue[Sound | None] | None = None
        self._cancel, self._gain = CancelToken(), 1.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._end_reply(at_once=failure is not None)
        self._worker.shutdown()

    def take(self, event: Event) -> None:
        match event:
            case ReplyAudio():
                if self._sounds is None:
                    self._sounds = queue.SimpleQueue()
                    self._worker.submit(self._play, iter(self._sounds.get, None), self._cancel)
                self._sounds.put(event.chunk)
            case ReplySoftened(gain=gain):
                self._gain = gain
            case ReplyRestored():
                self._gain = 1.0
            case ReplyEnded() | Interrupted() | Notice(code="reply_failed"):
                self._end_reply(at_once=isinstance(event, Interrupted))

    def _end_reply(self, *, at_once: bool) -> None:
        if at_once:
            self._cancel.set()
            self._cancel = CancelToken()
        if self._sounds:
            self._sounds.put(None)
        self._sounds = None

    def _play(self, sounds: Iterator[Sound], cancel: CancelToken) -> None:
        try:
            with suppress(Cancelled):
                self._voxken.play(self._at_volume(sounds), cancel)
        except DeviceError as error:
            tell(f"warning: {error}")

    def _at_volume(self, sounds: Iterator[Sound]) -> Iterator[Sound]:
        """In short blocks, so that a change is heard at once, and as a ramp, so without a click."""
        gain = self._gain
        for sound in sounds:
            size = sound.sample_rate // _BLOCKS_A_SECOND
            for block in np.split(sound.samples, range(size, len(sound.samples), size)):
                ramp = np.linspace(gain, gain := self._gain, len(block), dtype=np.float32)
                yield Sound(block * ramp, sound.sample_rate)


@dataclass(frozen=True, slots=True)
class Recorder:
    encoder: encode.Encoder

    def take(self, event: Event) -> None:
        if isinstance(event, ReplyAudio):
            self.encoder.write(resampled(event.chunk, _RECORDED_RATE))


@contextmanager
def recorder(output: str) -> Iterator[Recorder]:
    form = encode.format_named(Path(output).suffix or "wav")
    with writing(output, form, _RECORDED_RATE, 1) as encoder, suppress(KeyboardInterrupt):
        yield Recorder(encoder)


@contextmanager
def writing(output: str, form: encode.Format, rate: int, channels: int) -> Iterator[encode.Encoder]:
    with _replacing(output) as file:
        encoder = encode.Encoder(file, form, rate, channels)
        try:
            yield encoder
        finally:
            encoder.close()


@contextmanager
def _replacing(output: str) -> Iterator[BinaryIO]:
    """A failure leaves a file that was there as it was."""
    path = Path(output)
    if output == "-":
        with open(sys.stdout.fileno(), "wb", 0, closefd=False) as file:
            yield file
    elif (path.exists() and not path.is_file()) or not path.parent.is_dir():
        with path.open("wb", 0) as file:
            yield file
    else:
        draft = (path := path.resolve()).with_name(f".voxken-{os.getpid()}.part")
        try:
            with draft.open("wb") as draft_file:
                yield draft_file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
