"""One Realtime client: the events that it sends."""

import asyncio
import binascii
from asyncio import CancelledError
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from voxken.core.audio import Audio, joined
from voxken.core.cancel import CancelToken
from voxken.core.errors import InvalidInput, VoxkenError
from voxken.core.live import ListenOptions
from voxken.interfaces.server.failures import Failure, Refused
from voxken.interfaces.server.http.context import Serving
from voxken.interfaces.server.http.errors import failure_for, fields_of
from voxken.interfaces.server.http.realtime.buffer import CommitBuffer
from voxken.interfaces.server.http.realtime.items import Items, new_id
from voxken.interfaces.server.http.realtime.session import ClientEvent, Session, WireDecoder
from voxken.interfaces.server.service import Service
from voxken.listening.stream import LiveStream

router = APIRouter()

_EMPTY_COMMIT = Failure(400, "the buffer holds no audio", "input_audio_buffer_commit_empty")
_MOST_IDLE_PERIODS = 15
_JITTER, _LONGEST_APPEND = 0.2, 2.0  # seconds; a longer append is a recording, sent at once


@router.websocket("/realtime")
async def realtime(socket: WebSocket, service: Serving, partials: bool = False) -> None:
    await socket.accept("realtime" if "realtime" in socket.scope["subprotocols"] else None)
    connection = _Connection(socket, service, partials)
    try:
        with suppress(WebSocketDisconnect):
            await connection.run()
    finally:
        await connection.close()


@dataclass(frozen=True, slots=True)
class _Listening:
    stream: LiveStream
    relay: asyncio.Task[None]
    options: dict[str, Any]


class _Connection:
    def __init__(self, socket: WebSocket, service: Service, partials: bool) -> None:
        self._socket, self._service, self._partials = socket, service, partials
        self._items, self._id, self._session = Items(socket, service), new_id("sess"), Session()
        self._decoder = WireDecoder(self._session.audio.input.format)
        self._options = self._stream_options(self._session)
        self._listening: _Listening | None = None
        self._buffer = CommitBuffer(service)
        self._seconds = 0.0
        self._has_audio = False  # since the client last committed or cleared
        self._gap: asyncio.TimerHandle | None = None
        self._cancel = CancelToken()
        self._answering: asyncio.Task[None] | None = None  # the latest commit of buffered audio

    async def run(self) -> None:
        await self._items.send("session.created", session=self._describe())
        has_spoken, idle_periods = False, 0
        while True:
            try:
                async with asyncio.timeout(self._service.options.idle_seconds):
                    message = await self._socket.receive()
            except TimeoutError:
                idle_periods += not self._is_answering
                # A muted caller sends nothing either, so a client in use stays while there is room.
                may_stay = has_spoken and not self._service.streams.are_scarce
                if idle_periods >= (_MOST_IDLE_PERIODS if may_stay else 1):
                    return await self._socket.close(1008, "the client was silent for too long")
                continue
            if message["type"] == "websocket.disconnect":
                return None
            has_spoken, idle_periods = True, 0
            await self._take(message.get("text") or message.get("bytes") or "")

    async def close(self) -> None:
        self._cancel.set()
        self._buffer.clear()
        self._expect_audio(None)
        if self._answering:
            await self._wait_for(self._answering)
        if listening := self._listening:
            listening.relay.cancel()
            await listening.stream.aclose()
            await self._wait_for(listening.relay)

    async def _wait_for(self, task: asyncio.Task[None]) -> None:
        (error,) = await asyncio.gather(task, return_exceptions=True)
        # The last two are how Starlette says that the client has gone.
        if error and not isinstance(error, CancelledError | WebSocketDisconnect | RuntimeError):
            self._service.failure(error, midway=True)

    @property
    def _is_answering(self) -> bool:
        is_thinking = bool(self._listening and self._listening.stream.state == "thinking")
        return is_thinking or bool(self._answering and not self._answering.done())

    def _describe(self) -> dict[str, Any]:
        fields = self._session.model_dump()
        return {"id": self._id, "object": "realtime.transcription_session", **fields}

    def _stream_options(self, session: Session) -> dict[str, Any]:
        return session.audio.input.hints(self._service) | session.audio.input.endpointing()

    async def _take(self, message: str | bytes) -> None:
        event = None
        try:
            event = ClientEvent.model_validate_json(message)
            match event.type:
                case "session.update":
                    await self._update(self._session.updated(event.session))
                case "input_audio_buffer.append":
                    await self._append(event.audio)
                case "input_audio_buffer.commit":
                    await self._commit()
                case "input_audio_buffer.clear":
                    await self._clear()
                case _:
                    raise InvalidInput(f"a transcription session has no event {event.type[:80]!r}")
        except (VoxkenError, ValidationError, MemoryError) as error:
            fields = fields_of(failure_for(self._service, error))
            await self._items.send("error", error=fields | {"event_id": event and event.event_id})

    async def _update(self, session: Session) -> None:
        asked, options = session.audio.input, self._stream_options(session)
        decoder = WireDecoder(asked.format)
        await asyncio.to_thread(self._service.voxken.check_language, options["language"])
        ListenOptions(**asked.endpointing())
        # LiveKit sends new keywords while people talk, which must not cut their turn in two.
        if options | {"prompt": ""} != self._options | {"prompt": ""}:
            await self._finish_turns()
        if asked.format != self._session.audio.input.format:
            self._decoder = decoder
        self._session, self._options = session, options
        await self._items.send("session.updated", session=self._describe())

    async def _append(self, encoded: str) -> None:
        with self._service.memory.hold() as hold:
            hold.add(2 * len(encoded))  # the message, and its samples
            try:
                data = b64decode(encoded, validate=True)
            except (binascii.Error, ValueError):
                raise InvalidInput("`audio` is not base64") from None
            audio = Audio(await asyncio.to_thread(self._decoder.push, data))
            self._has_audio |= bool(data)
            if self._session.audio.input.turn_detection is None:
                await self._buffer.add(audio)
            else:
                await self._listen(joined([self._buffer.take(), audio]))
            self._seconds += audio.seconds

    async def _listen(self, audio: Audio) -> None:
        self._expect_audio(None)
        old = self._listening
        is_outdated = old and old.options != self._options and old.stream.state != "hearing"
        if is_outdated or (old and old.stream.state == "closed"):  # closed by a fault
            await self._finish_turns()
        if self._listening is None:
            # Not `realtime`: it would count a late packet as silence, and shift every later time.
            stream = await asyncio.to_thread(
                self._service.voxken.stream,
                partials=self._partials, realtime=False, only_enrolled=False, wake=(),
                endpointing=True, **self._options,
            )  # fmt: skip
            relay = asyncio.create_task(self._items.relay(stream, self._seconds))
            self._listening = _Listening(stream, relay, self._options)
        await self._listening.stream.apush(audio.samples)
        self._expect_audio(min(audio.seconds, _LONGEST_APPEND) + _JITTER + self._options["pause"])

    def _expect_audio(self, within: float | None) -> None:
        """Some clients send nothing between turns, so a gap ends a turn as silence would."""

        def end_turn() -> None:
            if self._listening and self._listening.stream.state == "hearing":
                self._listening.stream.commit()

        if self._gap:
            self._gap.cancel()
        if within is not None:
            self._gap = asyncio.get_running_loop().call_later(within, end_turn)

    async def _commit(self) -> None:
        had_audio, self._has_audio = self._has_audio, False
        if not had_audio:
            await self._finish_turns()  # so that the refusal comes after their answers
            raise Refused(_EMPTY_COMMIT)
        if self._listening:
            self._expect_audio(None)
            return self._listening.stream.commit()
        await self._finish_turns()
        await self._items.committed(item := new_id("item"))
        # Reading goes on meanwhile, so that a client's leaving cancels it.
        self._answering = asyncio.create_task(self._answer(item, self._buffer.take()))
        return None

    async def _answer(self, item: str, audio: Audio) -> None:
        hints = self._session.audio.input.hints(self._service)
        try:
            with self._service.memory.hold() as hold:
                hold.add(audio.samples.nbytes)
                turn = await self._service.turn(audio, self._cancel, **hints)
        except Exception as error:
            return await self._items.failed(item, error)
        return await self._items.completed(item, turn)

    async def _clear(self) -> None:
        self._has_audio = False
        self._buffer.clear()
        if self._listening:
            self._expect_audio(None)
            self._listening.stream.clear()
        await self._items.send("input_audio_buffer.cleared")

    async def _finish_turns(self) -> None:
        """Answer all that is under way. The next audio starts a new stream."""
        if self._answering:
            await self._answering
        if listening := self._listening:
            listening.stream.end()
            await listening.relay
            self._listening = None
