"""What FastAPI cannot infer for the OpenAPI page: the errors, the token, and blank form fields."""

from typing import Any

from voxken.interfaces.server.http import schemas
from voxken.interfaces.server.http.access import Access

ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": schemas.ErrorAnswer,
        "description": "400 for bad input, 401 without the token, 413 past a limit, 429 when busy",
    },
    "5XX": {
        "model": schemas.ErrorAnswer,
        "description": "503 when a model fails or memory is short",
    },
}

_EVENT = {"type": "object", "properties": {"data": {"type": "string", "description": "JSON"}}}
EVENTS = {"text/event-stream": {"schema": _EVENT}}
PLAIN = {"text/plain": {"schema": {"type": "string"}}}


def binary(*media_types: str) -> dict[str, Any]:
    return {each: {"schema": {"type": "string", "format": "binary"}} for each in media_types}


def complete(document: dict[str, Any], access: Access) -> None:
    components = document["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["security"] = [{"token": []}, *[{}] * (not access.needs_token(path))]
            content = operation.get("requestBody", {}).get("content", {})
            if form := content.get("multipart/form-data"):
                name = form["schema"].get("$ref", "").rpartition("/")[2]
                _start_blank(form, components["schemas"].get(name, form["schema"]))


def _start_blank(form: dict[str, Any], schema: dict[str, Any]) -> None:
    """Swagger UI would fill each field with the word "string", and join a list with commas."""
    for name, field in schema["properties"].items():
        kinds = [each for each in field.pop("anyOf", []) if each.get("type") != "null"]
        field.update(*kinds[:1])  # a form has no null
        if field.get("type") == "array":
            form.setdefault("encoding", {})[name] = {"explode": True}
        if name not in schema.get("required", ()) and field.get("type") in ("string", "array"):
            field.setdefault("default", "" if field["type"] == "string" else [])
