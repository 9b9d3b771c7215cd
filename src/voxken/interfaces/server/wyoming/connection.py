"""One Wyoming client. Nothing here changes or lists profiles."""

import asyncio
import queue
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any, cast

from wyoming.asr import Transcribe, Transcript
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

from voxken.audio.pcm import PcmDecoder, pcm16
from voxken.core.audio import Audio, joined
from voxken.core.cancel import CancelToken
from voxken.core.errors import AudioTooLong, InvalidInput, ModelError, VoxkenError
from voxken.interfaces.server.service import Service
from voxken.interfaces.server.wyoming import speaker
from voxken.interfaces.server.wyoming.info import AUTO_VOICE

_FORMAT: dict[str, Any] = {"rate": 24_000, "width": 2, "channels": 1}
_CHUNK_BYTES = 8192


class _Bounded:
    """A reader that refuses a length before anything is read for it."""

    def __init__(self, reader: asyncio.StreamReader, limit: int) -> None:
        self._reader, self._limit, self.readline = reader, limit, reader.readline

    async def readexactly(self, size: int) -> bytes:
        if size > self._limit:
            raise VoxkenError(f"an event is larger than the limit of {self._limit} bytes")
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
        bounded = _Bounded(reader, service.options.max_upload_bytes)
        self._reader = cast(asyncio.StreamReader, bounded)
        self._cancel = CancelToken()
        self._job: asyncio.Task[None] | None = None
        self._language: str | None = None
        self._decoder: PcmDecoder | None = None
        self._heard: list[Audio] = []
        self._seconds, self._characters = 0.0, 0
        self._text: queue.SimpleQueue[str | None] | None = None

    @property
    def is_at_work(self) -> bool:
        return bool(self._decoder or self._is_answering)

    @property
    def _is_answering(self) -> bool:
        return bool(self._job and not self._job.done())

    async def run(self) -> None:
        """Reading goes on during a job, so that a client's leaving cancels it."""
        try:
            await self._reporting(self._read())
        finally:
            self._cancel.set()
            if self._text:
                self._text.put(None)
            self._writer.close()
            if self._job:
                await self._job

    async def _read(self) -> None:
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def close_if_idle() -> None:
            nonlocal timer
            if self._is_answering and not self._text:
                timer = loop.call_later(self._service.options.idle_seconds, close_if_idle)
            else:
                self._writer.transport.abort()

        while True:
            timer = loop.call_later(self._service.options.idle_seconds, close_if_idle)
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
                self._language = Transcribe.from_event(event).language
            case "audio-start":
                self._decoder, self._heard, self._seconds = None, [], 0
            case "audio-chunk":
                self._hear(AudioChunk.from_event(event))
            case "audio-stop":
                rest = [Audio(self._decoder.flush())] if self._decoder else []
                audio, language = joined([*self._heard, *rest]), self._language
                await self._finish_job()
                self._begin(self._transcribe(audio, language))
                self._decoder, self._heard, self._seconds, self._language = None, [], 0, None
            case "synthesize" if self._text is None:  # in a stream it repeats the chunks
                asked = Synthesize.from_event(event)
                await self._finish_job()
                self._begin(self._speak([str(asked.text)], asked.voice, is_streamed=False))
            case "synthesize-start":
                voice = SynthesizeStart.from_event(event).voice
                await self._finish_job()
                self._text, self._characters = queue.SimpleQueue(), 0
                self._begin(self._speak(iter(self._text.get, None), voice, is_streamed=True))
            case "synthesize-chunk" if self._text:
                self._characters += len(text := str(SynthesizeChunk.from_event(event).text))
                self._voxken.settings.speech.check_length(self._characters)
                if text:
                    self._text.put(text)
            case "synthesize-stop" if self._text:
                self._text.put(None)
                self._text = None

    def _hear(self, chunk: AudioChunk) -> None:
        self._decoder = self._decoder or PcmDecoder(chunk.rate, chunk.channels, chunk.width)
        if len(samples := self._decoder.push(chunk.audio)):
            self._heard.append(audio := Audio(samples))
            self._seconds += audio.seconds
        if self._seconds > (limit := self._voxken.settings.max_turn_seconds):
            raise AudioTooLong(f"the audio is longer than the limit of {limit:g} s")

    async def _finish_job(self) -> None:
        if self._text:
            self._text.put(None)
            self._text = None
        if self._job:
            await self._job

    def _begin(self, work: Coroutine[Any, Any, None]) -> None:
        self._job = asyncio.create_task(self._reporting(work))

    async def _reporting(self, work: Coroutine[Any, Any, None]) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            try:
                await work
            except VoxkenError as error:
                await self._send(Error(str(error), type(error).__name__))
                self._writer.close()  # older Home Assistants ignore the error, and would wait on

    async def _transcribe(self, audio: Audio, language: str | None) -> None:
        service, options = self._service, self._service.options
        with service.jobs.one():
            turn = await asyncio.to_thread(
                self._voxken.turn, audio, language=language and str(language), cancel=self._cancel
            )
        if failure := service.counted(turn).stt_failure:
            raise ModelError(failure.message)
        # First, so that the speaker is known when the text is used.
        if options.wyoming_webhook and turn.text:
            await asyncio.to_thread(speaker.post, options.wyoming_webhook, turn)
        await self._send(
            Transcript(speaker.templated(options.wyoming_template, turn), None, turn.language)
        )

    async def _speak(
        self, text: Iterable[str], asked: SynthesizeVoice | None, *, is_streamed: bool
    ) -> None:
        voice, language = (asked.name, asked.language) if asked else (None, None)
        if voice and str(voice).startswith(f"{AUTO_VOICE}-"):
            voice, language = None, str(voice).removeprefix(f"{AUTO_VOICE}-")
        with self._service.jobs.one():
            reply = self._voxken.say(
                text,
                voice=voice and str(voice),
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
        async with asyncio.timeout(self._service.options.idle_seconds):
            await async_write_event(message.event(), self._writer)
