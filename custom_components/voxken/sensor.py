"""The last speaker, for dashboards and history. With two satellites, use the event."""

from typing import Any

from homeassistant.components.sensor import SensorEntity
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import EVENT_SPEAKER
from .entry import VoxkenEntity, VoxkenEntry


async def async_setup_entry(
    hass: HomeAssistant, entry: VoxkenEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    async_add_entities([LastSpeaker(entry, "last_speaker")])


class LastSpeaker(VoxkenEntity, SensorEntity):
    _attr_icon = "mdi:account-voice"

    async def async_added_to_hass(self) -> None:
        self.async_on_remove(self.hass.bus.async_listen(EVENT_SPEAKER, self._show))

    @callback
    def _show(self, event: Event[Any]) -> None:
        self._attr_extra_state_attributes = dict(event.data)
        self._attr_native_value = self._attr_extra_state_attributes.pop("name", None)
        self.async_set_context(event.context)
        self.async_write_ha_state()
