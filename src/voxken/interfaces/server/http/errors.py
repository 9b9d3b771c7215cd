"""Every failure as a status and an OpenAI error body."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from voxken.interfaces.server.failures import OUT_OF_MEMORY, Failure, is_out_of_memory
from voxken.interfaces.server.service import Service

TOO_MANY_CONNECTIONS = Failure(503, "the server has its limit of connections", "busy")

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def failure_for(service: Service, error: Exception) -> Failure:
    if isinstance(error, HTTPException) and not is_out_of_memory(error):
        return Failure(error.status_code, error.detail)
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        param = ".".join(str(part) for part in first["loc"] if part not in ("body", "query"))
        return Failure(400, f"{param or 'the body'}: {first['msg']}", param=param or None)
    return service.failure(error)


def fields_of(failure: Failure) -> dict[str, Any]:
    usual = "invalid_request_error" if failure.status < 500 else "server_error"
    return {
        "message": failure.message,
        "type": _TYPES.get(failure.status, usual),
        "param": failure.param,
        "code": failure.code,
        **({} if failure.limit is None else {"limit": failure.limit}),
    }


def body_of(failure: Failure) -> bytes:
    return json.dumps({"error": fields_of(failure)}).encode()


def response_of(failure: Failure, headers: Mapping[str, str] | None = None) -> Response:
    will_pass = failure.code in ("busy", OUT_OF_MEMORY.code)
    advice = {"Retry-After": "1"} if will_pass else {"x-should-retry": "false"}
    return Response(
        body_of(failure), failure.status, {**advice, **(headers or {})}, "application/json"
    )


def response_for(service: Service, error: Exception) -> Response:
    return response_of(failure_for(service, error), getattr(error, "headers", None))
