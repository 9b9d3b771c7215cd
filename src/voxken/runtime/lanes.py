"""The two worker threads, and the join."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, InvalidInput, VoxkenError

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Outcome(Generic[T]):
    value: T | None
    error: Exception | None
    milliseconds: float


class Lane:
    """One long-lived thread. Long work comes a piece at a time, so a turn waits for one at most."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._worker = ThreadPoolExecutor(1, f"voxken-{name}")
        self._waiting: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._running = 0

    @property
    def is_idle(self) -> bool:
        return not (self._running or self._waiting)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        self._waiting.append((future := Future[T](), work))
        try:
            self._worker.submit(self._run_next)
        except RuntimeError as error:
            future.cancel()
            raise VoxkenError("this Voxken is closed") from error
        return future

    def let_others_pass(self) -> None:
        """For long work on this lane to call between its pieces."""
        for _ in range(len(self._waiting)):
            self._run_next()

    def _run_next(self) -> None:
        if not self._waiting:
            return
        future, work = self._waiting.popleft()
        if not future.set_running_or_notify_cancel():
            return
        self._running += 1
        try:
            settle = partial(future.set_result, work())
        except BaseException as error:
            settle = partial(future.set_exception, error)
        self._running -= 1  # first, so that whoever is woken finds the lane idle
        settle()

    def call(self, work: Callable[[], T]) -> T:
        return self.submit(work).result()

    def attempt(self, work: Callable[[], T]) -> Future[Outcome[T]]:
        """Time `work`, and keep its failure as a value so that the other lane's result survives."""

        def timed() -> Outcome[T]:
            start = time.perf_counter()
            try:
                value, error = work(), None
            except (Cancelled, InvalidInput):
                raise
            except Exception as failure:
                value, error = None, failure
            return Outcome(value, error, 1000 * (time.perf_counter() - start))

        return self.submit(timed)

    def close(self) -> None:
        self._worker.shutdown()


class Lanes:
    def __init__(self) -> None:
        self.stt, self.speaker = Lane("stt"), Lane("speaker")
        self.closing = CancelToken()

    @property
    def are_idle(self) -> bool:
        return self.stt.is_idle and self.speaker.is_idle

    @contextmanager
    def job(self, cancel: CancelToken | None) -> Iterator[CancelToken]:
        """A token set by the caller's, by `close`, and by leaving the block, as Ctrl-C does."""
        if self.closing.is_set():
            raise VoxkenError("this Voxken is closed")
        token = CancelToken()
        try:
            with (cancel or CancelToken()).calling(token.set), self.closing.calling(token.set):
                yield token
        finally:
            token.set()

    def close(self) -> None:
        self.closing.set()
        self.stt.close()
        self.speaker.close()


def join(cancel: CancelToken, *futures: Future[Any]) -> None:
    """Wait until all have ended. A cancel withdraws those that still queue behind other work."""
    ended = threading.Semaphore(0)
    for future in futures:
        future.add_done_callback(lambda _: ended.release())
    with cancel.calling(lambda: [future.cancel() for future in futures]):
        for _ in futures:
            ended.acquire()
    cancel.raise_if_set()
