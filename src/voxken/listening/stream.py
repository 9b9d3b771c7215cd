"""One live stream: audio is pushed in, and events come out."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from numpy.typing import NDArray

from voxken.core.audio import SAMPLE_RATE
from voxken.core.cancel import CancelToken
from voxken.core.errors import Cancelled, VoxkenError, first_line
from voxken.core.faults import log_fault
from voxken.core.live import Event, ListenOptions, Notice
from voxken.listening.audio_buffer import AudioBuffer
from voxken.listening.event_queue import EventQueue
from voxken.listening.replier import Replier
from voxken.listening.turn_detector import TurnDetector
from voxken.listening.turn_queue import TurnQueue
from voxken.transcription.turn import TurnRequest, TurnRunner

log = logging.getLogger(__name__)

_JITTER = 0.2  # seconds by which audio may be late before its absence counts as silence
_LONGEST_PUSH = 2.0  # the most that a push is taken to cover; more is a recording, sent at once
_TICK, _BATCH = 0.016, 0.125


class LiveStream:
    """Iterate for its events, with `for` or `async for`, or pass `on_event`."""

    def __init__(
        self,
        runner: TurnRunner,
        request: TurnRequest,
        options: ListenOptions,
        events: EventQueue,
        replier: Replier,
    ) -> None:
        self._options, self._events, self._replier = options, events, replier
        self._closing, self._audio, self._is_ending = CancelToken(), AudioBuffer(), False
        self._covered: float | None = None  # the clock's time up to which the stream has listened
        self._turns = TurnQueue(runner, request, options, events, replier, self._closing)
        self._turn_detector = TurnDetector(
            runner, options, events, self._turns, replier, self._closing
        )
        self._thread = threading.Thread(
            target=self._run, args=(runner.lanes.closing,), name="voxken-listen", daemon=True
        )
        events.start()
        self._thread.start()

    @property
    def level(self) -> float:
        """The RMS of the latest audio."""
        return self._turn_detector.level

    @property
    def state(self) -> str:
        if self._events.is_closed:
            return "closed"
        if self._turn_detector.is_hearing:
            return "hearing"
        if self._replier.is_playing:
            return "speaking"
        is_busy = self._turns.is_busy or self._replier.is_replying
        return "thinking" if is_busy else "listening"

    def push(
        self, samples: NDArray[Any], sample_rate: int = SAMPLE_RATE, *, block: bool = True
    ) -> None:
        """With 10 s already waiting, this waits too; or if not `block`, drops and says so."""
        self._audio.push(samples, sample_rate, block)

    async def apush(self, samples: NDArray[Any], sample_rate: int = SAMPLE_RATE) -> None:
        """`push` for asyncio."""
        import asyncio

        await asyncio.to_thread(self.push, samples, sample_rate)

    def say(self, text: str | Iterable[str], **options: Any) -> int:
        """Speak with no turn to answer, once nobody else is speaking. `options` are `Voxken.say`'s.

        Returns the `number` that its events carry, which is negative.
        """
        if self._closing.is_set() or self._events.is_closed:
            raise VoxkenError("this stream is closed")
        number = self._replier.say(text, **options)
        self._audio.put(self._start_clock)
        return number

    def commit(self) -> None:
        """End the turn under way here, without waiting for a pause."""

        def end_turn() -> None:
            if not self._turn_detector.is_hearing:
                self.notify("nothing_to_commit", "there has been no speech since the last turn")
            self._turn_detector.end_turn()

        self._audio.put(end_turn)

    def clear(self) -> None:
        """Discard the turn under way."""
        self._audio.put(lambda: self._turn_detector.end_turn(keep=False))

    def notify(self, code: str, message: str) -> None:
        self._events.put(Notice(code, message))

    def end(self) -> None:
        """No more audio comes. The events end after the last turn and its reply."""
        self._audio.put(self._finish)
        self._audio.close()

    def close(self) -> None:
        """Stop at once."""
        self._abort()
        if not threading.current_thread().name.startswith("voxken-"):  # not from `on_event`
            self._thread.join()
            self._events.join()

    async def aclose(self) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def get(self, timeout: float | None = None) -> Event | None:
        """The next event; None if none came in time, or the stream has ended."""
        return self._events.get(timeout)

    def __iter__(self) -> Iterator[Event]:
        return iter(self.get, None)

    async def aget(self, timeout: float | None = None) -> Event | None:
        """`get` for asyncio. Cancelling it loses no event, and leaves the stream open."""
        import asyncio

        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                return await self._events.aget()
        return None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if (event := await self._events.aget()) is None:
            raise StopAsyncIteration
        return event

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _abort(self) -> None:
        self._closing.set()
        self._replier.abort()
        self.end()

    def _start_clock(self) -> None:
        """Playback is timed by the stream, so it must run even if no audio has come yet."""
        if self._covered is None and self._options.realtime:
            self._covered = time.monotonic()

    def _finish(self) -> None:
        self._is_ending = True
        self._closing.raise_if_set()
        self._turn_detector.end_turn()

    def _run(self, shutdown: CancelToken) -> None:
        with suppress(Cancelled), shutdown.calling(self._abort):
            try:
                self._listen()
            except Exception as error:
                if not self._closing.is_set():
                    log_fault(log, "a live stream failed", error)
                    self.notify("stream_failed", first_line(error))
            finally:
                self._audio.close()
                self._turns.close()
                self._replier.close()
                self._events.close()
        self._events.close()

    def _listen(self) -> None:
        patience = _JITTER
        while not self._is_ending:
            self._events.wait_for_room()
            covered = self._covered
            wait, slack = None, _BATCH * self._turn_detector.is_idle
            if slack:
                self._audio.wait_for_batch(slack)
            if covered is not None and (self._replier.is_in_use or not self._turn_detector.is_idle):
                wait = max(0.0, covered + patience + slack - time.monotonic())
            item = self._audio.take(wait)
            if covered is not None and (gap := time.monotonic() - covered) >= patience + slack:
                self._turn_detector.pass_silence(round(gap * SAMPLE_RATE))
                self._covered, patience = covered + gap, _TICK
            if isinstance(item, int):
                self.notify("audio_dropped", f"{item / SAMPLE_RATE:.1f} s of audio came too fast")
                self._turn_detector.pass_silence(item)
            elif callable(item):
                item()
            elif item is not None:
                self._turn_detector.hear(item)
                if self._options.realtime:
                    pushed = min(self._audio.last_push_seconds, _LONGEST_PUSH)
                    self._covered, patience = time.monotonic() + pushed, _JITTER
