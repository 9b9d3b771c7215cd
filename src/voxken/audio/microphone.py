"""One input device, shared by an ordinary listener and by whoever takes it over."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voxken.audio import decode
from voxken.audio.devices import device_named, portaudio, rescan
from voxken.core.audio import Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.core.errors import DeviceError

Consumer = Callable[[Floats, int], object]  # samples and their rate, on the device's thread

_SILENT_DEVICE_SECONDS = 3.0
_WATCH_SECONDS = 0.25


class Microphone:
    """The device is open only while someone listens or records.

    Through lock files in `folder`, an enrolment also borrows it from a listener in another process.
    """

    def __init__(self, device: str | None, folder: Path) -> None:
        self._device, self._folder = device_named(device), folder
        self._lock = threading.Lock()
        self._consumers: dict[str, Consumer] = {}
        self._stream: Any = None
        self._heard_at = 0.0

    @contextmanager
    def listening(
        self, consumer: Consumer, notify: Callable[[str, str], object] = lambda code, text: None
    ) -> Iterator[None]:
        """Give `consumer` all audio, except while the microphone is taken. Reopen it if lost."""
        ended = threading.Event()
        watcher = threading.Thread(
            target=self._watch, args=(ended, notify), name="voxken-microphone", daemon=True
        )
        with self._attached("listener", consumer):
            watcher.start()
            try:
                yield
            finally:
                ended.set()
                watcher.join()

    @contextmanager
    def taken(self) -> Iterator["Recorder"]:
        """Pause the listener until the block ends, however it ends."""
        recorder = Recorder()
        with self._claim("wanted", 1):
            if not self._stream:
                with self._claim("open", 3):  # until a listener elsewhere has let go
                    pass
            with self._attached("owner", recorder.receive):
                yield recorder

    @contextmanager
    def _claim(self, name: str, seconds: float) -> Iterator[bool]:
        """Whether another process holds that lock. Sharing is a courtesy: it never stops work."""
        from filelock import FileLock, Timeout

        lock, is_held_elsewhere = FileLock(self._folder / f"microphone-{name}.lock"), False
        try:
            lock.acquire(seconds)
        except OSError as error:
            is_held_elsewhere = isinstance(error, Timeout)
        try:
            yield is_held_elsewhere
        finally:
            lock.release()

    def _is_wanted_elsewhere(self) -> bool:
        with self._claim("wanted", 0) as is_wanted:
            return is_wanted and "owner" not in self._consumers

    def _watch(self, ended: threading.Event, notify: Callable[[str, str], object]) -> None:
        while not ended.is_set():
            with self._claim("open", 0):
                while not (is_lent := self._is_wanted_elsewhere()) and not self._is_lost():
                    if ended.wait(_WATCH_SECONDS):
                        return
                with self._lock:
                    self._close()
            if is_lent:
                notify("microphone_lent", "an enrolment has the microphone")
            else:
                notify("microphone_lost", "the microphone stopped; trying to open it again")
            while not ended.wait(2 * _WATCH_SECONDS):
                with suppress(DeviceError), self._lock:
                    if not (self._stream or self._is_wanted_elsewhere()):
                        rescan()
                        self._stream = self._open()
                if self._stream:
                    notify("microphone_back", "listening again")
                    break

    def _is_lost(self) -> bool:
        return time.monotonic() - self._heard_at > _SILENT_DEVICE_SECONDS

    @contextmanager
    def _attached(self, role: Literal["listener", "owner"], consumer: Consumer) -> Iterator[None]:
        with self._lock:
            if role in self._consumers:
                raise DeviceError("the microphone is already in use")
            self._stream = self._stream or self._open()
            self._consumers[role] = consumer
        try:
            yield
        finally:
            with self._lock:
                del self._consumers[role]
                if not self._consumers:
                    self._close()

    def _close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.close()

    def _open(self) -> Any:
        sounddevice = portaudio()

        def deliver(samples: Floats, *_: object) -> None:
            self._heard_at = time.monotonic()
            if consumer := self._consumers.get("owner") or self._consumers.get("listener"):
                consumer(samples[:, 0].copy(), rate)

        stream, self._heard_at = None, time.monotonic()
        try:
            rate = int(sounddevice.query_devices(self._device, "input")["default_samplerate"])
            stream = sounddevice.InputStream(
                rate, rate * 32 // 1000, self._device, 1, callback=deliver
            )
            stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            if stream:
                stream.close()
            raise DeviceError(
                f"no usable microphone ({error}): connect one, name one from `voxken doctor` in "
                "VOXKEN_MICROPHONE, or give recordings as files"
            ) from error
        return stream


class Recorder:
    """Keeps audio only while `record` runs."""

    def __init__(self) -> None:
        self._blocks: queue.SimpleQueue[tuple[Floats, int]] | None = None

    def receive(self, samples: Floats, rate: int) -> None:
        if (blocks := self._blocks) is not None:
            blocks.put((samples, rate))

    def record(
        self, seconds: float, on_level: Callable[[float, float], object], cancel: CancelToken
    ) -> Audio:
        """`on_level` is told the RMS of each block, and the share recorded so far."""
        self._blocks = blocks = queue.SimpleQueue[tuple[Floats, int]]()
        kept, count = [], 0
        try:
            while True:
                cancel.raise_if_set()
                samples, rate = blocks.get(timeout=_SILENT_DEVICE_SECONDS)
                kept.append(samples)
                count, wanted = count + len(samples), round(seconds * rate)
                on_level(float(samples.std()), min(1.0, count / wanted))
                if count >= wanted:
                    return decode.load(np.concatenate(kept)[:wanted], rate, seconds + 1)
        except queue.Empty:
            raise DeviceError("the microphone stopped sending audio; is it plugged in?") from None
        finally:
            self._blocks = None
