"""`/v1/enrollments`: start one, send its sets, read its progress, cancel it."""

import asyncio
import secrets
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, UploadFile
from pydantic import BaseModel, ConfigDict

from voxken.audio import decode
from voxken.enrolment.flow import Enrollment
from voxken.enrolment.prompts import advice
from voxken.interfaces.server.http.context import Serving, content_of
from voxken.interfaces.server.service import Busy
from voxken.settings import language_code

router = APIRouter(prefix="/enrollments", tags=["enrolment"])

_LOOK_SECONDS = 2.0
_REMEMBERED = 100  # finished ones, whose progress can still be read


class Application(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    language: str = "en"
    replace: bool = False
    add: bool = False
    different_person: bool = False
    require_sentences: bool = False
    challenge: bool = True


@dataclass(frozen=True, slots=True)
class _Held:
    id: str
    enrollment: Enrollment
    language: str
    set_seconds: float

    def progress(self) -> dict[str, Any]:
        progress = self.enrollment.progress
        told = advice(progress.code, self.language) if progress.code else None
        return {"id": self.id, **asdict(progress), "advice": told, "set_seconds": self.set_seconds}

    def watch(self) -> None:
        """Asking is what times an abandoned enrolment out, and drops its recordings."""
        if not self.enrollment.progress.is_over:
            asyncio.get_running_loop().call_later(_LOOK_SECONDS, self.watch)


async def _all(request: Request) -> dict[str, _Held]:
    held: dict[str, _Held] = vars(request.app).setdefault("enrollments", {})
    return held


All = Annotated[dict[str, _Held], Depends(_all)]


async def _one(id: str, held: All) -> _Held:
    if id not in held:
        raise HTTPException(404, "no such enrolment; start one")
    return held[id]


One = Annotated[_Held, Depends(_one)]


@router.post("", status_code=201)
async def start(service: Serving, held: All, application: Application) -> dict[str, Any]:
    voxken, limit = service.voxken, service.options.max_enrollments
    enrollment = await asyncio.to_thread(voxken.begin_enrollment, **dict(application))
    over = [id for id, each in held.items() if each.enrollment.progress.is_over]
    if len(held) - len(over) >= limit:
        raise Busy(f"the server has its limit of {limit} enrolments; try again shortly")
    for id in over[:-_REMEMBERED]:
        del held[id]
    language, seconds = language_code(application.language), voxken.settings.enrolment.set_seconds
    one = _Held(secrets.token_urlsafe(12), enrollment, language, seconds)
    held[one.id] = one
    one.watch()
    return one.progress()


@router.get("/{id}")
async def progress(one: One) -> dict[str, Any]:
    return one.progress()


@router.post("/{id}/sets")
async def send_set(service: Serving, one: One, file: UploadFile) -> dict[str, Any]:
    """A recording of what `prompt` asked for: a set, or the answer to the challenge."""
    longest = service.voxken.settings.max_turn_seconds
    audio = await asyncio.to_thread(decode.load, await content_of(file), None, longest)
    await asyncio.to_thread(one.enrollment.submit, audio)
    return one.progress()


@router.delete("/{id}")
async def cancel(one: One) -> dict[str, Any]:
    one.enrollment.cancel()
    return one.progress()
