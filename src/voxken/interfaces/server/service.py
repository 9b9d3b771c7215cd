"""What the network interfaces share: the models, the limits on work, and the counters."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO, TypeVar

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from voxken.app import Voxken
from voxken.audio import decode
from voxken.audio.samples import SHORT_SENTENCE
from voxken.core.audio import SAMPLE_RATE, Audio
from voxken.core.cancel import CancelToken
from voxken.core.errors import AudioTooLong, Cancelled, ModelUnavailable, VoxkenError
from voxken.core.faults import log_fault
from voxken.core.turn import Turn
from voxken.interfaces.server import memory
from voxken.interfaces.server.failures import Busy as Busy
from voxken.interfaces.server.failures import Failure, Refused, failure_of, for_clients
from voxken.interfaces.server.health import Health
from voxken.interfaces.server.voices import Voices
from voxken.settings import language_code

log = logging.getLogger(__name__)

T = TypeVar("T")

SHORT_SECONDS = 30.0
_LONG_TURNS = 2  # one is decoded while the other is on the lanes; more would only hold memory
_BYTES_PER_SECOND = 5 * 4 * SAMPLE_RATE  # a turn holds about five copies of its float samples
_BUCKETS = (0.025, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 15, 60)


class Slots:
    """Refuses at once; nothing queues here. Used on the event loop only."""

    def __init__(self, kind: str, limit: int, gauge: Gauge) -> None:
        self._kind, self._limit, self.taken = kind, limit, 0
        gauge.labels(kind).set_function(lambda: self.taken)

    @property
    def are_scarce(self) -> bool:
        return 2 * self.taken >= self._limit

    @contextmanager
    def one(self) -> Iterator[None]:
        if self.taken >= self._limit:
            raise Busy(f"the server has its limit of {self._limit} {self._kind}; try again shortly")
        if self.taken:  # one short job fits in what the last one freed
            memory.require(0)
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Service:
    def __init__(self, voxken: Voxken) -> None:
        self.voxken, self.options = voxken, voxken.settings.serve
        self.is_warm = False
        self.health = Health(self._rehearse)
        self.memory = memory.Memory(self.options.max_held_bytes, self._rehearse)
        self.voices = Voices(voxken)
        self.voice = self.voices.resolve
        self._long_turns = ThreadPoolExecutor(_LONG_TURNS, "voxken-long-turn")
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        active = Gauge("voxken_active", "Work under way", ["kind"], registry=registry)
        self.jobs = Slots("jobs", self.options.max_jobs, active)
        self.long_jobs = Slots("long recordings", self.options.max_long_jobs, active)
        self.streams = Slots("streams", self.options.max_streams, active)
        held = Gauge("voxken_held_bytes", "Uploads and buffered audio", registry=registry)
        held.set_function(lambda: self.memory.held)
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

    async def turn(self, source: Audio | BinaryIO, cancel: CancelToken, **options: Any) -> Turn:
        """`options` are those of `Voxken.turn`."""

        def work(audio: Audio) -> Turn:
            return self.voxken.turn(audio, cancel=cancel, **options)

        start = time.perf_counter()
        turn = await self.admitted(source, work, cancel)
        total = 1000 * (time.perf_counter() - start)  # with the decoding, which was done here
        return self.counted(replace(turn, timings_ms={**turn.timings_ms, "total": total}))

    async def admitted(
        self, source: Audio | BinaryIO, work: Callable[[Audio], T], cancel: CancelToken
    ) -> T:
        """Run `work` on a thread: at once for short audio, while long audio waits undecoded.

        A file's size says nothing here, since five minutes fit in 60 kB.
        """
        longest = self.voxken.settings.max_turn_seconds
        seconds = 0.0

        def if_short() -> list[T]:
            nonlocal seconds
            if (audio := short_audio(source, min(SHORT_SECONDS, longest))) is not None:
                return [work(audio)]
            if (seconds := seconds_of(source, longest + 1)) > longest + 1:  # packets hold padding
                raise too_long(longest, " for a turn; use /v1/audio/transcriptions")
            return []

        def long() -> T:
            memory.require(round(_BYTES_PER_SECOND * seconds))
            return work(source if isinstance(source, Audio) else decode.load(source, None, longest))

        if done := await asyncio.to_thread(if_short):
            return done[0]
        try:
            with cancel.calling((waiting := self._long_turns.submit(long)).cancel):
                await asyncio.gather(asyncio.wrap_future(waiting), return_exceptions=True)
            cancel.raise_if_set()
            return waiting.result()
        finally:
            self.memory.release_soon()

    def counted(self, turn: Turn) -> Turn:
        """Count `turn`, and give it as clients may see it."""
        self._turns.labels(turn.speaker.status, turn.speaker.provider).inc()
        for lane, milliseconds in turn.timings_ms.items():
            self._lanes.labels(lane).observe(milliseconds / 1000)
        if turn.errors:
            self.health.doubt()
        return for_clients(turn)

    def spoken_language(self, language: str | None) -> dict[str, Any]:
        """The options for a stock client's language. They send "en" unless told otherwise."""
        allowed = [language_code(each) for each in self.voxken.settings.languages]
        asked = [language_code(each) for each in (language or "").split(",")]
        if len(asked) == 1 < len(allowed) and asked[0] in allowed:
            return {"language": ",".join(allowed), "expect_language": asked[0]}
        return {"language": language or None}

    def failure(self, error: BaseException, *, midway: bool = False) -> Failure:
        """What to tell the client. Our own faults are logged, as is any `midway` in an answer."""
        failure = failure_of(error)
        if failure.status >= 500:
            self.health.doubt()
        if isinstance(error, Refused) and failure.status >= 500:
            log.warning("a request was refused: %s", failure.code)
        elif (midway or failure.status >= 500) and not isinstance(error, Cancelled):
            log_fault(log, "an answer broke off" if midway else "a request failed", error)
        is_ours = failure.code == "unavailable" or isinstance(error, ModelUnavailable)
        if is_ours and isinstance(error, VoxkenError) and failure.message != str(error):
            log.warning("%s", error)  # whoever runs the server needs the path
        return failure

    def _rehearse(self) -> Turn:
        return self.voxken.turn(SHORT_SENTENCE)


def short_audio(source: Audio | BinaryIO, seconds: float) -> Audio | None:
    """None if it is longer than `seconds`; a file is then back at its start."""
    if isinstance(source, Audio):
        return source if source.seconds <= seconds else None
    try:
        return decode.load(source, None, seconds)
    except AudioTooLong:
        source.seek(0)
        return None


def seconds_of(source: Audio | BinaryIO, enough: float) -> float:
    """Without decoding it, and up to just past `enough`."""
    if isinstance(source, Audio):
        return source.seconds
    seconds = decode.counted_seconds(source, enough)
    source.seek(0)
    return seconds


def too_long(limit: float, advice: str = "") -> Refused:
    message = f"the recording is longer than the limit of {limit:g} s{advice}"
    return Refused(Failure(413, message, "audio_too_long", limit=limit))
