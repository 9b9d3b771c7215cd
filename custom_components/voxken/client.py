"""The HTTP routes of `voxken serve`."""

import io
import wave
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import ClientError, ClientResponse, ClientTimeout, FormData
from homeassistant.const import CONF_TOKEN, CONF_URL, CONF_VERIFY_SSL
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.aiohttp_client import async_get_clientsession

RECORDING_RATE, SPEECH_RATE = 16_000, 24_000

_TIMEOUT = ClientTimeout(connect=10, sock_read=120)  # a voice may have to be downloaded


class ServerError(HomeAssistantError):
    """The server cannot be reached, or has refused. The message says why."""


class WrongToken(ServerError):
    """The server does not accept the token."""


class Client:
    def __init__(self, hass: HomeAssistant, server: Mapping[str, Any]) -> None:
        self._session = async_get_clientsession(hass, server[CONF_VERIFY_SSL])
        self._url = server[CONF_URL]
        self._headers = {"Authorization": f"Bearer {server[CONF_TOKEN]}"}

    async def languages(self) -> list[str]:
        return list((await self._json("GET", "languages"))["languages"])

    async def speech(self) -> dict[str, Any]:
        """The `voices`, and the `languages` that can be spoken."""
        return dict(await self._json("GET", "audio/voices"))

    async def names(self) -> dict[str, str]:
        """Each profile's name, by Voice ID."""
        return {each["voice_id"]: each["name"] for each in await self._json("GET", "profiles")}

    async def turn(self, pcm: bytes, language: str) -> dict[str, Any]:
        return dict(await self._json("POST", "turns", data=_upload(pcm, expect_language=language)))

    async def speak(self, text: str, language: str, voice: str | None) -> AsyncIterator[bytes]:
        body = {"input": text, "language": language, "voice": voice, "response_format": "pcm"}
        async with self._request("POST", "audio/speech", json=body) as response:
            async for pcm in response.content.iter_any():
                yield pcm

    async def start_enrolment(self, application: Mapping[str, Any]) -> dict[str, Any]:
        return dict(await self._json("POST", "enrollments", json=application))

    async def send_recording(self, enrolment: str, pcm: bytes) -> dict[str, Any]:
        return dict(await self._json("POST", f"enrollments/{enrolment}/sets", data=_upload(pcm)))

    async def cancel_enrolment(self, enrolment: str) -> None:
        await self._json("DELETE", f"enrollments/{enrolment}")

    async def _json(self, method: str, route: str, **body: Any) -> Any:
        async with self._request(method, route, **body) as response:
            return await response.json()

    @asynccontextmanager
    async def _request(self, method: str, route: str, **body: Any) -> AsyncIterator[ClientResponse]:
        url = f"{self._url}/v1/{route}"
        try:
            async with self._session.request(
                method, url, headers=self._headers, timeout=_TIMEOUT, allow_redirects=False, **body
            ) as response:
                if response.status >= 300:
                    raise await _refusal(response)
                yield response
        except (ClientError, TimeoutError, ValueError) as error:
            raise ServerError(f"no answer from voxken at {self._url}: {error}") from error


def wav(pcm: bytes, sample_rate: int) -> bytes:
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, sample_rate, 0, "NONE", ""))
        file.writeframes(pcm)
    return buffer.getvalue()


def _upload(pcm: bytes, **fields: str) -> FormData:
    form = FormData(fields)
    form.add_field("file", wav(pcm, RECORDING_RATE), filename="satellite.wav")
    return form


async def _refusal(response: ClientResponse) -> ServerError:
    try:
        message = (await response.json())["error"]["message"]
    except (ClientError, ValueError, LookupError, TypeError):
        message = f"{response.url} answered {response.status}, and not as voxken does"
    return (WrongToken if response.status == 401 else ServerError)(message)
