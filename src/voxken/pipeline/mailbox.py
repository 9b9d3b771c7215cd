"""A stream's events, on their way to the caller."""

import logging
import threading
from collections import deque
from collections.abc import Callable

from voxken.core.live import Event, Interrupted, Notice, ReplyAudio

log = logging.getLogger(__name__)

_MOST_EVENTS = 2000


class Mailbox:
    """Holds events until they are taken, or hands each straight to `on_event`."""

    def __init__(self, on_event: Callable[[Event], object] | None) -> None:
        self._on_event = on_event
        self._events: deque[Event] = deque()
        self._changed = threading.Condition()
        self._dropped = 0
        self.is_closed = False

    def put(self, event: Event) -> None:
        if self._on_event:
            try:
                self._on_event(event)
            except Exception as error:
                log.error("on_event raised %s", type(error).__name__)
            return
        with self._changed:
            if isinstance(event, Interrupted):
                self._events = deque(e for e in self._events if not isinstance(e, ReplyAudio))
            if len(self._events) >= _MOST_EVENTS:
                self._events.popleft()
                self._dropped += 1
            self._events.append(event)
            self._changed.notify_all()

    def get(self, timeout: float | None) -> Event | None:
        """None if none came in time, or if none will come."""
        with self._changed:
            self._changed.wait_for(lambda: self._events or self.is_closed, timeout)
            if dropped := self._dropped:
                self._dropped = 0
                return Notice("events_dropped", f"{dropped} events were not taken in time")
            return self._events.popleft() if self._events else None

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()
