"""Who may call what: the Host, the Origin and the token."""

import os
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from voxken.core.errors import InvalidInput
from voxken.core.serve_options import ServeOptions

KEY_PROTOCOL = "openai-insecure-api-key."  # how a browser's WebSocket carries a token

_PERSONAL = ("/v1/profiles", "/v1/enrollments")


def token_of(home: Path) -> str:
    path = home / "token"
    if not path.exists():
        home.mkdir(0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(24))
            draft.flush()
            os.link(draft.name, path)  # whole or not at all, and a second server gets the same one
    path.chmod(0o600)
    if not (token := path.read_text("utf-8").strip()):
        raise InvalidInput(f"{path} is empty; delete it to get a new token")
    return token


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


class Access:
    def __init__(self, options: ServeOptions, token: str) -> None:
        self.token = token
        # A name in front of a loopback server means a proxy, and so other machines.
        self._is_exposed = bool(options.hosts) or not is_loopback(options.host)
        own = socket.gethostname().lower()
        self._hosts = {"localhost", options.host.lower(), *map(str.lower, options.hosts)}
        self._hosts |= {own, f"{own}.local"} if self._is_exposed else set()
        self.origins = [origin.lower().rstrip("/") for origin in options.origins]

    def check(self, path: str, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        try:
            name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin).netloc
        except ValueError:
            raise HTTPException(400, "the Host or Origin header is malformed") from None
        # Rebinding needs a name that someone else controls, so any bare address is safe.
        if name not in self._hosts and not _is_address(name):
            raise HTTPException(403, "this Host is not allowed; add it with --allow-host")
        if origin and origin_host != host and origin not in self.origins:
            raise HTTPException(403, "this Origin is not allowed; add it with --allow-origin")
        is_public = path in ("/", "/health", "/docs") or path.startswith("/static/")
        is_relayed = "x-forwarded-for" in headers or "forwarded" in headers
        needs_token = self._is_exposed or is_relayed or path.startswith(_PERSONAL)
        if needs_token and not is_public and not self.has_token(headers):
            raise HTTPException(
                401,
                "this needs the server's token, as `Authorization: Bearer TOKEN`; it is in the "
                "link that `voxken serve` prints",
                {"WWW-Authenticate": "Bearer"},
            )

    def has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        offered = [given] if scheme.lower() == "bearer" else []
        protocols = map(str.strip, headers.get("sec-websocket-protocol", "").split(","))
        offered += [each.removeprefix(KEY_PROTOCOL) for each in protocols]
        return any(secrets.compare_digest(o.strip().encode(), self.token.encode()) for o in offered)
