"""A stream's events, on their way to the caller."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from voxken.core.faults import log_fault
from voxken.core.live import Event, Interrupted, Notice, ReplyAudio
from voxken.runtime.channel import Channel

log = logging.getLogger(__name__)

_MOST_EVENTS = 2000


class EventQueue:
    """Holds events until they are taken, or gives them in order to `on_event`, on its own thread.

    `put` never waits, so a slow caller holds up no lane and no other stream.
    """

    def __init__(self, on_event: Callable[[Event], object] | None) -> None:
        self._events = Channel[Event]()
        # With a callback, whoever iterates gets nothing, but waits until the last call is over.
        self._taken = Channel[Event]() if on_event else self._events
        self._caller = on_event and threading.Thread(
            target=self._call, args=(on_event,), name="voxken-events", daemon=True
        )
        self._waiters: set[Callable[[], object]] = set()
        self._dropped = 0

    @property
    def is_closed(self) -> bool:
        return self._taken.is_closed

    def start(self) -> None:
        if self._caller:
            self._caller.start()

    def put(self, event: Event) -> None:
        with self._events.lock:
            if isinstance(event, Interrupted):
                self._events.discard(lambda queued: isinstance(queued, ReplyAudio))
            if self._events.size >= _MOST_EVENTS:
                self._events.get()
                self._dropped += 1
            self._events.put(event)
        self._wake()

    def wait_for_room(self) -> None:
        """A callback that falls far behind makes its stream wait, and so loses no event."""
        if self._caller:
            self._events.wait_for(lambda: self._events.size < _MOST_EVENTS // 2)

    def get(self, timeout: float | None) -> Event | None:
        """None if none came in time, or if none will come."""
        return self._taken.get(timeout) if self._caller else self._next(timeout)

    async def aget(self) -> Event | None:
        """Waits on the event loop, with no thread."""
        import asyncio

        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(changed.set)

        self._waiters.add(wake)
        try:
            await asyncio.sleep(0)  # a long backlog must not keep other tasks from running
            while True:
                was_closed = self.is_closed
                if (event := self.get(0)) or was_closed:
                    return event
                await changed.wait()
                changed.clear()
        finally:
            self._waiters.discard(wake)

    def close(self) -> None:
        self._events.close()
        self._wake()

    def join(self) -> None:
        """After `close`: until the last callback has returned."""
        if self._caller:
            self._caller.join()

    def _next(self, timeout: float | None) -> Event | None:
        with self._events.lock:
            if dropped := self._dropped:
                self._dropped = 0
                return Notice("events_dropped", f"{dropped} events were not taken in time")
            return self._events.get(timeout)

    def _call(self, on_event: Callable[[Event], object]) -> None:
        while event := self._next(None):
            try:
                on_event(event)
            except BaseException as error:  # even `sys.exit`: the stream would wait for ever
                log_fault(log, "on_event failed", error)
        self._taken.close()
        self._wake()

    def _wake(self) -> None:
        for wake in self._waiters.copy():
            wake()
