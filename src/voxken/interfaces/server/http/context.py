"""What routes ask for by type."""

import io
from pathlib import PureWindowsPath
from typing import Annotated, BinaryIO

from fastapi import Depends
from starlette.datastructures import UploadFile
from starlette.requests import HTTPConnection

from voxken.core.cancel import CancelToken
from voxken.interfaces.server.http.access import Access
from voxken.interfaces.server.service import Service


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


async def _cancel(connection: HTTPConnection) -> CancelToken:
    cancel: CancelToken = connection.scope["voxken.cancel"]
    return cancel


async def _has_token(connection: HTTPConnection) -> bool:
    access: Access = connection.app.state.access
    return access.has_token(connection.headers)


HasToken = Annotated[bool, Depends(_has_token)]  # also where the route does not need it
Serving = Annotated[Service, Depends(_service)]
Cancel = Annotated[CancelToken, Depends(_cancel)]  # set when the client leaves


def named(content: bytes, name: str) -> BinaryIO:
    """The name is only for messages."""
    file = io.BytesIO(content)
    file.name = name[:200]
    return file


async def content_of(upload: UploadFile) -> BinaryIO:
    content = await upload.read()
    await upload.close()  # frees the form's own copy
    return named(content, PureWindowsPath(upload.filename or "").name or "the upload")
