"""The actions `voxken.get_speaker` and `voxken.enroll`."""

from typing import Any

import probatio
from homeassistant.components.assist_satellite import AssistSatelliteEntityFeature
from homeassistant.const import ATTR_SUPPORTED_FEATURES, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, ServiceCall, SupportsResponse, callback
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.service import async_register_admin_service

from .const import CONF_PEOPLE, DOMAIN
from .entry import VoxkenEntry
from .people import link_to
from .speakers import Request

_ENROLL = probatio.Schema(
    {
        probatio.Required("satellite"): cv.entity_domain("assist_satellite"),
        probatio.Required("name"): cv.string,
        probatio.Optional("person"): cv.entity_domain("person"),
        probatio.Optional("language"): probatio.In(("en", "ko")),
        probatio.Optional("add"): cv.boolean,
        probatio.Optional("replace"): cv.boolean,
        probatio.Optional("different_person"): cv.boolean,
    }
)


@callback
def register_actions(hass: HomeAssistant) -> None:
    hass.services.async_register(
        DOMAIN, "get_speaker", _get_speaker, probatio.Schema({}), SupportsResponse.ONLY
    )
    async_register_admin_service(
        hass, DOMAIN, "enroll", _enroll, _ENROLL, SupportsResponse.OPTIONAL
    )


@callback
def _get_speaker(call: ServiceCall) -> dict[str, Any]:
    """With the server down it answers "nobody", so that an automation still runs."""
    entry = _loaded_entry(call.hass)
    return (entry.runtime_data.requests.cause_of(call.context) if entry else Request()).as_dict()


async def _enroll(call: ServiceCall) -> dict[str, Any]:
    hass = call.hass
    if (entry := _loaded_entry(hass)) is None:
        raise ServiceValidationError("voxken is not connected to its server")
    application = {"language": "ko" if hass.config.language == "ko" else "en", **call.data}
    _check_satellite(hass, satellite := application.pop("satellite"))
    link = link_to(hass, application.pop("person")) if "person" in application else None
    voice_id = await entry.runtime_data.enrolments.run(satellite, application, call.context)
    if link:
        people = {**entry.options.get(CONF_PEOPLE, {}), voice_id: link}
        hass.config_entries.async_update_entry(
            entry, options={**entry.options, CONF_PEOPLE: people}
        )
    return {"voice_id": voice_id}


def _loaded_entry(hass: HomeAssistant) -> VoxkenEntry | None:
    return next(iter(hass.config_entries.async_loaded_entries(DOMAIN)), None)


def _check_satellite(hass: HomeAssistant, satellite: str) -> None:
    state = hass.states.get(satellite)
    if state is None or state.state == STATE_UNAVAILABLE:
        raise ServiceValidationError(f"{satellite} is not available")
    features = state.attributes.get(ATTR_SUPPORTED_FEATURES, 0)
    if not features & AssistSatelliteEntityFeature.START_CONVERSATION:
        raise ServiceValidationError(
            f"{satellite} cannot ask a question; enrol on voxken's own page instead"
        )
