"""The events that a Realtime client is sent about each turn, which OpenAI calls an item."""

import secrets
from typing import Any

from fastapi import WebSocket

from voxken.core import live
from voxken.core.errors import ModelError
from voxken.core.turn import Turn
from voxken.interfaces.server.failures import without_paths
from voxken.interfaces.server.http import transcript_bodies as bodies
from voxken.interfaces.server.http.errors import fields_of
from voxken.interfaces.server.service import Service
from voxken.listening.stream import LiveStream

_BUFFER, _TRANSCRIPTION = "input_audio_buffer", "conversation.item.input_audio_transcription"


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"


class Items:
    def __init__(self, socket: WebSocket, service: Service) -> None:
        self._socket, self._service = socket, service
        self._previous: str | None = None

    async def send(self, kind: str, **fields: Any) -> None:
        await self._socket.send_json({"type": kind, "event_id": new_id("event"), **fields})

    async def relay(self, stream: LiveStream, offset: float) -> None:
        """`offset` is the session's time at which `stream` began."""
        prefix = new_id("item")
        unanswered: set[str] = set()
        empty: list[str] = []  # commits without speech, which must not overtake an earlier turn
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
                    await self.committed(item)
                    unanswered.add(item)
                case live.HeardTurn():
                    await self.completed(item, self._service.counted(event.turn))
                case live.Ignored(reason="failed"):
                    await self.failed(item, ModelError("the turn failed"))
                case live.Ignored() if item in unanswered:
                    await self._completed_empty(item)
                case live.Notice(code="nothing_to_commit"):
                    await self.committed(item := new_id("item"))
                    empty.append(item)
                case live.Notice():
                    if event.code == "stream_failed":
                        self._service.health.doubt()
                    message = without_paths(event.message)
                    await self.send("voxken.notice", code=event.code, message=message)
            if isinstance(event, live.HeardTurn | live.Ignored):
                unanswered.discard(item)
            while empty and not unanswered:
                await self._completed_empty(empty.pop(0))

    async def committed(self, item: str) -> None:
        previous, self._previous = self._previous, item
        await self.send(f"{_BUFFER}.committed", item_id=item, previous_item_id=previous)

    async def completed(self, item: str, turn: Turn) -> None:
        if failure := turn.stt_failure:
            return await self.failed(item, ModelError(failure.message))
        fields = turn.to_dict()
        await self._result("delta", item, delta=turn.every_word)
        for number, segment in enumerate(fields.get("segments", ())):
            own = {key: segment[key] for key in ("start", "end", "text", "speaker")}
            await self._result("segment", item, id=f"seg_{number}", **own)
        return await self._result(
            "completed", item, transcript=turn.every_word, usage=bodies.usage(turn.duration),
            languages=bodies.languages([turn.language]), speaker=fields["speaker"], turn=fields,
        )  # fmt: skip

    async def failed(self, item: str, error: Exception) -> None:
        await self._result("failed", item, error=fields_of(self._service.failure(error)))

    async def _completed_empty(self, item: str) -> None:
        await self._result(
            "completed", item, transcript="", usage=bodies.usage(0), languages=[], speaker=None
        )

    async def _result(self, kind: str, item: str, **fields: Any) -> None:
        await self.send(f"{_TRANSCRIPTION}.{kind}", item_id=item, content_index=0, **fields)
