"""`/v1/realtime`: live turns over a WebSocket, as OpenAI's Realtime transcription events."""

import asyncio
import binascii
import secrets
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from voxken.core import live
from voxken.core.audio import SAMPLE_RATE, Audio, joined
from voxken.core.cancel import CancelToken
from voxken.core.errors import AudioTooLong, InvalidInput, VoxkenError
from voxken.core.turn import Turn
from voxken.interfaces.server.http.context import Serving
from voxken.interfaces.server.http.errors import described
from voxken.interfaces.server.http.realtime_session import ClientEvent, Session, WireDecoder
from voxken.interfaces.server.http.transcript_bodies import usage
from voxken.interfaces.server.service import Service
from voxken.listening.stream import LiveStream

router = APIRouter()

_BUFFER, _TRANSCRIPTION = "input_audio_buffer", "conversation.item.input_audio_transcription"


@router.websocket("/realtime")
async def realtime(socket: WebSocket, service: Serving, partials: bool = False) -> None:
    await socket.accept("realtime" if "realtime" in socket.scope["subprotocols"] else None)
    connection = _Connection(socket, service, partials)
    try:
        with suppress(WebSocketDisconnect):
            await connection.send("session.created", session=connection.describe())
            while (message := await socket.receive())["type"] != "websocket.disconnect":
                await connection.take(message.get("text") or message.get("bytes") or "")
    finally:
        await connection.close()


@dataclass(frozen=True, slots=True)
class _Listening:
    stream: LiveStream
    relay: asyncio.Task[None]


class _Connection:
    def __init__(self, socket: WebSocket, service: Service, partials: bool) -> None:
        self._socket, self._service, self._partials = socket, service, partials
        self._id, self._session = _new_id("sess"), Session()
        self._decoder = WireDecoder(self._session.audio.input.format)
        self._listening: _Listening | None = None
        self._held: list[Audio] = []  # until a commit, when the client finds the turns itself
        self._seconds = self._held_seconds = 0.0
        self._previous: str | None = None
        self._cancel = CancelToken()
        self._answering: asyncio.Task[None] | None = None  # the latest commit of held audio

    def describe(self) -> dict[str, Any]:
        fields = self._session.model_dump()
        return {"id": self._id, "object": "realtime.transcription_session", **fields}

    async def send(self, kind: str, **fields: Any) -> None:
        await self._socket.send_json({"type": kind, "event_id": _new_id("event"), **fields})

    async def close(self) -> None:
        self._cancel.set()
        if self._answering:
            await asyncio.gather(self._answering, return_exceptions=True)
        if listening := self._listening:
            listening.relay.cancel()
            await asyncio.to_thread(listening.stream.close)
            await asyncio.gather(listening.relay, return_exceptions=True)

    async def take(self, message: str | bytes) -> None:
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
                    self._held, self._held_seconds = [], 0
                    if self._listening:
                        self._listening.stream.clear()
                    await self.send(f"{_BUFFER}.cleared")
                case _:
                    raise InvalidInput(f"a transcription session has no event {event.type[:80]!r}")
        except (VoxkenError, ValidationError) as error:
            await self.send(
                "error", error={**described(error)[1], "event_id": event and event.event_id}
            )

    async def _update(self, session: Session) -> None:
        decoder = WireDecoder(session.audio.input.format)
        await asyncio.to_thread(
            self._service.voxken.check_language, session.audio.input.hints().get("language")
        )
        live.ListenOptions(**_endpointing(session))
        if self._answering:
            await self._answering
        if listening := self._listening:
            listening.stream.end()
            await listening.relay
        self._session, self._decoder, self._listening = session, decoder, None
        await self.send("session.updated", session=self.describe())

    async def _append(self, encoded: str) -> None:
        try:
            data = b64decode(encoded, validate=True)
        except (binascii.Error, ValueError):
            raise InvalidInput("`audio` is not base64") from None
        voxken, asked = self._service.voxken, self._session.audio.input
        audio = Audio(await asyncio.to_thread(self._decoder.push, data))
        if asked.turn_detection is None:
            if self._held_seconds + audio.seconds > (limit := voxken.settings.max_turn_seconds):
                raise AudioTooLong(f"the buffer is limited to {limit:g} s; commit or clear it")
            self._held += [audio] * bool(audio.seconds)
            self._held_seconds += audio.seconds
        else:
            if self._listening is None:
                options = asked.hints() | _endpointing(self._session)
                stream = await asyncio.to_thread(
                    voxken.stream, partials=self._partials, only_enrolled=False, **options
                )
                self._listening = _Listening(
                    stream, asyncio.create_task(self._relay(stream, self._seconds))
                )
            await asyncio.to_thread(self._listening.stream.push, audio.samples, SAMPLE_RATE)
        self._seconds += audio.seconds

    async def _commit(self) -> None:
        if self._listening:
            return self._listening.stream.commit()
        audio, self._held, self._held_seconds = joined(self._held), [], 0
        if not audio.seconds:
            return await self._refuse_commit()
        if self._answering:
            await self._answering
        await self._committed(item := _new_id("item"))
        # Reading goes on meanwhile, so that a client's leaving cancels it.
        self._answering = asyncio.create_task(self._answer(item, audio))
        return None

    async def _answer(self, item: str, audio: Audio) -> None:
        voxken, hints = self._service.voxken, self._session.audio.input.hints()
        try:
            turn = await asyncio.to_thread(voxken.turn, audio, cancel=self._cancel, **hints)
        except VoxkenError as error:
            return await self._failed(item, error)
        return await self._completed(item, turn)

    async def _relay(self, stream: LiveStream, offset: float) -> None:
        prefix = _new_id("item")
        async for event in stream:
            item = f"{prefix}_{getattr(event, 'number', 0)}"
            match event:
                case live.SpeechStarted():
                    start = round(1000 * (offset + event.start))
                    await self.send(f"{_BUFFER}.speech_started", item_id=item, audio_start_ms=start)
                case live.PartialText():
                    await self.send("voxken.partial", item_id=item, text=event.text)
                case live.SpeechEnded():
                    end = round(1000 * (offset + event.endpoint))
                    await self.send(f"{_BUFFER}.speech_stopped", item_id=item, audio_end_ms=end)
                    await self._committed(item)
                case live.HeardTurn():
                    await self._completed(item, event.turn)
                case live.Ignored(reason="no_speech"):
                    await self._result(
                        "completed", item, transcript="", usage=usage(0), speaker=None
                    )
                case live.Ignored(reason="failed"):
                    await self._failed(item, VoxkenError("it failed"))
                case live.Notice(code="nothing_to_commit"):
                    await self._refuse_commit()
                case live.Notice():
                    await self.send("voxken.notice", code=event.code, message=event.message)

    async def _refuse_commit(self) -> None:
        error = described(InvalidInput("the buffer holds no speech to commit"))[1]
        await self.send("error", error=error | {"code": "input_audio_buffer_commit_empty"})

    async def _committed(self, item: str) -> None:
        previous, self._previous = self._previous, item
        await self.send(f"{_BUFFER}.committed", item_id=item, previous_item_id=previous)

    async def _completed(self, item: str, turn: Turn) -> None:
        fields = self._service.counted(turn).to_dict()
        if failure := turn.stt_failure:
            return await self._failed(item, VoxkenError(failure.message))
        await self._result("delta", item, delta=turn.every_word)
        for number, segment in enumerate(fields.get("segments", ())):
            own = {key: segment[key] for key in ("start", "end", "text", "speaker")}
            await self._result("segment", item, id=f"seg_{number}", **own)
        return await self._result(
            "completed", item, transcript=turn.every_word, usage=usage(turn.duration),
            speaker=fields["speaker"], turn=fields,
        )  # fmt: skip

    async def _failed(self, item: str, error: VoxkenError) -> None:
        await self._result("failed", item, error=described(error)[1])

    async def _result(self, kind: str, item: str, **fields: Any) -> None:
        await self.send(f"{_TRANSCRIPTION}.{kind}", item_id=item, content_index=0, **fields)


def _endpointing(session: Session) -> dict[str, Any]:
    if (asked := session.audio.input.turn_detection) is None:
        return {}
    usual, scale = live.ListenOptions(), asked.threshold / 0.5  # its 0.5 is our usual
    on = min(usual.on_threshold * scale, 0.99)
    return {
        "pause": asked.silence_duration_ms / 1000,
        "lead_in": asked.prefix_padding_ms / 1000,
        "on_threshold": on,
        "off_threshold": usual.off_threshold * scale,
    }


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"
