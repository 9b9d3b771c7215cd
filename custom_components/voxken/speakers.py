"""Keeping each speaker with the request that they made.

Home Assistant passes only text from speech to text to the later stages. But one asyncio task runs
all the stages of a request, so a context variable follows that request, and never reaches
another satellite's.
"""

import asyncio
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any

from homeassistant.components.assist_pipeline import PipelineEventType
from homeassistant.components.assist_pipeline.runtime import KEY_ASSIST_PIPELINE
from homeassistant.const import EVENT_CALL_SERVICE
from homeassistant.core import CALLBACK_TYPE, Context, Event, HomeAssistant, callback
from homeassistant.helpers import chat_session
from homeassistant.util.limited_size_dict import LimitedSizeDict

from .const import EVENT_SPEAKER

_REMEMBERED_CONTEXTS = 200


@dataclass(frozen=True, slots=True)
class Speaker:
    """What automations are told. `name`, `voice_id` and `person` are None unless identified."""

    status: str | None = None  # None where nothing was spoken
    name: str | None = None
    voice_id: str | None = None
    person: str | None = None
    confidence: float | None = None
    satellite_id: str | None = None


@dataclass(frozen=True, slots=True)
class Request:
    speaker: Speaker = Speaker()
    text: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return {**asdict(self.speaker), "text": self.text}


_running: ContextVar[tuple[asyncio.Task[Any], str | None, Request]] = ContextVar("voxken_request")


def running_request() -> Request | None:
    """The spoken request that the caller is a part of."""
    task, conversation, request = _running.get((None, None, None))
    # A task that was started during a request inherits the variable. It may live on for days,
    # or be another conversation.
    return request if task and not task.done() and conversation == _conversation() else None


def _conversation() -> str | None:
    session = chat_session.current_session.get()
    return session.conversation_id if session else None


def running_satellite(hass: HomeAssistant) -> str | None:
    """The satellite whose pipeline the caller is a part of. Only the run's first event says."""
    starts = [
        run.events[0].data or {}
        for runs in hass.data[KEY_ASSIST_PIPELINE].pipeline_debug.values()
        for run in runs.values()
        if run.events and run.events[-1].type is not PipelineEventType.RUN_END
    ]
    own = [start for start in starts if start.get("conversation_id") == _conversation()]
    return own[0].get("satellite_id") if len(own) == 1 else None


class Requests:
    """Remembers which request caused which action, by the action's `Context`."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._causes: LimitedSizeDict[str, Request] = LimitedSizeDict(
            size_limit=_REMEMBERED_CONTEXTS
        )

    @callback
    def watch_actions(self) -> CALLBACK_TYPE:
        return self._hass.bus.async_listen(EVENT_CALL_SERVICE, self._note_cause)

    @callback
    def begin(self, request: Request) -> None:
        task, context = asyncio.current_task(), Context()
        assert task
        _running.set((task, _conversation(), request))
        self._causes[context.id] = request
        # The recorder stores every event, so the words stay out of it.
        self._hass.bus.async_fire(EVENT_SPEAKER, asdict(request.speaker), context=context)

    def cause_of(self, context: Context) -> Request:
        """An automation's context has, as its parent, the context of what triggered it."""
        causes = self._causes
        return causes.get(context.id) or causes.get(context.parent_id or "") or Request()

    @callback
    def _note_cause(self, event: Event[Any]) -> None:
        if request := running_request():
            self._causes[event.context.id] = request
