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

from voxken.audio import decode
from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.errors import AudioTooLong, InvalidInput, ModelError, VoxkenError
from voxken.core.turn import Transcription
from voxken.interfaces.server.http import transcript_bodies as bodies
from voxken.interfaces.server.http.context import Cancel, Serving, content_of, named
from voxken.interfaces.server.http.errors import described
from voxken.interfaces.server.http.speech import server_event
from voxken.interfaces.server.service import Service

router = APIRouter(prefix="/audio", tags=["OpenAI"])

_SHORT_SECONDS = 30.0


class Fields(BaseModel):
    """`temperature` and `chunking_strategy` are accepted, and have no effect."""

    model: str = ""
    language: str = ""
    languages: list[str] = []
    prompt: str = ""
    keywords: list[str] = []
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json", "diarized_json"] = "json"
    timestamp_granularities: list[Literal["word", "segment"]] = []
    include: list[Literal["logprobs"]] = []
    stream: bool = False
    known_speaker_names: list[str] = Field([], max_length=4)
    known_speaker_references: list[str] = Field([], max_length=4)


_SCHEMA: dict[str, Any] = Fields.model_json_schema() | {"required": ["file"]}
_SCHEMA["properties"]["file"] = {"type": "string", "format": "binary"}
# The form is read by hand: its lists have keys like `name[]`, and its fields may pass 1 MB.
_FORM = {"requestBody": {"content": {"multipart/form-data": {"schema": _SCHEMA}}}}


@dataclass(frozen=True, slots=True)
class _Job:
    service: Service
    fields: Fields
    source: Audio | BinaryIO
    options: dict[str, Any]  # for `turn` and `transcribe` alike

    def transcribed(self, on_text: Callable[[str], object] = lambda text: None) -> Transcription:
        return self.service.voxken.transcribe(
            self.source,
            known_speakers=_known_speakers(self.fields),
            on_progress=lambda seconds: _check_length(self.service, seconds),
            on_text=on_text,
            **self.options,
        )

    def body(self) -> dict[str, Any] | str:
        form, wants_chances = self.fields.response_format, bool(self.fields.include)
        if form in ("json", "text") and isinstance(self.source, Audio) and not wants_chances:
            turn = self.service.counted(self.service.voxken.turn(self.source, **self.options))
            if failure := turn.stt_failure:
                raise ModelError(failure.message)
            body = bodies.plain(turn.every_word, [turn.language], turn.duration)
            return (
                turn.every_word + "\n"
                if form == "text"
                else body | {"speaker": turn.speaker.to_dict()}
            )
        result = self.transcribed()
        if form in ("srt", "vtt"):
            return bodies.subtitles(result, form)
        if form == "verbose_json":
            return bodies.verbose(
                result, self.fields.timestamp_granularities, self.options["translate"]
            )
        body = (
            bodies.diarized(result)
            if form == "diarized_json"
            else bodies.simple(result, wants_chances)
        )
        return str(body["text"]) + "\n" if form == "text" else body


@router.post("/transcriptions", openapi_extra=_FORM)
async def transcribe(service: Serving, cancel: Cancel, request: Request) -> Response:
    """Every word, whoever said it. `model` may be any name."""
    return await _answer(await _job(service, request, cancel, translate=False))


@router.post("/translations", openapi_extra=_FORM)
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
                values[name] = [*values.get(name, []), value] if field.default == [] else value
        fields, file = Fields.model_validate(values), await content_of(upload)
    language = ",".join([fields.language] if fields.language else fields.languages) or None
    prompt = " ".join([fields.prompt, ", ".join(fields.keywords)])
    options = {"language": language, "prompt": prompt, "translate": translate, "cancel": cancel}
    return _Job(service, fields, await asyncio.to_thread(_source, service, file), options)


def _source(service: Service, file: BinaryIO) -> Audio | BinaryIO:
    """Decoded if it is short. A long one is decoded as it is transcribed."""
    try:
        return decode.load(file, None, min(_SHORT_SECONDS, service.options.max_recording_seconds))
    except AudioTooLong:
        file.seek(0)
    _check_length(service, decode.counted_seconds(file, service.options.max_recording_seconds))
    file.seek(0)
    return file


def _check_length(service: Service, seconds: float) -> None:
    if seconds > (limit := service.options.max_recording_seconds):
        raise AudioTooLong(f"the recording is longer than the limit of {limit:g} s")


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
        if not job.fields.stream:
            body = await asyncio.to_thread(job.body)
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
    except VoxkenError as error:
        yield server_event(error=described(error)[1])
        return
    if job.fields.response_format == "diarized_json":
        for segment in bodies.diarized(result)["segments"]:
            yield server_event(**segment)
    done = bodies.simple(result, bool(job.fields.include))
    yield server_event(
        type="transcript.text.done", **{k: v for k, v in done.items() if k != "usage"}
    )
    yield "data: [DONE]\n\n"
