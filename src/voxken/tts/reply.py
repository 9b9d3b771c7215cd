"""A reply being spoken: made on a thread that keeps ahead of whoever plays it."""

import threading
import weakref
from collections import Counter
from collections.abc import AsyncIterable, Callable, Iterator
from typing import Any, Self

from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled
from voxken.core.speech import SpeechChunk
from voxken.runtime.channel import Channel

_AHEAD_MILLISECONDS = 30_000
_RATE_OF_NOTHING = 24_000


class ChunkQueue:
    """A reply's audio, between the thread that makes it and whoever plays it."""

    def __init__(self, sample_rate: int | None) -> None:
        self.sample_rate, self.cancel = sample_rate, CancelToken()
        self.fallbacks: list[str] = []
        self.unspoken: list[str] = []  # the parts that no engine can say
        self._chunks = Channel[SpeechChunk](lambda chunk: round(1000 * chunk.seconds))
        self._error: BaseException | None = None

    def note(self, fallback: str | None) -> None:
        if fallback and fallback not in self.fallbacks:
            self.fallbacks.append(fallback)

    def put(self, chunk: SpeechChunk) -> None:
        self._chunks.put(chunk)

    def wait_for_room(self) -> None:
        with self.cancel.calling(self._chunks.close):
            self._chunks.wait_for(lambda: self._chunks.size < _AHEAD_MILLISECONDS)
        self.cancel.raise_if_set()

    def end(self, error: BaseException | None) -> None:
        self._error = error
        self._chunks.close()

    def take(self) -> SpeechChunk | None:
        with self.cancel.calling(self._chunks.close):
            chunk = self._chunks.get()
        self.cancel.raise_if_set()
        if chunk is None and self._error:
            raise self._error
        return chunk


class Reply:
    """Gives its chunks to `for` or `async for`. Dropping or cancelling it stops the work."""

    def __init__(
        self,
        make: Callable[[ChunkQueue], object],
        sample_rate: int | None,
        cancel: CancelToken | None,
    ) -> None:
        self._queue = queue = ChunkQueue(sample_rate)
        self._caller = cancel or CancelToken()
        self._said: list[str] = []
        self._engines, self._languages = Counter[str](), Counter[str]()
        self._samples = 0
        self.sample_rate = sample_rate or _RATE_OF_NOTHING  # final once a chunk has come
        weakref.finalize(self, queue.cancel.set)
        threading.Thread(
            target=_fill, args=(make, queue, self._caller), name="voxken-reply", daemon=True
        ).start()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> SpeechChunk:
        with self._caller.calling(self._queue.cancel.set):
            if (chunk := self._queue.take()) is None:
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
        self._queue.cancel.set()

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
            "fallbacks": list(self._queue.fallbacks),
            "unspoken": list(self._queue.unspoken),
        }


def pulled(pieces: AsyncIterable[str]) -> Iterator[str]:
    """Text from the running event loop, for another thread to read."""
    import asyncio

    loop, source = asyncio.get_running_loop(), aiter(pieces)

    async def following() -> str | None:
        return await anext(source, None)

    return iter(lambda: asyncio.run_coroutine_threadsafe(following(), loop).result(), None)


def _fill(make: Callable[[ChunkQueue], object], queue: ChunkQueue, caller: CancelToken) -> None:
    try:
        with caller.calling(queue.cancel.set):
            make(queue)
    except Cancelled:
        queue.cancel.set()
    except BaseException as error:
        queue.end(error)
    else:
        queue.end(None)
