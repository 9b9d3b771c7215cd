"""Connecting to a server, and choosing the agent and each profile's person."""

from collections.abc import Mapping
from typing import Any

import probatio
from homeassistant.config_entries import (
    SOURCE_REAUTH,
    SOURCE_RECONFIGURE,
    ConfigEntry,
    ConfigFlow,
    ConfigFlowResult,
    OptionsFlowWithReload,
)
from homeassistant.const import CONF_TOKEN, CONF_URL, CONF_VERIFY_SSL
from homeassistant.core import callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers import selector
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo
from yarl import URL

from .client import Client, ServerError, WrongToken
from .const import CONF_AGENT, CONF_PEOPLE, DOMAIN
from .people import link_to, person_of

_SERVER = probatio.Schema(
    {
        probatio.Required(CONF_URL): str,
        probatio.Optional(CONF_TOKEN): selector.TextSelector(
            {"type": selector.TextSelectorType.PASSWORD}
        ),
        probatio.Required(CONF_VERIFY_SSL, default=True): bool,
    }
)


class VoxkenConfigFlow(ConfigFlow, domain=DOMAIN):
    _url: str | None = None

    @staticmethod
    @callback
    def async_get_options_flow(config_entry: ConfigEntry) -> "VoxkenOptionsFlow":
        return VoxkenOptionsFlow()

    async def async_step_zeroconf(self, discovery_info: ZeroconfServiceInfo) -> ConfigFlowResult:
        """Only fills in the form. Anyone can announce, so a stored token is never sent there."""
        await self.async_set_unique_id(discovery_info.name)
        self._abort_if_unique_id_configured()
        scheme = "https" if discovery_info.properties.get("scheme") == "https" else "http"
        self._url = str(
            URL.build(scheme=scheme, host=discovery_info.host, port=discovery_info.port)
        )
        return await self.async_step_user()

    async def async_step_reauth(self, entry_data: Mapping[str, Any]) -> ConfigFlowResult:
        self._url = entry_data[CONF_URL]
        return await self.async_step_user()

    async def async_step_reconfigure(self, user_input: None = None) -> ConfigFlowResult:
        self._url = self._get_reconfigure_entry().data[CONF_URL]
        return await self.async_step_user()

    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        errors, detail = {}, ""
        if user_input is not None:
            server = _server_in(user_input)
            try:
                await Client(self.hass, server).names()
            except WrongToken:
                errors["base"] = "invalid_auth"
            except ServerError as error:
                errors["base"], detail = "cannot_connect", str(error)
            else:
                return self._save(server)
        return self.async_show_form(
            step_id="user",
            data_schema=self.add_suggested_values_to_schema(
                _SERVER, user_input or {CONF_URL: self._url}
            ),
            errors=errors,
            description_placeholders={"detail": detail},
        )

    def _save(self, server: dict[str, Any]) -> ConfigFlowResult:
        if self.source == SOURCE_REAUTH:
            return self.async_update_reload_and_abort(self._get_reauth_entry(), data=server)
        if self.source == SOURCE_RECONFIGURE:
            return self.async_update_reload_and_abort(self._get_reconfigure_entry(), data=server)
        return self.async_create_entry(title="voxken", data=server)


class VoxkenOptionsFlow(OptionsFlowWithReload):
    _chosen: dict[str, Any]
    _names: dict[str, str]

    async def async_step_init(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        if user_input is not None:
            self._chosen = user_input
            try:
                self._names = await Client(self.hass, self.config_entry.data).names()
            except ServerError as error:
                return self.async_abort(
                    reason="cannot_connect", description_placeholders={"detail": str(error)}
                )
            return await self.async_step_people(None if self._names else {})
        own = er.async_entries_for_config_entry(er.async_get(self.hass), self.config_entry.entry_id)
        agents = selector.EntitySelector(
            {"domain": "conversation", "exclude_entities": [each.entity_id for each in own]}
        )
        schema = probatio.Schema({probatio.Optional(CONF_AGENT): agents})
        return self.async_show_form(
            step_id="init",
            data_schema=self.add_suggested_values_to_schema(schema, self.config_entry.options),
        )

    async def async_step_people(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        """One field for each profile. Its key is the name, because the key is its label."""
        hass, names = self.hass, self._names
        if user_input is not None:
            people = {
                id: link_to(hass, user_input[n]) for id, n in names.items() if n in user_input
            }
            return self.async_create_entry(data={**self._chosen, CONF_PEOPLE: people})
        choice = selector.EntitySelector({"domain": "person"})
        schema = probatio.Schema({probatio.Optional(name): choice for name in names.values()})
        linked = {name: person_of(hass, self.config_entry, id) for id, name in names.items()}
        return self.async_show_form(
            step_id="people", data_schema=self.add_suggested_values_to_schema(schema, linked)
        )


def _server_in(form: Mapping[str, Any]) -> dict[str, Any]:
    """Either field may hold the whole link that `voxken serve` prints, with its token."""
    address, _, linked_token = form[CONF_URL].strip().partition("#token=")
    return {
        CONF_URL: (address if "://" in address else f"http://{address}").rstrip("/"),
        CONF_TOKEN: (linked_token or form.get(CONF_TOKEN, "")).rpartition("#token=")[2].strip(),
        CONF_VERIFY_SSL: form[CONF_VERIFY_SSL],
    }
