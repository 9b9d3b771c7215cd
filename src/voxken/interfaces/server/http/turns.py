"""`/v1/turns`, `/v1/identify` and `/v1/languages`."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import JSONResponse
from typing_extensions import TypedDict

from voxken.interfaces.server.http import schemas
from voxken.interfaces.server.http.context import Cancel, HasToken, Serving, content_of

router = APIRouter(tags=["turns"])

_Candidates = Annotated[
    list[str] | None, Form(description="The Voice IDs that may be named; blank for everyone")
]
_Explain = Annotated[bool, Form(description="Say why the voice got a name, or none")]


class Languages(TypedDict):
    languages: list[str]


@router.post("/turns", response_model=schemas.Turn)
async def take_turn(
    service: Serving,
    cancel: Cancel,
    has_token: HasToken,
    file: UploadFile,
    language: Annotated[str | None, Form(description="A code, or several: en,ko")] = None,
    expect_language: Annotated[
        str | None, Form(description="Used unless the speech is clearly in another allowed one")
    ] = None,
    vocabulary: Annotated[
        list[str] | None, Form(description="Words to favour, the most important first")
    ] = None,
    candidates: _Candidates = None,
    explain: _Explain = False,
) -> Response:
    """What was said, and by whom."""
    turn = await service.turn(
        await content_of(file),
        cancel,
        language=language,
        expect_language=expect_language,
        vocabulary=vocabulary or (),
        candidates=_voice_ids(candidates),
    )
    answer = turn.to_dict(explain=explain)
    _withhold_nearest(answer["speaker"], has_token)
    return JSONResponse(answer)


@router.post("/identify", response_model=schemas.Speaker)
async def identify(
    service: Serving,
    cancel: Cancel,
    has_token: HasToken,
    file: UploadFile,
    candidates: _Candidates = None,
    explain: _Explain = False,
) -> Response:
    """Who spoke, without the words."""
    work = partial(service.voxken.identify, candidates=_voice_ids(candidates), cancel=cancel)
    answer = (await service.admitted(await content_of(file), work, cancel)).to_dict(explain=explain)
    _withhold_nearest(answer, has_token)
    return JSONResponse(answer)


@router.get("/languages")
def list_languages(service: Serving) -> Languages:
    """The languages that this server transcribes."""
    return {"languages": list(service.voxken.settings.languages or service.voxken.languages())}


def _voice_ids(fields: list[str] | None) -> list[str] | None:
    """Forms send a list as repeated fields or with commas, and a blank field for no choice."""
    return [each for field in fields or () for each in field.replace(",", " ").split()] or None


def _withhold_nearest(speaker: dict[str, Any], has_token: bool) -> None:
    if "explanation" in speaker and not has_token:
        del speaker["explanation"]["nearest"]
