"""What the network interfaces share: the models, the limits on work, and the counters."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from voxken.app import Voxken
from voxken.core.errors import VoxkenError
from voxken.core.turn import Turn

_BUCKETS = (0.025, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 15, 60)


class Busy(VoxkenError):
    """A limit on work under way has been reached."""


class Slots:
    """Refuses at once; nothing queues here. Used on the event loop only."""

    def __init__(self, kind: str, limit: int, gauge: Gauge) -> None:
        self._kind, self._limit, self.taken = kind, limit, 0
        gauge.labels(kind).set_function(lambda: self.taken)

    @contextmanager
    def one(self) -> Iterator[None]:
        if self.taken >= self._limit:
            raise Busy(f"the server has its limit of {self._limit} {self._kind}; try again shortly")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Service:
    def __init__(self, voxken: Voxken) -> None:
        self.voxken, self.options = voxken, voxken.settings.serve
        self.is_warm = False
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        active = Gauge("voxken_active", "Work under way", ["kind"], registry=registry)
        self.jobs = Slots("jobs", self.options.max_jobs, active)
        self.long_jobs = Slots("long recordings", self.options.max_long_jobs, active)
        self.streams = Slots("streams", self.options.max_streams, active)
        self.requests = Histogram(
            "voxken_request_seconds",
            "Requests",
            ["route", "status"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self._turns = Counter("voxken_turns", "Turns", ["status", "provider"], registry=registry)
        self._lanes = Histogram(
            "voxken_lane_seconds", "A turn's stages", ["lane"], registry=registry, buckets=_BUCKETS
        )

    def counted(self, turn: Turn) -> Turn:
        self._turns.labels(turn.speaker.status, turn.speaker.provider).inc()
        for lane, milliseconds in turn.timings_ms.items():
            self._lanes.labels(lane).observe(milliseconds / 1000)
        return turn
