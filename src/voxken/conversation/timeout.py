"""Giving up on a reply whose next words do not come."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Self


class ReplyTimeout:
    """Counts only the time spent waiting for text, and starts again only when words come."""

    def __init__(self, seconds: float, give_up: Callable[[], object]) -> None:
        self._seconds, self._give_up = seconds, give_up
        self._allowance: tuple[float, float | None] = seconds, None  # and since when it runs down
        self._ended = threading.Event()
        self.has_expired = False

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, name="voxken-reply-timeout", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def timed(self, respond: Callable[[], Iterable[str]]) -> Iterator[str]:
        self._allowance = self._seconds, time.monotonic()
        for piece in respond():
            left = self._seconds if any(map(str.isalnum, piece)) else self._left()
            self._allowance = left, None
            yield piece
            self._allowance = left, time.monotonic()
        self._ended.set()

    def _left(self) -> float:
        seconds, since = self._allowance
        return seconds if since is None else seconds - (time.monotonic() - since)

    def _watch(self) -> None:
        # The deadline only ever moves later, so no piece has to wake this thread.
        while not self._ended.wait(min(max(self._left(), 0.01), threading.TIMEOUT_MAX)):
            if self._left() <= 0:
                self.has_expired = True
                self._give_up()
                return
