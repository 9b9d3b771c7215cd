"""`/v1/turns`."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import JSONResponse

from voxken.interfaces.server.http.context import Cancel, Serving, content_of

router = APIRouter(tags=["turns"])


@router.post("/turns")
async def take_turn(
    service: Serving,
    cancel: Cancel,
    file: UploadFile,
    language: Annotated[str | None, Form(description="A code, or several: en,ko")] = None,
    candidates: Annotated[list[str] | None, Form(description="The Voice IDs to consider")] = None,
) -> Response:
    """What was said, and by whom."""
    turn = await asyncio.to_thread(
        service.voxken.turn,
        await content_of(file),
        language=language,
        candidates=candidates,
        cancel=cancel,
    )
    return JSONResponse(service.counted(turn).to_dict())
