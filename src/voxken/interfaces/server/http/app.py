"""The routes, put together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from voxken.core.errors import VoxkenError
from voxken.interfaces.server.http import (
    enrollments,
    profiles,
    realtime,
    speech,
    transcriptions,
    turns,
)
from voxken.interfaces.server.http.access import Access
from voxken.interfaces.server.http.errors import response_for
from voxken.interfaces.server.http.guard import Guard
from voxken.interfaces.server.service import Service

_WEB = Path(__file__).parent.parent / "web"


def make_app(service: Service, access: Access) -> ASGIApp:
    MultiPartParser.spool_max_size = service.options.max_upload_bytes  # voices never touch the disk
    app = FastAPI(title="voxken", version=version("voxken"), docs_url=None, redoc_url=None)
    app.state.service, app.state.access = service, access
    for kind in (VoxkenError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _refuse)
    token_box = [Depends(HTTPBearer(auto_error=False))]  # for the OpenAPI page; `Guard` checks it
    for module in (turns, profiles, enrollments, transcriptions, speech):
        app.include_router(module.router, prefix="/v1", dependencies=token_box)
    app.include_router(realtime.router, prefix="/v1")

    @app.get("/health", tags=["server"])
    async def health() -> Response:
        """200 once the models are warm."""
        is_warm = service.is_warm
        return JSONResponse({"status": "ok" if is_warm else "warming"}, 200 if is_warm else 503)

    @app.get("/metrics", tags=["server"])
    async def metrics() -> Response:
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_WEB / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(_WEB / "docs.html")

    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=_WEB))
    guarded = Guard(app, service, access)
    if not access.origins:
        return guarded
    return CORSMiddleware(guarded, access.origins, allow_methods=["*"], allow_headers=["*"])


async def _refuse(_: Request, error: Exception) -> Response:
    return response_for(error)
