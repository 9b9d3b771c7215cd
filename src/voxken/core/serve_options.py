"""The settings of the server. docs/guides/server.md describes each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from math import inf
from pathlib import Path

from voxken.core.errors import InvalidInput


@dataclass(frozen=True, slots=True)
class ServeOptions:
    host: str = "127.0.0.1"
    port: int = 8000
    token: str = field(default="", repr=False)
    hosts: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()
    certificate: Path | None = None
    key: Path | None = None
    wyoming_host: str = "127.0.0.1"
    wyoming_port: int | None = None
    wyoming_clients: tuple[str, ...] = ()
    wyoming_template: str = "{text}"  # has no effect; kept so that older settings still open
    wyoming_webhook: str = field(default="", repr=False)
    zeroconf: bool = False
    voices: Mapping[str, str] = field(default_factory=dict)  # what a client asks for -> voice
    max_upload_bytes: int = 26 << 20
    max_held_bytes: int = 160 << 20
    max_recording_seconds: float = 4 * 3600
    max_jobs: int = 32
    max_long_jobs: int = 4
    max_streams: int = 32
    max_enrollments: int = 8
    max_connections: int = 256
    idle_seconds: float = 60.0
    drain_seconds: float = 30.0

    def __post_init__(self) -> None:
        for name in ("port", "wyoming_port"):
            if not 0 <= (getattr(self, name) or 0) <= 65535:
                raise InvalidInput(f"{name} must be from 0 to 65535")
        for name in (each.name for each in fields(self) if each.name.startswith(("max_", "idle_"))):
            if not getattr(self, name) > 0:
                raise InvalidInput(f"{name} must be more than 0")
        if not 0 <= self.drain_seconds < inf:
            raise InvalidInput("drain_seconds must be a number from 0 up")
        if self.key and not self.certificate:
            raise InvalidInput("a key needs its certificate")
