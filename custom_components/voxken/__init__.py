"""voxken for Home Assistant: speech to text that knows who is speaking, and speech out."""

from homeassistant.const import Platform
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ConfigEntryAuthFailed, ConfigEntryNotReady
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType

from .actions import register_actions
from .client import Client, ServerError, WrongToken
from .const import DOMAIN
from .enrolment import Enrolments
from .entry import Server, VoxkenEntry
from .speakers import Requests

CONFIG_SCHEMA = cv.config_entry_only_config_schema(DOMAIN)

_PLATFORMS = (Platform.CONVERSATION, Platform.SENSOR, Platform.STT, Platform.TTS)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    register_actions(hass)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: VoxkenEntry) -> bool:
    client = Client(hass, entry.data)
    try:
        await client.names()  # the one route that always checks the token
        languages, speech = await client.languages(), await client.speech()
    except WrongToken as error:
        raise ConfigEntryAuthFailed(error) from error
    except ServerError as error:
        raise ConfigEntryNotReady(error) from error
    requests = Requests(hass)
    entry.runtime_data = Server(client, languages, speech, requests, Enrolments(hass, client))
    entry.async_on_unload(requests.watch_actions())
    await hass.config_entries.async_forward_entry_setups(entry, _PLATFORMS)
    return True


async def async_unload_entry(hass: HomeAssistant, entry: VoxkenEntry) -> bool:
    return await hass.config_entries.async_unload_platforms(entry, _PLATFORMS)
