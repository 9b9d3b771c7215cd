"""Running the HTTP and Wyoming servers in one process, from start to drain."""

import asyncio
import faulthandler
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack

import uvicorn

from voxken.app import Voxken
from voxken.core.errors import InvalidInput, VoxkenError, first_line
from voxken.core.serve_options import ServeOptions
from voxken.interfaces.cli.console import tell
from voxken.interfaces.server.discovery import announced
from voxken.interfaces.server.http.access import Access, is_loopback, token_of
from voxken.interfaces.server.http.app import make_app
from voxken.interfaces.server.http.protocols import protocols
from voxken.interfaces.server.service import Service
from voxken.interfaces.server.wyoming.server import WyomingServer

_LARGEST_MESSAGE = 21 << 20  # Realtime's 15 MiB of audio, in base64
# Left to itself the kernel buffers minutes of speech, and a listener looks like a stalled client.
_SEND_BUFFER = 1 << 16


class _Http(uvicorn.Server):
    wyoming: WyomingServer | None = None

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await asyncio.gather(
            super().shutdown(sockets), *[self.wyoming.drain()] if self.wyoming else []
        )


def run(voxken: Voxken) -> None:
    faulthandler.enable()  # a crash in native code logs its place
    service, options = Service(voxken), voxken.settings.serve
    access = Access(options, options.token or token_of(voxken.settings.home))
    config = uvicorn.Config(
        make_app(service, access),
        ssl_certfile=options.certificate,
        ssl_keyfile=options.key,
        log_config=None,
        log_level="critical",  # its access log would hold names, and its tracebacks anything
        proxy_headers=False,
        server_header=False,
        ws_max_size=_LARGEST_MESSAGE,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=round(options.drain_seconds),
        **protocols(options),
    )
    try:
        config.load()
    except (OSError, AssertionError) as error:
        raise InvalidInput(f"cannot use the certificate and key: {first_line(error)}") from None
    server = _Http(config)
    # uvicorn raises the signal again once it has drained, which would spoil a clean exit.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    with ExitStack() as cleanup:
        web = cleanup.enter_context(_listening(options.host, options.port))
        if options.wyoming_port is not None:
            own = cleanup.enter_context(_listening(options.wyoming_host, options.wyoming_port))
            server.wyoming = WyomingServer(service, own)
        asyncio.run(_serve(server, service, web, access.token))


async def _serve(server: _Http, service: Service, web: socket.socket, token: str) -> None:
    # A thread here mostly waits for a lane, so there is one for whatever the limits let in.
    threads = ThreadPoolExecutor(4 * service.options.max_connections, "voxken-request")
    asyncio.get_running_loop().set_default_executor(threads)

    options, announcing = service.options, AsyncExitStack()

    async def warm() -> None:
        try:
            await asyncio.to_thread(service.voices.check_settings)
            await asyncio.to_thread(service.voxken.warm)
            if options.zeroconf:
                scheme = "https" if options.certificate else "http"
                await announcing.enter_async_context(announced("voxken", web, scheme=scheme))
            if server.wyoming:
                await server.wyoming.start()
                tell(f"Wyoming is on {server.wyoming.address}")
        except BaseException:
            server.should_exit = True
            raise
        service.is_warm = True
        host, port = web.getsockname()[:2]
        tell(f"Ready: {link_to(host, port, options)}/#token={token}")

    warming = asyncio.create_task(warm())
    try:
        async with announcing:
            await server.serve([web])
        if warming.done():
            warming.result()
    finally:
        service.voxken.close()  # ends whatever outlasted the drain


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        bound = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # the latter is for a name that cannot be encoded
        reason = getattr(error, "strerror", None) or first_line(error)
        raise VoxkenError(f"cannot listen on {host} port {port}: {reason}") from None
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def link_to(host: str, port: int, options: ServeOptions) -> str:
    is_secure = bool(options.certificate)
    if not (is_secure or is_loopback(host)):
        tell("warning: without --certificate, other machines' browsers cannot use the microphone")
    if host in ("0.0.0.0", "::"):
        # Plain HTTP gets the microphone only at localhost, which also reaches a container's port.
        host = next(iter(options.hosts), socket.gethostname()) if is_secure else "localhost"
    return f"http{'s' * is_secure}://{f'[{host}]' if ':' in host else host}:{port}"
