"""The two lanes of work, and the join."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, InvalidInput, VoxkenError

T = TypeVar("T")
Requeue = Callable[[], None]


@dataclass(frozen=True, slots=True)
class Outcome(Generic[T]):
    value: T | None
    error: Exception | None
    milliseconds: float


class Lane:
    """Long-lived threads, at first just one, which begin their jobs in the order that they came."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._worker = ThreadPoolExecutor(1, f"voxken-{name}")
        self._unfinished: set[object] = set()

    def widen(self, jobs: int) -> None:
        """From now on, run up to so many at once. Jobs already queued stay on the old thread."""
        self._worker = ThreadPoolExecutor(jobs, f"voxken-{self.name}")

    @property
    def is_idle(self) -> bool:
        return not self._unfinished

    def submit(self, work: Callable[[], T]) -> Future[T]:
        def run() -> T:
            try:
                return work()
            finally:  # before the result, so that whoever is woken finds the lane idle
                self._unfinished.discard(job)

        self._unfinished.add(job := object())
        try:
            future = self._worker.submit(run)
        except RuntimeError as error:
            raise VoxkenError("this Voxken is closed") from error
        future.add_done_callback(lambda _: self._unfinished.discard(job))  # if it was withdrawn
        return future

    def submit_long(self, work: Callable[[Requeue], T], cancel: CancelToken) -> Future[T]:
        """`work` calls its argument between its pieces, and goes to the back of the queue.

        So long jobs take turns, and a short one waits for one piece of each at most.
        """

        def run() -> T:
            with ExitStack() as place:

                def requeue() -> None:
                    place.close()
                    place.enter_context(self._reserved(cancel))

                requeue()
                return work(requeue)

        # It waits in the middle of its work, so it needs a thread other than the lane's.
        own = ThreadPoolExecutor(1, f"voxken-{self.name}-long")
        future = own.submit(run)
        own.shutdown(wait=False)
        return future

    def call(self, work: Callable[[], T]) -> T:
        return self.submit(work).result()

    def attempt(
        self, work: Callable[[Requeue], T], cancel: CancelToken, *, is_long: bool = False
    ) -> Future[Outcome[T]]:
        """Time `work`, and keep its failure as a value so that the other lane's result survives."""

        def timed(requeue: Requeue = lambda: None) -> Outcome[T]:
            start = time.perf_counter()
            try:
                value, error = work(requeue), None
            except (Cancelled, InvalidInput, MemoryError):
                raise
            except Exception as failure:
                value, error = None, failure
            return Outcome(value, error, 1000 * (time.perf_counter() - start))

        return self.submit_long(timed, cancel) if is_long else self.submit(timed)

    def close(self) -> None:
        self._worker.shutdown()

    @contextmanager
    def _reserved(self, cancel: CancelToken) -> Iterator[None]:
        """Wait for the lane, and keep it from other jobs during the block."""
        reached, released = threading.Event(), threading.Event()

        def hold() -> None:
            reached.set()
            released.wait()

        place = self.submit(hold)
        try:
            with cancel.calling(reached.set):
                reached.wait()
            cancel.raise_if_set()
            yield
        finally:
            place.cancel()
            released.set()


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
