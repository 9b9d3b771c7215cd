"""What the platforms and actions of one configured server share."""

from dataclasses import dataclass
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import CONF_URL
from homeassistant.helpers.device_registry import DeviceEntryType, DeviceInfo
from homeassistant.helpers.entity import Entity

from .client import Client
from .const import DOMAIN
from .enrolment import Enrolments
from .speakers import Requests


@dataclass(frozen=True, slots=True)
class Server:
    client: Client
    languages: list[str]
    speech: dict[str, Any]
    requests: Requests
    enrolments: Enrolments


VoxkenEntry = ConfigEntry[Server]


class VoxkenEntity(Entity):
    _attr_has_entity_name = True
    _attr_should_poll = False

    def __init__(self, entry: VoxkenEntry, key: str) -> None:
        self._entry, self._server = entry, entry.runtime_data
        self._attr_unique_id = f"{entry.entry_id}-{key}"
        self._attr_translation_key = key
        self._attr_device_info = DeviceInfo(
            identifiers={(DOMAIN, entry.entry_id)},
            name="voxken",
            entry_type=DeviceEntryType.SERVICE,
            configuration_url=entry.data[CONF_URL],
        )
