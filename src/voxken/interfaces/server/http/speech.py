"""OpenAI's `/v1/audio/speech` and `/v1/models`, and `/v1/audio/voices`."""

import asyncio
import json
import secrets
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Path, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from voxken.audio import encode
from voxken.core.errors import ModelUnavailable
from voxken.interfaces.server.http import openapi, schemas
from voxken.interfaces.server.http.context import Cancel, Serving
from voxken.interfaces.server.http.errors import fields_of

router = APIRouter(tags=["OpenAI"])

_RATE = 24_000
_STOCK_MODELS = ("whisper-1", "gpt-transcribe", "gpt-4o-transcribe-diarize", "tts-1")
_STARTED = int(time.time())
_Form = Literal["mp3", "opus", "aac", "flac", "wav", "pcm"]
_SOUNDS = openapi.binary(*(encode.FORMATS[name].media_type for name in get_args(_Form)))


class VoiceId(BaseModel):
    id: str


class SpeechRequest(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"input": "Dinner is ready.", "voice": "alloy"}]}
    )

    input: str = Field(json_schema_extra={"minLength": 1})
    model: str = ""
    voice: str | VoiceId | None = None
    response_format: _Form = "mp3"
    speed: float | None = Field(None, ge=0.25, le=4)
    stream_format: Literal["audio", "sse"] = "audio"
    language: str | None = None


def server_event(**fields: Any) -> str:
    return f"data: {json.dumps(fields)}\n\n"


@router.post(
    "/audio/speech",
    response_class=Response,
    responses={200: {"content": _SOUNDS | openapi.EVENTS}},
)
async def speak(service: Serving, cancel: Cancel, asked: SpeechRequest) -> Response:
    """`model` may be any name; that of a speech engine chooses it."""
    voxken, form = service.voxken, encode.format_named(asked.response_format)
    voice = asked.voice.id if isinstance(asked.voice, VoiceId) else asked.voice
    engines = await asyncio.to_thread(voxken.speech_engines)
    reply = voxken.say(
        asked.input,
        language=asked.language,
        voice=await service.voice(voice),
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
        try:
            async for data in audio():
                if data:
                    yield server_event(type="speech.audio.delta", audio=b64encode(data).decode())
        except Exception as error:
            yield server_event(type="error", error=fields_of(service.failure(error, midway=True)))
        else:
            yield server_event(type="speech.audio.done")

    fields = reply.to_dict()
    headers = {"x-voxken-engine": fields["engine"] or "none"}
    headers |= {"x-voxken-fallback": "true"} if fields["fallbacks"] else {}
    headers |= {"x-request-id": secrets.token_hex(8)}  # LiveKit warns at every reply without one
    if asked.stream_format == "sse":
        return StreamingResponse(events(), headers=headers, media_type="text/event-stream")
    return StreamingResponse(audio(), headers=headers, media_type=form.media_type)


@router.get("/audio/voices", response_model=schemas.Voices)
def list_voices(service: Serving) -> dict[str, Any]:
    """The voices that can speak now. A `name` is the same as its `id`."""
    engines, voices = {}, []
    with suppress(ModelUnavailable):  # without the speech extra, the server only listens
        engines, voices = service.voxken.speech_engines(), service.voxken.voices()
    return {
        "voices": [
            {
                "id": voice.name,
                "name": voice.name,
                "engine": voice.engine,
                "languages": [voice.language] if voice.language else engines.get(voice.engine, []),
            }
            for voice in voices
        ],
        "languages": sorted({code for codes in engines.values() for code in codes}),
        "aliases": service.voices.aliases if voices else {},
    }


@router.get("/models", response_model=schemas.Models)
async def list_models(service: Serving) -> dict[str, Any]:
    names = (service.voxken.settings.model, *_STOCK_MODELS)
    return {"object": "list", "data": [await get_model(name) for name in names]}


@router.get("/models/{name:path}", response_model=schemas.Model)
async def get_model(name: Annotated[str, Path(examples=["whisper-1"])]) -> dict[str, Any]:
    """Every name is served, by the models that the server was started with."""
    return {"id": name, "object": "model", "created": _STARTED, "owned_by": "voxken"}
