"""`/v1/profiles`. Nothing here gives out audio or embeddings."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from voxken.interfaces.server.http.context import Serving

router = APIRouter(prefix="/profiles", tags=["profiles"])


class Changes(BaseModel):
    """Null silences a spoken name, and removes an attribute."""

    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    spoken_names: dict[str, str | None] | None = None
    attributes: dict[str, Any] | None = None


@router.get("")
def list_profiles(service: Serving) -> list[dict[str, Any]]:
    return [profile.to_dict() for profile in service.voxken.profiles.list()]


@router.get("/{person:path}")
def get_profile(service: Serving, person: str) -> dict[str, Any]:
    return service.voxken.profiles.get(person).to_dict()


@router.patch("/{person:path}")
def change_profile(service: Serving, person: str, changes: Changes) -> dict[str, Any]:
    return service.voxken.profiles.update(person, **dict(changes)).to_dict()


@router.delete("/{person:path}")
def forget(service: Serving, person: str) -> dict[str, Any]:
    return service.voxken.profiles.forget(person).to_dict()
