"""Telling Home Assistant who spoke, since its Wyoming integration keeps only the text."""

import json
import logging
from http.client import HTTPException
from typing import Any
from urllib.request import Request, urlopen

from voxken.core.turn import Turn

log = logging.getLogger(__name__)

_SECONDS = 2.0


def post(url: str, turn: Turn, context: dict[str, Any] | None) -> None:
    fields = turn.to_dict() | ({"context": context} if context else {})
    request = Request(url, json.dumps(fields).encode(), {"Content-Type": "application/json"})
    try:
        urlopen(request, timeout=_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:
        log.warning("the webhook failed: %s", getattr(error, "code", type(error).__name__))
