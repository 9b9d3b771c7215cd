"""One Wyoming client. Nothing here changes or lists profiles."""

import asyncio
import queue
from collections.abc import Coroutine, Iterable, Iterator
from contextlib import suppress
from typing import Any, cast

from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Info
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStopped,
    SynthesizeVoice,
)

from voxken.audio.pcm import pcm16
from voxken.core.cancel import CancelToken
from voxken.core.errors import InvalidInput, VoxkenError
from voxken.interfaces.server.service import Service
from voxken.interfaces.server.wyoming.info import AUTO_VOICE
from voxken.interfaces.server.wyoming.utterance import Utterance

_FORMAT: dict[str, Any] = {"rate": 24_000, "width": 2, "channels": 1}
_CHUNK_BYTES = 8192


class _Bounded:
    """A reader that refuses a length before anything is read for it."""

    def __init__(self, reader: asyncio.StreamReader, service: Service) -> None:
        self._reader, self._service, self.readline = reader, service, reader.readline

    async def readexactly(self, size: int) -> bytes:
        if size > (limit := self._service.options.max_upload_bytes):
            raise VoxkenError(f"an event is larger than the limit of {limit} bytes")
        with self._service.memory.hold() as hold:
            hold.add(size)
            return await self._reader.readexactly(size)


class Connection:
    def __init__(
        self,
        service: Service,
        info: Info,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._service, self._voxken = service, service.voxken
        self._info, self._writer = info, writer
        self._reader = cast(asyncio.StreamReader, _Bounded(reader, service))
        self._idle_seconds = service.options.idle_seconds
        self._cancel = CancelToken()
        self._job: asyncio.Task[None] | None = None
        self._utterance = Utterance(service)
        self._text: queue.SimpleQueue[str | None] | None = None
        self._characters = 0

    @property
    def is_at_work(self) -> bool:
        return self._utterance.has_audio or self._is_answering

    @property
    def _is_answering(self) -> bool:
        return bool(self._job and not self._job.done())

    async def run(self) -> None:
        """Reading goes on during a job, so that a client's leaving cancels it."""
        try:
            await self._reporting(self._read())
        finally:
            self._cancel.set()
            self._utterance.drop_audio()
            self._close()
            await self._finish_job()

    def _close(self) -> None:
        self._writer.close()
        if self._writer.transport.get_write_buffer_size():  # closing waits until that is read
            asyncio.get_running_loop().call_later(self._idle_seconds, self._writer.transport.abort)

    async def _read(self) -> None:
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def close_if_idle() -> None:
            nonlocal timer
            if self._is_answering:
                timer = loop.call_later(self._idle_seconds, close_if_idle)
            else:
                self._writer.transport.abort()

        while True:
            timer = loop.call_later(self._idle_seconds, close_if_idle)
            try:
                if (event := await async_read_event(self._reader)) is None:
                    return
                timer.cancel()
                await self._take(event)
            except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
                raise (
                    error if isinstance(error, VoxkenError) else InvalidInput("a malformed event")
                ) from None
            finally:
                timer.cancel()

    async def _take(self, event: Event) -> None:
        match event.type:
            case "describe":
                await self._send(self._info)
            case "ping":
                await self._send(Pong(Ping.from_event(event).text))
            case "transcribe":
                self._utterance.configure(Transcribe.from_event(event))
            case "audio-start":
                self._utterance.drop_audio()
            case "audio-chunk":
                self._utterance.add(AudioChunk.from_event(event))
            case "audio-stop":
                await self._finish_job()
                self._begin(self._transcribe(self._utterance))
                self._utterance = Utterance(self._service)
            case "synthesize" if self._text is None:  # in a stream it repeats the chunks
                asked = Synthesize.from_event(event)
                await self._finish_job()
                self._begin(self._speak([str(asked.text)], asked.voice, is_streamed=False))
            case "synthesize-start":
                voice = SynthesizeStart.from_event(event).voice
                await self._finish_job()
                self._text, self._characters = queue.SimpleQueue(), 0
                self._begin(self._speak(self._arriving(self._text), voice, is_streamed=True))
            case "synthesize-chunk" if self._text:
                self._characters += len(text := str(SynthesizeChunk.from_event(event).text))
                self._voxken.settings.speech.check_length(self._characters)
                if text:
                    self._text.put(text)
            case "synthesize-stop" if self._text:
                self._text.put(None)
                self._text = None

    def _arriving(self, pieces: queue.SimpleQueue[str | None]) -> Iterator[str]:
        """A client that sends only pings must not keep its job."""
        try:
            yield from iter(lambda: pieces.get(timeout=self._idle_seconds), None)
        except queue.Empty:
            raise InvalidInput(f"no text came for {self._idle_seconds:g} s") from None

    async def _finish_job(self) -> None:
        if self._text:
            self._text.put(None)
            self._text = None
        if self._job:
            await self._job

    def _begin(self, work: Coroutine[Any, Any, None]) -> None:
        self._job = asyncio.create_task(self._reporting(work))

    async def _reporting(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except (ConnectionError, TimeoutError, asyncio.IncompleteReadError):
            self._writer.transport.abort()  # the client has left, or has stopped reading
        except Exception as error:
            message = self._service.failure(error).message
            with suppress(OSError):
                await self._send(Error(message, type(error).__name__))
            self._close()  # older Home Assistants ignore the error, and would wait on

    async def _transcribe(self, utterance: Utterance) -> None:
        await self._send(await utterance.transcript(self._cancel))

    async def _speak(
        self, text: Iterable[str], asked: SynthesizeVoice | None, *, is_streamed: bool
    ) -> None:
        voice, language = (asked.name, asked.language) if asked else (None, None)
        if voice and str(voice).startswith(f"{AUTO_VOICE}-"):
            voice, language = None, str(voice).removeprefix(f"{AUTO_VOICE}-")
        with self._service.jobs.one():
            reply = self._voxken.say(
                text,
                voice=await self._service.voice(voice and str(voice)),
                language=language and str(language),
                sample_rate=_FORMAT["rate"],
                cancel=self._cancel,
            )
            await self._send(AudioStart(**_FORMAT))
            data = b""
            async for chunk in reply:
                data = pcm16(chunk.samples)
                for start in range(0, len(data), _CHUNK_BYTES):
                    await self._send(
                        AudioChunk(**_FORMAT, audio=data[start : start + _CHUNK_BYTES])
                    )
        if not data:  # Home Assistant takes its file's format from the first chunk
            await self._send(AudioChunk(**_FORMAT, audio=bytes(480)))
        await self._send(AudioStop())
        if is_streamed:
            await self._send(SynthesizeStopped())

    async def _send(self, message: Eventable) -> None:
        async with asyncio.timeout(self._idle_seconds):
            await async_write_event(message.event(), self._writer)
