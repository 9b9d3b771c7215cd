"""OpenAI's `/v1/audio/speech` and `/v1/models`."""

import asyncio
import json
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from voxken.audio import encode
from voxken.interfaces.server.http.context import Cancel, Serving

router = APIRouter(tags=["OpenAI"])

_RATE = 24_000
_STOCK_VOICES = {
    "alloy": "af_alloy", "ash": "am_adam", "ballad": "bm_lewis", "cedar": "am_michael",
    "coral": "af_bella", "echo": "am_echo", "fable": "bm_fable", "marin": "af_heart",
    "nova": "af_nova", "onyx": "am_onyx", "sage": "af_sarah", "shimmer": "af_sky",
    "verse": "am_puck",
}  # fmt: skip
_STOCK_MODELS = ("whisper-1", "gpt-transcribe", "gpt-4o-transcribe-diarize", "tts-1")
_STARTED = int(time.time())


class VoiceId(BaseModel):
    id: str


class SpeechRequest(BaseModel):
    input: str
    model: str = ""
    voice: str | VoiceId | None = None
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: float | None = None
    stream_format: Literal["audio", "sse"] = "audio"
    language: str | None = None


def server_event(**fields: Any) -> str:
    return f"data: {json.dumps(fields)}\n\n"


@router.post("/audio/speech")
async def speak(service: Serving, cancel: Cancel, asked: SpeechRequest) -> Response:
    """`model` may be any name; that of a speech engine chooses it."""
    voxken, form = service.voxken, encode.format_named(asked.response_format)
    voice = asked.voice.id if isinstance(asked.voice, VoiceId) else asked.voice
    engines = await asyncio.to_thread(voxken.speech_engines)
    reply = voxken.say(
        asked.input,
        language=asked.language,
        voice=_STOCK_VOICES.get((voice or "").lower(), voice or None),
        engine=asked.model if asked.model in engines else None,
        speed=asked.speed,
        sample_rate=_RATE,
        cancel=cancel,
    )
    spool = encode.Spool()
    encoder = encode.Encoder(spool, form, _RATE)

    def more() -> tuple[bytes, bool]:
        chunk = next(reply, None)
        encoder.write(chunk) if chunk else encoder.close()
        return spool.take(), chunk is not None

    first = await asyncio.to_thread(more)  # before the status goes out, so that a refusal can

    async def audio() -> AsyncIterator[bytes]:
        data, goes_on = first
        yield data
        while goes_on:
            data, goes_on = await asyncio.to_thread(more)
            yield data

    async def events() -> AsyncIterator[str]:
        async for data in audio():
            if data:
                yield server_event(type="speech.audio.delta", audio=b64encode(data).decode())
        yield server_event(type="speech.audio.done")

    fields = reply.to_dict()
    headers = {"x-voxken-engine": fields["engine"] or "none"}
    headers |= {"x-voxken-fallback": "true"} if fields["fallbacks"] else {}
    if asked.stream_format == "sse":
        return StreamingResponse(events(), headers=headers, media_type="text/event-stream")
    return StreamingResponse(audio(), headers=headers, media_type=form.media_type)


@router.get("/models")
async def list_models(service: Serving) -> dict[str, Any]:
    names = (service.voxken.settings.model, *_STOCK_MODELS)
    return {"object": "list", "data": [await get_model(name) for name in names]}


@router.get("/models/{name:path}")
async def get_model(name: str) -> dict[str, Any]:
    """Every name is served, by the models that the server was started with."""
    return {"id": name, "object": "model", "created": _STARTED, "owned_by": "voxken"}
