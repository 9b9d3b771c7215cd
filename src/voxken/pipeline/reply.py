"""A reply being spoken: made on a thread that keeps ahead of whoever plays it."""

import threading
import weakref
from collections import Counter, deque
from collections.abc import AsyncIterable, Callable, Iterator
from typing import Any, Self

from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled
from voxken.core.speech import SpeechChunk

_AHEAD_SECONDS = 30.0
_RATE_OF_NOTHING = 24_000


class Outlet:
    """Where the maker of a reply puts it."""

    def __init__(self, sample_rate: int | None) -> None:
        self.sample_rate, self.cancel = sample_rate, CancelToken()
        self.fallbacks: list[str] = []
        self._chunks: deque[SpeechChunk] = deque()
        self._changed = threading.Condition()
        self._is_over = False
        self._error: BaseException | None = None

    def note(self, fallback: str | None) -> None:
        if fallback and fallback not in self.fallbacks:
            self.fallbacks.append(fallback)

    def put(self, chunk: SpeechChunk) -> None:
        with self._changed:
            self._chunks.append(chunk)
            self._changed.notify_all()

    def wait_for_room(self) -> None:
        self._wait_until(lambda: sum(chunk.seconds for chunk in self._chunks) < _AHEAD_SECONDS)

    def end(self, error: BaseException | None) -> None:
        with self._changed:
            self._is_over, self._error = True, error
            self._changed.notify_all()

    def take(self) -> SpeechChunk | None:
        self._wait_until(lambda: bool(self._chunks) or self._is_over)
        with self._changed:
            self._changed.notify_all()
            if self._chunks:
                return self._chunks.popleft()
        if self._error:
            raise self._error
        return None

    def _wait_until(self, is_so: Callable[[], bool]) -> None:
        def wake() -> None:
            with self._changed:
                self._changed.notify_all()

        with self.cancel.calling(wake), self._changed:
            self._changed.wait_for(lambda: self.cancel.is_set() or is_so())
        self.cancel.raise_if_set()


class Reply:
    """Gives its chunks to `for` or `async for`. Dropping or cancelling it stops the work."""

    def __init__(
        self, make: Callable[[Outlet], object], sample_rate: int | None, cancel: CancelToken | None
    ) -> None:
        self._outlet = outlet = Outlet(sample_rate)
        self._caller = cancel or CancelToken()
        self._said: list[str] = []
        self._engines, self._languages = Counter[str](), Counter[str]()
        self._samples = 0
        self.sample_rate = sample_rate or _RATE_OF_NOTHING  # final once a chunk has come
        weakref.finalize(self, outlet.cancel.set)
        threading.Thread(
            target=_fill, args=(make, outlet, self._caller), name="voxken-reply", daemon=True
        ).start()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> SpeechChunk:
        with self._caller.calling(self._outlet.cancel.set):
            if (chunk := self._outlet.take()) is None:
                raise StopIteration
        self._said += [chunk.text] * bool(chunk.text)
        self._engines[chunk.engine] += len(chunk.samples)
        self._languages[chunk.language] += len(chunk.samples)
        self._samples, self.sample_rate = self._samples + len(chunk.samples), chunk.sample_rate
        return chunk

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SpeechChunk:
        import asyncio

        try:
            chunk = await asyncio.to_thread(next, self, None)
        except asyncio.CancelledError:
            self.cancel()
            raise
        if chunk is None:
            raise StopAsyncIteration
        return chunk

    def cancel(self) -> None:
        """From any thread. No more audio comes out, not even what is already made."""
        self._outlet.cancel.set()

    def to_dict(self) -> dict[str, Any]:
        """Of what has been taken so far. `engine` and `language` are those heard longest."""
        engines, languages = (
            [k for k, _ in c.most_common()] for c in (self._engines, self._languages)
        )
        return {
            "engine": next(iter(engines), None),
            "language": next(iter(languages), None),
            "spoken_text": " ".join(self._said),
            "duration": round(self._samples / self.sample_rate, 3),
            "sample_rate": self.sample_rate,
            "engines": engines,
            "fallbacks": list(self._outlet.fallbacks),
        }


def pulled(pieces: AsyncIterable[str]) -> Iterator[str]:
    """Text from the running event loop, for another thread to read."""
    import asyncio

    loop, source = asyncio.get_running_loop(), aiter(pieces)

    async def following() -> str | None:
        return await anext(source, None)

    return iter(lambda: asyncio.run_coroutine_threadsafe(following(), loop).result(), None)


def _fill(make: Callable[[Outlet], object], outlet: Outlet, caller: CancelToken) -> None:
    try:
        with caller.calling(outlet.cancel.set):
            make(outlet)
    except Cancelled:
        outlet.cancel.set()
    except BaseException as error:
        outlet.end(error)
    else:
        outlet.end(None)
