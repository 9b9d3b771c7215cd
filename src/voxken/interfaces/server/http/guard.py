"""What every request passes through: access, limits, counting, and cancelling."""

import asyncio
import time
from collections import deque
from contextlib import ExitStack
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxken.core.cancel import CancelToken
from voxken.core.errors import VoxkenError
from voxken.interfaces.server.failures import Failure, Refused
from voxken.interfaces.server.http.access import Access
from voxken.interfaces.server.http.errors import response_for, response_of
from voxken.interfaces.server.memory import Hold
from voxken.interfaces.server.service import Service

_LARGEST_JSON = 1 << 20
_JSON = (b"content-type", b"application/json")
_SAFETY = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
        b"style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'",
    ),
]


class Guard:
    def __init__(self, app: ASGIApp, service: Service, access: Access) -> None:
        self._app, self._service, self._access = app, service, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._websocket(scope, receive, send)
        else:
            await self._request(scope, receive, send)

    async def _websocket(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as held:
            try:
                self._access.check(scope["path"], Headers(scope=scope))
                held.enter_context(self._service.streams.one())
            except (HTTPException, VoxkenError) as refusal:
                return await response_for(self._service, refusal)(scope, receive, send)
            try:
                return await self._app(scope, receive, send)
            except Exception as error:
                self._service.failure(error, midway=True)
                raise

    async def _request(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, start, status = Request(scope, receive), time.perf_counter(), 0

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                if (code := message["status"]) >= 400 and _JSON not in message["headers"]:
                    # A library's own, such as for a bad Range.
                    raise Refused(Failure(code, HTTPStatus(code).phrase))
                status, message["headers"] = message["status"], [*message["headers"], *_SAFETY]
            await send(message)

        try:
            with ExitStack() as held:
                self._access.check(scope["path"], request.headers)
                if request.method == "POST":
                    held.enter_context(self._service.jobs.one())
                body = await self._body(request, held.enter_context(self._service.memory.hold()))
                await self._watched(scope, body, receive, send_safely)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            if status:
                status = self._service.failure(error, midway=True).status
                raise  # part of an answer is out: breaking the connection is the only way to tell
            await response_for(self._service, error)(scope, receive, send_safely)
        finally:
            route = getattr(scope.get("endpoint"), "__name__", "other")  # a path may hold a name
            self._service.requests.labels(route, status).observe(time.perf_counter() - start)

    async def _body(self, request: Request, hold: Hold) -> deque[bytes]:
        options, parts, size = self._service.options, deque[bytes](), 0
        is_upload = request.headers.get("content-type", "").lower().startswith("multipart/")
        limit = options.max_upload_bytes if is_upload else _LARGEST_JSON
        message = f"the request is larger than the limit of {limit} bytes"
        too_large = Failure(413, message, "upload_too_large", limit=limit)
        if int(request.headers.get("content-length", 0)) > limit:
            raise Refused(too_large)
        try:
            async with asyncio.timeout(options.idle_seconds) as timeout:
                due, now = timeout.when() or 0, asyncio.get_running_loop().time
                async for part in request.stream():
                    if (size := size + len(part)) > limit:
                        raise Refused(too_large)
                    hold.add(len(part))
                    parts.append(part)
                    # Each 10 kB earns a second, so a slow link gets through and a trickle does not.
                    due = min(due + len(part) / 10_000, now() + options.idle_seconds)
                    timeout.reschedule(due)
        except TimeoutError:
            raise HTTPException(408, "the request's body came too slowly") from None
        return parts

    async def _watched(
        self, scope: Scope, body: deque[bytes], receive: Receive, send: Send
    ) -> None:
        cancel = scope["voxken.cancel"] = CancelToken()
        leaving = asyncio.ensure_future(receive())  # all that can still come is the disconnect
        leaving.add_done_callback(lambda _: cancel.set())

        async def replay() -> Message:
            if body:  # each part is freed as it is parsed
                return {"type": "http.request", "body": body.popleft(), "more_body": bool(body)}
            return await asyncio.shield(leaving)

        try:
            await self._app(scope, replay, send)
        finally:
            leaving.cancel()


class Cors(CORSMiddleware):
    def preflight_response(self, request_headers: Headers) -> Response:
        if (response := super().preflight_response(request_headers)).status_code < 400:
            return response
        return response_of(Failure(403, "this Origin is not allowed; add it with --allow-origin"))
