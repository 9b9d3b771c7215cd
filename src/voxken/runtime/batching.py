"""Lets threads that each call a model many times make those calls together."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class Batcher(Generic[Request, Answer]):
    """A batch runs once every member has asked, so a lone member never waits.

    Batches run one at a time, and the same threads' requests always come in the same order.
    """

    def __init__(self, answers: Callable[[Sequence[Request]], Sequence[Answer]]) -> None:
        self._answers, self._lock = answers, threading.Lock()
        self._members: set[int] = set()
        self._asked: dict[int, tuple[Request, Future[Answer]]] = {}

    @contextmanager
    def member(self, is_member: bool = True) -> Iterator[None]:
        """Count this thread in, or out, during the block."""
        was_member = self._count(is_member)
        try:
            yield
        finally:
            self._count(was_member)

    def _count(self, is_member: bool) -> bool:
        thread = threading.get_ident()
        with self._lock:
            was_member = thread in self._members
            self._members = self._members | {thread} if is_member else self._members - {thread}
            self._run_if_whole()
        return was_member

    def ask(self, request: Request) -> Answer:
        answer: Future[Answer] = Future()
        with self._lock:
            self._asked[threading.get_ident()] = request, answer
            self._run_if_whole()
        return answer.result()

    def _run_if_whole(self) -> None:
        if not self._asked or not self._members <= self._asked.keys():
            return
        batch = [self._asked.pop(thread) for thread in sorted(self._asked)]
        try:
            answers = self._answers([request for request, _ in batch])
        except BaseException as error:  # each thread that asked raises it
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)
