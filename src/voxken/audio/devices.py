"""PortAudio, which is loaded only when a device is wanted."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from voxken.core.errors import DeviceError

_players: list[None] = []
_rescanning = threading.Lock()


@contextmanager
def playing() -> Iterator[None]:
    with _rescanning:
        _players.append(None)
    try:
        yield
    finally:
        _players.pop()


def rescan() -> None:
    """PortAudio lists devices only as it starts. Starting it again would break a playback."""
    with _rescanning:
        if not _players:
            portaudio()._terminate()
            portaudio()._initialize()


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError(
            "the microphone and loudspeaker need PortAudio: install it "
            "(`apt install libportaudio2` on Debian), or use files"
        ) from error
    return sounddevice


def device_named(name: str | None) -> int | str | None:
    return int(name) if name and name.isdigit() else name


def input_devices() -> list[str]:
    return [each["name"] for each in portaudio().query_devices() if each["max_input_channels"]]
