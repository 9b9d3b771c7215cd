"""A stream's events, on their way to the caller."""

import logging
from collections.abc import Callable

from voxken.core.faults import log_fault
from voxken.core.live import Event, Interrupted, Notice, ReplyAudio
from voxken.runtime.channel import Channel

log = logging.getLogger(__name__)

_MOST_EVENTS = 2000


class EventQueue:
    """Holds events until they are taken, or hands each straight to `on_event`."""

    def __init__(self, on_event: Callable[[Event], object] | None) -> None:
        self._on_event, self._events = on_event, Channel[Event]()
        self._dropped = 0

    @property
    def is_closed(self) -> bool:
        return self._events.is_closed

    def put(self, event: Event) -> None:
        if self._on_event:
            try:
                self._on_event(event)
            except Exception as error:
                log_fault(log, "on_event failed", error)
            return
        with self._events.lock:
            if isinstance(event, Interrupted):
                self._events.discard(lambda queued: isinstance(queued, ReplyAudio))
            if self._events.size >= _MOST_EVENTS:
                self._events.get()
                self._dropped += 1
            self._events.put(event)

    def get(self, timeout: float | None) -> Event | None:
        """None if none came in time, or if none will come."""
        with self._events.lock:
            if dropped := self._dropped:
                self._dropped = 0
                return Notice("events_dropped", f"{dropped} events were not taken in time")
            return self._events.get(timeout)

    def close(self) -> None:
        self._events.close()
