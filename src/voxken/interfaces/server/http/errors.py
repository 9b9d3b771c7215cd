"""Every failure as a status and an OpenAI error body."""

import json
import logging
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from voxken.core import errors
from voxken.interfaces.server.service import Busy

log = logging.getLogger(__name__)

_KINDS: tuple[tuple[type[Exception], int, str], ...] = (
    (errors.AudioTooLong, 413, "audio_too_long"),
    (errors.TextTooLong, 413, "text_too_long"),
    (errors.AudioError, 400, "invalid_audio"),
    (errors.NameTaken, 409, "name_taken"),
    (errors.InvalidInput, 400, "invalid_value"),
    (errors.ProfileNotFound, 404, "profile_not_found"),
    (errors.ModelUnavailable, 400, "model_unavailable"),
    (Busy, 429, "busy"),
    (errors.Cancelled, 499, "cancelled"),
    (errors.VoxkenError, 503, "unavailable"),
)
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def described(error: Exception) -> tuple[int, dict[str, Any]]:
    param = code = None
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        param = ".".join(str(part) for part in first["loc"] if part not in ("body", "query"))
        status, message = 400, f"{param or 'the body'}: {first['msg']}"
    elif isinstance(error, errors.VoxkenError):
        _, status, code = next(kind for kind in _KINDS if isinstance(error, kind[0]))
        message = str(error)
    else:
        log.error("a request failed: %s", type(error).__name__)
        status, message = 500, f"an internal error: {type(error).__name__}"
    kind = _TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return status, {"message": message, "type": kind, "param": param or None, "code": code}


def response_for(error: Exception) -> Response:
    status, fields = described(error)
    headers = {"Retry-After": "1"} if status == 429 else {"x-should-retry": "false"}
    headers |= getattr(error, "headers", None) or {}
    return Response(json.dumps({"error": fields}), status, headers, "application/json")
