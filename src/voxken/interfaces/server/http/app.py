"""The routes, put together."""

import logging
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.routing import Match
from starlette.types import ASGIApp

from voxken.interfaces.server.failures import Failure
from voxken.interfaces.server.http import (
    enrollments,
    openapi,
    profiles,
    schemas,
    speech,
    transcriptions,
    turns,
)
from voxken.interfaces.server.http.access import Access
from voxken.interfaces.server.http.errors import fields_of, response_for
from voxken.interfaces.server.http.guard import Cors, Guard
from voxken.interfaces.server.http.realtime import connection as realtime
from voxken.interfaces.server.service import Service

_WEB = Path(__file__).parent.parent / "web"
_METHODS = ("GET", "POST", "PATCH", "DELETE")


def make_app(service: Service, access: Access) -> ASGIApp:
    MultiPartParser.spool_max_size = service.options.max_upload_bytes  # voices never touch the disk
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it logs clients' mistakes
    app = FastAPI(
        title="voxken",
        version=version("voxken"),
        description="Speech to text that knows who is speaking. `/v1/realtime` is a WebSocket.",
        openapi_url=None,
        responses=openapi.ERRORS,
    )
    app.state.service, app.state.access = service, access
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(Exception, _leave_to_guard)
    for module in (turns, profiles, enrollments, transcriptions, speech, realtime):
        app.include_router(module.router, prefix="/v1")

    @app.get("/health", tags=["server"], response_model=schemas.Health)
    async def health() -> Response:
        """200 while it can take turns. Otherwise 503, with the status `warming` or `failed`."""
        status, why = "warming", "the models are loading"
        if service.is_warm:
            if (fault := await service.health.fault()) is None:
                return JSONResponse({"status": "ok"})
            status, why = "failed", fault
        return JSONResponse({"status": status, "error": fields_of(Failure(503, why, status))}, 503)

    @app.get(
        "/metrics",
        tags=["server"],
        response_class=Response,
        responses={200: {"content": openapi.PLAIN}},
    )
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json", include_in_schema=False)
    async def schema() -> Response:
        openapi.complete(document := app.openapi(), access)
        return JSONResponse(document)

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
    return Cors(guarded, access.origins, allow_methods=["*"], allow_headers=["*"])


async def _refuse(request: Request, error: Exception) -> Response:
    response = response_for(request.app.state.service, error)
    if response.status_code == 405 and not request.url.path.startswith("/static/"):
        # Starlette lists the methods of only the first route that has this path.
        response.headers["Allow"] = ", ".join(m for m in _METHODS if _has_route(request, m))
    return response


def _has_route(request: Request, method: str) -> bool:
    scope = {**request.scope, "method": method}
    return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)


async def _leave_to_guard(_: Request, error: Exception) -> Response:
    raise error  # Starlette would answer in plain text
