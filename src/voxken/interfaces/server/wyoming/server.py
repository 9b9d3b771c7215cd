"""Accepting Wyoming clients."""

import asyncio
import logging
import socket
from contextlib import AsyncExitStack, suppress
from ipaddress import ip_address, ip_network

from wyoming.error import Error
from wyoming.event import async_write_event

from voxken.core.errors import InvalidInput
from voxken.interfaces.server.discovery import announced
from voxken.interfaces.server.service import Service
from voxken.interfaces.server.wyoming.connection import Connection
from voxken.interfaces.server.wyoming.info import info_of

log = logging.getLogger(__name__)


class WyomingServer:
    def __init__(self, service: Service, listening: socket.socket) -> None:
        self._service, self._socket, options = service, listening, service.options
        try:
            self._allowed = [ip_network(each, strict=False) for each in options.wyoming_clients]
        except ValueError as error:
            raise InvalidInput(
                f"a Wyoming client must be an address or a network: {error}"
            ) from None
        if options.wyoming_template != "{text}":
            log.warning(
                "the setting 'serve.wyoming_template' has no effect, because a name in the text "
                "breaks Home Assistant's commands; see docs/guides/home-assistant.md"
            )
        if options.wyoming_webhook and not options.wyoming_webhook.startswith(
            ("http://", "https://")
        ):
            raise InvalidInput("the Wyoming webhook must be an http or https URL")
        self._connections: set[Connection] = set()
        self._server: asyncio.Server | None = None
        self._announcement = AsyncExitStack()
        self.address = "tcp://{}:{}".format(*listening.getsockname())

    async def start(self) -> None:
        self._info = await asyncio.to_thread(info_of, self._service.voxken)
        self._server = await asyncio.start_server(self._accept, sock=self._socket, limit=1 << 20)
        if self._service.options.zeroconf:
            await self._announcement.enter_async_context(announced("wyoming", self._socket))

    async def drain(self) -> None:
        if self._server:
            self._server.close()
        await self._announcement.aclose()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._service.options.drain_seconds):
                while any(connection.is_at_work for connection in self._connections):
                    await asyncio.sleep(0.05)

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = ip_address(writer.get_extra_info("peername")[0])
        limit = self._service.options.max_connections
        refusal = None
        if self._allowed and not any(client in network for network in self._allowed):
            refusal = Error("this client is not allowed", "Forbidden")
        elif len(self._connections) >= limit:
            refusal = Error(f"the server has its limit of {limit} connections", "Busy")
        if refusal:
            with suppress(OSError):
                await async_write_event(refusal.event(), writer)
            return writer.close()
        self._connections.add(connection := Connection(self._service, self._info, reader, writer))
        try:
            with suppress(asyncio.CancelledError):  # at exit; asyncio would print it
                await connection.run()
        finally:
            self._connections.remove(connection)
        return None
