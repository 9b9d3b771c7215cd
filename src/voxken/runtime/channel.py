"""A queue between threads that can be closed, and whose size is measured as its user likes."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Channel(Generic[T]):
    """`queue.Queue` counts items, and before Python 3.13 cannot release the threads that wait."""

    def __init__(self, size_of: Callable[[T], int] = lambda item: 1) -> None:
        self._size_of, self._items = size_of, deque[T]()
        self._changed = threading.Condition()
        self._awaited: list[Callable[[], object]] = []
        self.lock = self._changed  # re-entrant; hold it to make several calls one step
        self.size = 0
        self.is_closed = False

    def put(self, item: T) -> None:
        with self._changed:
            self._items.append(item)
            self._resize(self._size_of(item))

    def get(self, timeout: float | None = None) -> T | None:
        """None if nothing came in time, or if it is closed and empty."""
        with self._changed:
            self.wait_for(lambda: self._items, timeout)
            return self.take_if(lambda item: True)

    def take_if(self, is_wanted: Callable[[T], bool], *, newest: bool = False) -> T | None:
        """The oldest item, or the newest, if there is one and it is wanted. Never waits."""
        with self._changed:
            if not (self._items and is_wanted(self._items[-1 if newest else 0])):
                return None
            item = self._items.pop() if newest else self._items.popleft()
            self._resize(-self._size_of(item))
            return item

    def holds(self, is_wanted: Callable[[T], bool]) -> bool:
        with self._changed:
            return any(map(is_wanted, self._items))

    def discard(self, is_unwanted: Callable[[T], bool]) -> None:
        with self._changed:
            self._items = deque(item for item in self._items if not is_unwanted(item))
            self._resize(sum(map(self._size_of, self._items)) - self.size)

    def wait_for(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        """Until `condition` on the contents holds, the channel closes, or the time is up."""
        with self._changed:
            self._awaited.append(condition)
            try:
                self._changed.wait_for(lambda: self.is_closed or condition(), timeout)
            finally:
                self._awaited.remove(condition)

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()

    def _resize(self, change: int) -> None:
        self.size += change
        # Only when it is worth it: in a quiet room, waking a thread costs more than listening does.
        if any(condition() for condition in self._awaited):
            self._changed.notify_all()
