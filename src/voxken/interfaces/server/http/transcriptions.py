"""OpenAI's `/v1/audio/transcriptions` and `/v1/audio/translations`."""

import asyncio
from base64 import b64decode
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, StreamingResponse
from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.errors import InvalidInput, ModelError
from voxken.core.turn import Transcription
from voxken.interfaces.server.http import openapi, schemas
from voxken.interfaces.server.http import transcript_bodies as bodies
from voxken.interfaces.server.http.context import Cancel, Serving, content_of, named
from voxken.interfaces.server.http.errors import fields_of
from voxken.interfaces.server.http.speech import server_event
from voxken.interfaces.server.service import (
    SHORT_SECONDS,
    Service,
    seconds_of,
    short_audio,
    too_long,
)

router = APIRouter(prefix="/audio", tags=["OpenAI"])

_LISTS_OF_WORDS = ("languages", "timestamp_granularities", "include")  # these may use commas


class Fields(BaseModel):
    """`temperature` and `chunking_strategy` are accepted, and have no effect."""

    model: str = ""
    language: str = ""
    languages: list[str] = []
    prompt: str = ""
    keywords: list[str] = []
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json", "diarized_json"] = "json"
    timestamp_granularities: list[Literal["word", "segment"]] = []
    include: list[Literal["logprobs", "subtitles"]] = []
    stream: bool = False
    known_speaker_names: list[str] = Field([], max_length=4)
    known_speaker_references: list[str] = Field([], max_length=4)


_SCHEMA: dict[str, Any] = Fields.model_json_schema() | {"required": ["file"]}
_SCHEMA["properties"] = {"file": {"type": "string", "format": "binary"}, **_SCHEMA["properties"]}
# The form is read by hand: its lists have keys like `name[]`, and its fields may pass 1 MB.
_FORM = {"required": True, "content": {"multipart/form-data": {"schema": _SCHEMA}}}
_DOCUMENTED: dict[str, Any] = {
    "openapi_extra": {"requestBody": _FORM},
    "response_model": schemas.Transcript | schemas.VerboseTranscript | schemas.DiarizedTranscript,
    "responses": {200: {"content": openapi.PLAIN | openapi.EVENTS}},
}


@dataclass(frozen=True, slots=True)
class _Job:
    service: Service
    fields: Fields
    source: Audio | BinaryIO
    cancel: CancelToken
    options: dict[str, Any]  # for `turn` and `transcribe` alike

    def transcribed(self, on_text: Callable[[str], object] = lambda text: None) -> Transcription:
        return self.service.voxken.transcribe(
            self.source,
            known_speakers=_known_speakers(self.fields),
            on_progress=lambda seconds: _check_length(self.service, seconds),
            on_text=on_text,
            cancel=self.cancel,
            **self.options,
        )

    @property
    def is_turn(self) -> bool:
        is_plain = self.fields.response_format in ("json", "text") and not self.fields.include
        return is_plain and isinstance(self.source, Audio)

    async def turn_body(self) -> dict[str, Any] | str:
        turn = await self.service.turn(self.source, self.cancel, **self.options)
        if failure := turn.stt_failure:
            raise ModelError(failure.message)
        if self.fields.response_format == "text":
            return turn.every_word + "\n"
        body = bodies.plain(turn.every_word, [turn.language], turn.duration)
        return body | {"speaker": turn.speaker.to_dict()}

    def body(self) -> dict[str, Any] | str:
        form, include = self.fields.response_format, self.fields.include
        result = self.transcribed()
        if form in ("srt", "vtt"):
            return bodies.subtitles(result, form)
        if form == "verbose_json":
            return bodies.verbose(
                result, self.fields.timestamp_granularities, self.options["translate"]
            )
        body = (
            bodies.diarized(result, "subtitles" in include)
            if form == "diarized_json"
            else bodies.simple(result, "logprobs" in include)
        )
        return str(body["text"]) + "\n" if form == "text" else body


@router.post("/transcriptions", **_DOCUMENTED)
async def transcribe(service: Serving, cancel: Cancel, request: Request) -> Response:
    """Every word, whoever said it. `model` may be any name."""
    return await _answer(await _job(service, request, cancel, translate=False))


@router.post("/translations", **_DOCUMENTED)
async def translate(service: Serving, cancel: Cancel, request: Request) -> Response:
    """Into English."""
    return await _answer(await _job(service, request, cancel, translate=True))


async def _job(service: Service, request: Request, cancel: CancelToken, *, translate: bool) -> _Job:
    async with request.form(max_part_size=service.options.max_upload_bytes, max_files=4) as form:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise InvalidInput("the form needs a `file` upload")
        values: dict[str, Any] = {}
        for key, value in form.multi_items():
            field = Fields.model_fields.get(name := key.removesuffix("[]"))
            if field and value != "":
                is_joined = name in _LISTS_OF_WORDS and isinstance(value, str)
                more = str(value).replace(",", " ").split() if is_joined else [value]
                values[name] = [*values.get(name, []), *more] if field.default == [] else value
        fields, file = Fields.model_validate(values), await content_of(upload)
    options = hints_of(service, fields.language, fields.languages, fields.prompt, fields.keywords)
    source = await asyncio.to_thread(_source, service, file)
    return _Job(service, fields, source, cancel, options | {"translate": translate})


def hints_of(
    service: Service, language: str, languages: list[str], prompt: str, keywords: list[str]
) -> dict[str, Any]:
    """OpenAI's four hints, as options of `Voxken`."""
    spoken = service.spoken_language(language or ",".join(languages))
    return spoken | {"prompt": f"{prompt} {', '.join(keywords)}".strip()}


def _source(service: Service, file: BinaryIO) -> Audio | BinaryIO:
    """Decoded if it is short. A long one is decoded as it is transcribed."""
    limit = service.options.max_recording_seconds
    if (audio := short_audio(file, min(SHORT_SECONDS, limit))) is not None:
        return audio
    _check_length(service, seconds_of(file, limit))
    return file


def _check_length(service: Service, seconds: float) -> None:
    if seconds > (limit := service.options.max_recording_seconds):
        raise too_long(limit)


def _known_speakers(fields: Fields) -> dict[str, BinaryIO]:
    names, urls = fields.known_speaker_names, fields.known_speaker_references
    if not len(names) == len(set(names)) == len(urls):
        raise InvalidInput("each known speaker needs a name of their own, and one reference")
    try:
        clips = [b64decode(url.split(";base64,")[1], validate=True) for url in urls]
    except (IndexError, ValueError):
        raise InvalidInput("a known speaker's reference must be a base64 data URL") from None
    return {n: named(clip, f"the reference for {n}") for n, clip in zip(names, clips, strict=True)}


async def _answer(job: _Job) -> Response:
    with ExitStack() as held:
        if not isinstance(job.source, Audio):
            held.enter_context(job.service.long_jobs.one())
            held.callback(job.service.memory.release_soon)
        if not job.fields.stream:
            body = await (job.turn_body() if job.is_turn else asyncio.to_thread(job.body))
            return PlainTextResponse(body) if isinstance(body, str) else JSONResponse(body)
        texts, loop = asyncio.Queue[str | None](), asyncio.get_running_loop()
        work = loop.run_in_executor(
            None, job.transcribed, lambda text: loop.call_soon_threadsafe(texts.put_nowait, text)
        )
        slot = held.pop_all()

    def end(_: object) -> None:
        slot.close()
        work.cancelled() or work.exception()  # looked at, even if the client has gone
        texts.put_nowait(None)

    work.add_done_callback(end)
    if (first := await texts.get()) is None:
        await work  # a refusal can still have its status
    return StreamingResponse(_events(job, first, texts, work), media_type="text/event-stream")


async def _events(
    job: _Job,
    text: str | None,
    texts: asyncio.Queue[str | None],
    work: asyncio.Future[Transcription],
) -> AsyncIterator[str]:
    text = text and text.lstrip()
    while text is not None:
        yield server_event(type="transcript.text.delta", delta=text)
        text = await texts.get()
    try:
        result = await work
    except Exception as error:
        yield server_event(error=fields_of(job.service.failure(error, midway=True)))
        return
    if job.fields.response_format == "diarized_json":
        for segment in bodies.diarized(result)["segments"]:
            yield server_event(**segment)
    done = bodies.simple(result, "logprobs" in job.fields.include)
    yield server_event(
        type="transcript.text.done", **{k: v for k, v in done.items() if k != "usage"}
    )
    yield "data: [DONE]\n\n"
