"""Who may call what: the Host, the Origin and the token."""

import logging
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

log = logging.getLogger(__name__)

KEY_PROTOCOL = "openai-insecure-api-key."  # how a browser's WebSocket carries a token

_PERSONAL = ("/v1/profiles", "/v1/enrollments")
_PUBLIC = ("/", "/health", "/docs", "/openapi.json")
_CONTAINERS_HOST = ("host.docker.internal", "host.containers.internal")
_PRIVATE_DOMAINS = (".internal", ".local", ".home.arpa")  # nobody on the internet can own one


def token_of(home: Path) -> str:
    path = home / "token"
    try:
        if not path.exists():
            home.mkdir(0o700, parents=True, exist_ok=True)
            with NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(24))
                draft.flush()
                os.link(draft.name, path)  # whole or not at all, and a second server gets the same
        with suppress(OSError):  # on a read-only home it stays as it is
            path.chmod(0o600)
        token = path.read_text("utf-8-sig").strip()
    except OSError as error:
        log.warning(
            "cannot keep a token in %s (%s), so this one lasts until the server stops; "
            "set VOXKEN_SERVE__TOKEN for one that stays",
            path,
            error.strerror,
        )
        return secrets.token_urlsafe(24)
    if not token:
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
        self._hosts = {"localhost", *_CONTAINERS_HOST, options.host.lower()}
        self._hosts |= {own, *map(str.lower, options.hosts)} if self._is_exposed else set()
        self.origins = [origin.lower().rstrip("/") for origin in options.origins]

    def check(self, path: str, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        try:
            name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin).netloc
        except ValueError:
            raise HTTPException(400, "the Host or Origin header is malformed") from None
        if not self._is_own(name):
            raise HTTPException(403, "this Host is not allowed; add it with --allow-host")
        if origin and origin_host != host and origin not in self.origins:
            raise HTTPException(403, "this Origin is not allowed; add it with --allow-origin")
        is_relayed = "x-forwarded-for" in headers or "forwarded" in headers
        if self.needs_token(path, is_relayed) and not self.has_token(headers):
            raise HTTPException(
                401,
                "this needs the server's token, as `Authorization: Bearer TOKEN`; it is in the "
                "link that `voxken serve` prints",
                {"WWW-Authenticate": "Bearer"},
            )

    def needs_token(self, path: str, is_relayed: bool = False) -> bool:
        is_public = path in _PUBLIC or path.startswith("/static/")
        return not is_public and (self._is_exposed or is_relayed or path.startswith(_PERSONAL))

    def _is_own(self, name: str) -> bool:
        """DNS rebinding needs a name that someone else controls, so any bare address is safe.

        A neighbour can claim a private name, so those pass only where the token is needed too.
        """
        is_private = "." not in name or name.endswith(_PRIVATE_DOMAINS)
        return name in self._hosts or _is_address(name) or (self._is_exposed and is_private)

    def has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        offered = [given] if scheme.lower() == "bearer" else []
        protocols = map(str.strip, headers.get("sec-websocket-protocol", "").split(","))
        offered += [each.removeprefix(KEY_PROTOCOL) for each in protocols]
        return any(secrets.compare_digest(o.strip().encode(), self.token.encode()) for o in offered)
