"""What every request passes through: access, limits, counting, and cancelling."""

import asyncio
import time
from contextlib import ExitStack

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxken.core.cancel import CancelToken
from voxken.interfaces.server.http.access import Access
from voxken.interfaces.server.http.errors import response_for
from voxken.interfaces.server.service import Busy, Service

_LARGEST_JSON = 1 << 20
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
            except (HTTPException, Busy) as refusal:
                return await response_for(refusal)(scope, receive, send)
            return await self._app(scope, receive, send)

    async def _request(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, start, status = Request(scope, receive), time.perf_counter(), 0

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_SAFETY]
            await send(message)

        try:
            with ExitStack() as held:
                self._access.check(scope["path"], request.headers)
                if request.method == "POST":
                    held.enter_context(self._service.jobs.one())
                await self._watched(scope, await self._body(request), receive, send_safely)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            if status:
                raise  # part of an answer is out: breaking the connection is the only way to tell
            await response_for(error)(scope, receive, send_safely)
        finally:
            route = getattr(scope.get("endpoint"), "__name__", "other")  # a path may hold a name
            self._service.requests.labels(route, status).observe(time.perf_counter() - start)

    async def _body(self, request: Request) -> bytes:
        options, parts, size = self._service.options, [], 0
        is_upload = request.headers.get("content-type", "").lower().startswith("multipart/")
        limit = options.max_upload_bytes if is_upload else _LARGEST_JSON
        too_large = HTTPException(413, f"the request is larger than the limit of {limit} bytes")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        try:
            async with asyncio.timeout(options.idle_seconds) as timeout:
                async for part in request.stream():
                    parts.append(part)
                    if (size := size + len(part)) > limit:
                        raise too_large
                    # Each 10 kB earns a second, so a slow link gets through and a trickle does not.
                    timeout.reschedule((timeout.when() or 0) + len(part) / 10_000)
        except TimeoutError:
            raise HTTPException(408, "the request's body came too slowly") from None
        return b"".join(parts)

    async def _watched(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        cancel = scope["voxken.cancel"] = CancelToken()
        leaving = asyncio.ensure_future(receive())  # all that can still come is the disconnect
        leaving.add_done_callback(lambda _: cancel.set())
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(leaving)

        try:
            await self._app(scope, replay, send)
        finally:
            leaving.cancel()
