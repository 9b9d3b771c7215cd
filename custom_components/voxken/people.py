"""Links from voxken's profiles to `person` entities. They hold registry ids, which outlast a
rename."""

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import entity_registry as er

from .const import CONF_PEOPLE


def person_of(hass: HomeAssistant, entry: ConfigEntry, voice_id: str | None) -> str | None:
    link = entry.options.get(CONF_PEOPLE, {}).get(voice_id)
    return er.async_resolve_entity_id(er.async_get(hass), link) if link else None


def link_to(hass: HomeAssistant, person: str) -> str:
    if (registered := er.async_get(hass).async_get(person)) is None:
        raise ServiceValidationError(f"there is no {person}")
    return registered.id
