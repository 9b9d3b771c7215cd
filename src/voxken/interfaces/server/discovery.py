"""Announcing a listening socket over mDNS, so that Home Assistant finds it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voxken.core.errors import VoxkenError

_MDNS_GROUP = ("224.0.0.251", 5353)


@asynccontextmanager
async def announced(service: str, listening: socket.socket, **facts: str) -> AsyncIterator[None]:
    """`service` is "voxken" or "wyoming". Only the network that the socket is on is told."""
    from zeroconf import Error, ServiceInfo
    from zeroconf.asyncio import AsyncZeroconf

    host, port = listening.getsockname()[:2]
    kind = f"_{service}._tcp.local."
    name = f"voxken-{socket.gethostname().partition('.')[0][:40]}-{port}.{kind}"
    try:
        address = _main_address() if host in ("0.0.0.0", "::") else host
        responder = AsyncZeroconf(interfaces=[address])
    except (OSError, Error) as error:
        raise VoxkenError(f"cannot announce the server (--zeroconf): {error}") from None
    async with responder:
        info = ServiceInfo(kind, name, port, properties=facts, parsed_addresses=[address])
        await responder.async_register_service(info, allow_name_change=True)
        yield


def _main_address() -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(_MDNS_GROUP)  # sends nothing; the system only chooses a route
        return str(probe.getsockname()[0])
