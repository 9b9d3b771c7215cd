"""Enrolment through a satellite: it speaks each prompt, and its microphone records the answer.

The server judges each recording, exactly as it does for its own page.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from homeassistant.core import Context, HomeAssistant
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError

from .client import Client, ServerError

TIME_LIMIT_SECONDS = 300

_RECALL_SECONDS = 2  # repeating from memory takes longer than reading
_REPEAT = {"en": "Repeat after me.", "ko": "따라 말해 주세요."}
_DONE = {
    "en": "Thank you. Your voice has been saved.",
    "ko": "감사합니다. 목소리가 저장되었습니다.",
}
_FAILED = {"en": "Your voice was not saved.", "ko": "목소리가 저장되지 않았습니다."}


@dataclass(slots=True)
class Recording:
    """One that an enrolment is waiting for. The speech to text entity fills it in."""

    seconds: float
    pcm: bytes | None = None


class Enrolments:
    def __init__(self, hass: HomeAssistant, client: Client) -> None:
        self._hass, self._client = hass, client
        self._busy: set[str] = set()
        self._wanted: dict[str, Recording] = {}

    def wanted_from(self, satellite: str | None) -> Recording | None:
        return self._wanted.get(satellite or "")

    async def run(self, satellite: str, application: Mapping[str, Any], context: Context) -> str:
        """Returns the Voice ID."""
        if satellite in self._busy:
            raise ServiceValidationError(f"{satellite} is already enrolling someone")
        self._busy.add(satellite)
        try:
            async with asyncio.timeout(TIME_LIMIT_SECONDS):
                progress = await self._converse(satellite, application, context)
        except TimeoutError:
            raise HomeAssistantError("The enrolment took too long. Nothing was saved.") from None
        finally:
            self._busy.remove(satellite)
        language, voice_id = application["language"], progress["voice_id"]
        outcome = _DONE[language] if voice_id else f"{_FAILED[language]} {progress['advice'] or ''}"
        announcement = {"entity_id": satellite, "message": outcome, "preannounce": False}
        with suppress(HomeAssistantError):  # the outcome stands, whether or not it is heard
            await self._hass.services.async_call(
                "assist_satellite", "announce", announcement, context=context
            )
        if not voice_id:
            raise HomeAssistantError(f"{progress['code']}: {outcome}")
        return str(voice_id)

    async def _converse(
        self, satellite: str, application: Mapping[str, Any], context: Context
    ) -> dict[str, Any]:
        progress = await self._client.start_enrolment(application)
        try:
            while progress["stage"] in ("recording", "challenge"):
                parts = [progress["advice"], _REPEAT[application["language"]], *progress["prompt"]]
                recording = Recording(progress["set_seconds"] + _RECALL_SECONDS)
                pcm = await self._ask(satellite, " ".join(filter(None, parts)), recording, context)
                progress = await self._client.send_recording(progress["id"], pcm)
        except BaseException:
            with suppress(ServerError):  # it drops the recordings by itself after two minutes
                await self._client.cancel_enrolment(progress["id"])
            raise
        return progress

    async def _ask(
        self, satellite: str, text: str, recording: Recording, context: Context
    ) -> bytes:
        self._wanted[satellite] = recording
        try:
            await self._hass.services.async_call(
                "assist_satellite",
                "ask_question",
                {"entity_id": satellite, "question": text, "preannounce": False},
                blocking=True,
                context=context,
                return_response=True,
            )
        finally:
            del self._wanted[satellite]
        if recording.pcm is None:
            raise HomeAssistantError(
                f"The assistant of {satellite} does not use voxken for speech to text"
            )
        return recording.pcm
