"""`/v1/profiles`. Nothing here gives out audio or embeddings."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, File, Path, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from voxken.core.enrolment import Rejection, Skipped
from voxken.core.errors import EnrollmentRejected
from voxken.enrolment.prompts import advice
from voxken.interfaces.server.http.context import Cancel, Serving, content_of
from voxken.interfaces.server.http.enrollments import advice_in

router = APIRouter(prefix="/profiles", tags=["profiles"])

NameOrId = Annotated[str, Path(description="A name or a Voice ID", examples=["Mina"])]


class Person(BaseModel):
    voice_id: str
    name: str
    spoken_names: dict[str, str | None] = Field(description="By language; null if it is not said")
    attributes: dict[str, Any]


class Changes(BaseModel):
    """What is left out stays. Null silences a spoken name, and removes an attribute."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"attributes": {"room": "kitchen"}}]}
    )

    name: str | None = None
    spoken_names: dict[str, str | None] | None = None
    attributes: dict[str, Any] | None = None


class Addition(BaseModel):
    ok: bool
    skipped: list[Skipped] = Field(description="The files that could not be used")
    code: Rejection | None = Field(default=None, description="Why nothing was added")
    advice: str | None = None
    advice_in: dict[str, str] | None = Field(default=None, description="The same in every language")
    enrolled_as: str | None = Field(
        default=None, description="With ALREADY_ENROLLED, the voice's name"
    )


@router.get("")
def list_profiles(service: Serving) -> list[Person]:
    return [Person(**profile.to_dict()) for profile in service.voxken.profiles.list()]


@router.get("/{person:path}")
def get_profile(service: Serving, person: NameOrId) -> Person:
    return Person(**service.voxken.profiles.get(person).to_dict())


@router.patch("/{person:path}")
def change_profile(service: Serving, person: NameOrId, changes: Changes) -> Person:
    return Person(**service.voxken.profiles.update(person, **dict(changes)).to_dict())


@router.post("/{person:path}/recordings")
async def add_recordings(
    service: Serving,
    cancel: Cancel,
    person: NameOrId,
    file: Annotated[list[UploadFile], File(min_length=1)],
) -> Addition:
    """Add recordings of this person, even short ones, such as a turn that went unnamed."""
    files = [await content_of(each) for each in file]
    try:
        profile = await asyncio.to_thread(
            service.voxken.enroll, person, files, add=True, cancel=cancel
        )
    except EnrollmentRejected as refusal:
        return Addition(
            ok=False,
            skipped=[*refusal.skipped],
            code=refusal.code,
            advice=advice(refusal.code),
            advice_in=advice_in(refusal.code),
            enrolled_as=refusal.enrolled_as,
        )
    return Addition(ok=True, skipped=[*profile.skipped])


@router.delete("/{person:path}")
def forget(service: Serving, person: NameOrId) -> Person:
    """Erase the profile and its recordings for good."""
    return Person(**service.voxken.profiles.forget(person).to_dict())
