"""uvicorn's connections, with a time limit on stalled clients and with our error bodies."""

import asyncio
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.http11 import Response

from voxken.core.serve_options import ServeOptions
from voxken.interfaces.server.failures import Failure
from voxken.interfaces.server.http.errors import TOO_MANY_CONNECTIONS, body_of, response_of


class _MustRead(asyncio.Protocol):
    """Drops a client that takes none of what was sent to it for `idle_seconds`."""

    options: ServeOptions
    transport: asyncio.Transport
    _unread: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        transport.set_write_buffer_limits(1, 0)  # so that any unsent bytes start the clock

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect_less_than(self.transport.get_write_buffer_size())

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._unread:
            self._unread.cancel()

    def _expect_less_than(self, size: int) -> None:
        def look() -> None:
            if 0 < (left := self.transport.get_write_buffer_size()) < size:
                self._expect_less_than(left)
            else:
                self.transport.abort()  # `close` would wait for those bytes for ever

        self._unread = asyncio.get_running_loop().call_later(self.options.idle_seconds, look)


class _Http(_MustRead, H11Protocol):
    _silent: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if len(self.connections) > self.options.max_connections:
            self.app = response_of(TOO_MANY_CONNECTIONS, {"Connection": "close"})
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._silent:
            self._silent.cancel()
        super().connection_lost(exc)

    def send_400_response(self, msg: str) -> None:
        body = body_of(Failure(400, "this is not a valid HTTP request"))
        head = "HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close"
        self.transport.write(f"{head}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body)
        self.transport.close()

    def _expect_request(self) -> None:
        """uvicorn's own timer starts only after a first answer, and any one byte stops it."""

        def look() -> None:
            is_http = self in self.connections  # it may have become a WebSocket
            if is_http and (self.cycle is None or self.cycle.response_complete):
                self.transport.close()

        if self._silent:
            self._silent.cancel()
        self._silent = self.loop.call_later(self.options.idle_seconds, look)


class _WebSocket(_MustRead, WebSocketsSansIOProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        plain = self.conn.reject

        def reject(status: HTTPStatus | int, text: str) -> Response:
            message = text.partition("\n")[0] or "there is no WebSocket at this path"
            response = plain(status, body_of(Failure(int(status), message)).decode())
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "application/json"
            return response

        self.conn.reject = reject  # type: ignore[method-assign]


def protocols(options: ServeOptions) -> dict[str, Any]:
    """The `http` and `ws` of uvicorn's `Config`, which takes classes."""
    kinds = {"http": _Http, "ws": _WebSocket}
    return {key: type(kind.__name__, (kind,), {"options": options}) for key, kind in kinds.items()}
