"""Two ways to tell Home Assistant who spoke, since it keeps only a transcript's text."""

import json
import logging
import re
from http.client import HTTPException
from urllib.request import Request, urlopen

from voxken.core.turn import Turn

log = logging.getLogger(__name__)

_WEBHOOK_SECONDS = 2.0


def templated(template: str, turn: Turn) -> str:
    """Without a name or without words, it is the text alone."""
    speaker = turn.speaker
    if not (turn.text and speaker.name):
        return turn.text
    fields = {"text": turn.text, "name": speaker.name, "voice_id": speaker.voice_id or ""}
    return re.sub(r"\{(text|name|voice_id)\}", lambda found: fields[found[1]], template)


def post(url: str, turn: Turn) -> None:
    request = Request(
        url, json.dumps(turn.to_dict()).encode(), {"Content-Type": "application/json"}
    )
    try:
        urlopen(request, timeout=_WEBHOOK_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:
        log.warning("the webhook failed: %s", getattr(error, "code", type(error).__name__))
