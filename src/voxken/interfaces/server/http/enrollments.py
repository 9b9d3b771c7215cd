"""`/v1/enrollments`: start one, send its sets, read its progress, cancel it."""

import asyncio
import secrets
from dataclasses import asdict, dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from voxken.core.enrolment import Rejection, Stage
from voxken.enrolment.flow import Enrollment
from voxken.enrolment.prompts import SENTENCES, advice
from voxken.interfaces.server.http.context import Cancel, Serving, content_of
from voxken.interfaces.server.service import Busy
from voxken.settings import language_code

router = APIRouter(prefix="/enrollments", tags=["enrolment"])

_TIMEOUT_CHECK_SECONDS = 2.0
_REMEMBERED = 100  # finished ones, whose progress can still be read


class Application(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"name": "Mina"}]})

    name: str
    language: str = Field("en", description="Of the sentences and the advice: en or ko")
    replace: bool = False
    add: bool = False
    different_person: bool = False
    require_sentences: bool = False
    challenge: bool = True


class EnrollmentProgress(BaseModel):
    id: str
    stage: Stage
    accepted: int
    needed: int
    prompt: list[str] = Field(description="What to say next")
    set_seconds: float = Field(description="How long to record")
    seconds_left: float = Field(description="Within which the recording must arrive")
    tries_left: int = Field(description="It ends when this many more recordings are refused")
    code: Rejection | None = Field(description="Why the last recording, or the whole, was refused")
    advice: str | None = Field(description="For `code`, in the enrolment's language")
    advice_in: dict[str, str] | None = Field(description="The same in every language")
    dropped: int = Field(description="Earlier sets that the last has shown to be another voice")
    enrolled_as: str | None = Field(description="With ALREADY_ENROLLED, the voice's name")
    voice_id: str | None


def advice_in(code: Rejection | None) -> dict[str, str] | None:
    return {language: advice(code, language) for language in SENTENCES} if code else None


@dataclass(frozen=True, slots=True)
class _Session:
    id: str
    enrollment: Enrollment
    language: str
    set_seconds: float

    def progress(self) -> EnrollmentProgress:
        progress = self.enrollment.progress
        return EnrollmentProgress(
            id=self.id,
            set_seconds=self.set_seconds,
            seconds_left=round(self.enrollment.seconds_left, 1),
            advice=advice(progress.code, self.language) if progress.code else None,
            advice_in=advice_in(progress.code),
            **asdict(progress),
        )

    def watch(self) -> None:
        """Asking is what times an abandoned enrolment out, and drops its recordings."""
        if not self.enrollment.progress.is_over:
            asyncio.get_running_loop().call_later(_TIMEOUT_CHECK_SECONDS, self.watch)


async def _all(request: Request) -> dict[str, _Session]:
    sessions: dict[str, _Session] = vars(request.app).setdefault("enrollments", {})
    return sessions


All = Annotated[dict[str, _Session], Depends(_all)]


async def _one(id: str, sessions: All) -> _Session:
    if id not in sessions:
        raise HTTPException(404, "no such enrolment; start one")
    return sessions[id]


One = Annotated[_Session, Depends(_one)]


@router.post("", status_code=201)
async def start(service: Serving, sessions: All, application: Application) -> EnrollmentProgress:
    """Then record what `prompt` asks for, and send it to `sets`, until `stage` says it is over."""
    voxken, limit = service.voxken, service.options.max_enrollments
    enrollment = await asyncio.to_thread(voxken.begin_enrollment, **dict(application))
    over = [id for id, each in sessions.items() if each.enrollment.progress.is_over]
    if len(sessions) - len(over) >= limit:
        raise Busy(f"the server has its limit of {limit} enrolments; try again shortly")
    for id in over[:-_REMEMBERED]:
        del sessions[id]
    language, seconds = language_code(application.language), voxken.settings.enrolment.set_seconds
    one = _Session(secrets.token_urlsafe(12), enrollment, language, seconds)
    sessions[one.id] = one
    one.watch()
    return one.progress()


@router.get("/{id}")
async def progress(one: One) -> EnrollmentProgress:
    return one.progress()


@router.post("/{id}/sets")
async def send_set(
    service: Serving, cancel: Cancel, one: One, file: UploadFile
) -> EnrollmentProgress:
    """A recording of what `prompt` asked for: a set, or the answer to the challenge."""
    await service.admitted(await content_of(file), one.enrollment.submit, cancel)
    return one.progress()


@router.post("/{id}/challenge")
async def renew_challenge(one: One) -> EnrollmentProgress:
    """Fresh words, at no cost in tries. It acts only in the last `set_seconds` + 2 s."""
    await asyncio.to_thread(one.enrollment.renew_challenge)
    return one.progress()


@router.delete("/{id}")
async def cancel_enrollment(one: One) -> EnrollmentProgress:
    one.enrollment.cancel()
    return one.progress()
