"""The settings of the server. docs/guides/server.md describes each."""

from dataclasses import dataclass, field
from pathlib import Path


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
    wyoming_template: str = "{text}"
    wyoming_webhook: str = field(default="", repr=False)
    zeroconf: bool = False
    max_upload_bytes: int = 26 << 20
    max_recording_seconds: float = 4 * 3600
    max_jobs: int = 32
    max_long_jobs: int = 4
    max_streams: int = 32
    max_enrollments: int = 8
    max_connections: int = 256
    idle_seconds: float = 60.0
    drain_seconds: float = 30.0
