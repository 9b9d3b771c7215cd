"""Finding the server, connecting to it, and losing it."""

import asyncio
import socket

import pytest
from homeassistant.components.assist_pipeline import PipelineEventType
from homeassistant.components.zeroconf.discovery import info_from_service
from homeassistant.config_entries import ConfigEntryState
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.service import async_get_all_descriptions
from homeassistant.helpers.translation import async_get_translations
from homeassistant.loader import async_get_zeroconf
from pytest_homeassistant_custom_component.common import MockConfigEntry
from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

from custom_components.voxken.people import person_of


@pytest.fixture
def closed_port():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{own.getsockname()[1]}"


async def announcement(service, port):
    """Browses as Home Assistant does, but on loopback alone."""
    kind, names = f"_{service}._tcp.local.", asyncio.Queue()
    async with (
        AsyncZeroconf(interfaces=["127.0.0.1"]) as mdns,
        AsyncServiceBrowser(mdns.zeroconf, kind, [lambda name, **_: names.put_nowait(name)]),
        asyncio.timeout(30),
    ):
        while f"-{port}." not in (name := await names.get()):
            pass
        return info_from_service(await mdns.async_get_service_info(kind, name))


async def test_the_announced_server_needs_only_its_token(hass, home, server):
    assert (await async_get_zeroconf(hass))["_voxken._tcp.local."] == [{"domain": "voxken"}]
    flows, found = hass.config_entries.flow, await announcement("voxken", server.port)
    form = await flows.async_init("voxken", context={"source": "zeroconf"}, data=found)
    url = next(iter(form["data_schema"].schema)).description["suggested_value"]
    assert url == server.url
    form = await flows.async_configure(form["flow_id"], {"url": url, "token": "wrong"})
    assert form["errors"] == {"base": "invalid_auth"}
    done = await flows.async_configure(form["flow_id"], {"url": url, "token": server.link})
    await hass.async_block_till_done()
    assert done["result"].state is ConfigEntryState.LOADED
    again = await flows.async_init("voxken", context={"source": "zeroconf"}, data=found)
    assert again["type"] == "abort"
    assert (await announcement("wyoming", server.wyoming)).port == server.wyoming


async def test_a_wrong_address_is_explained(hass, home, server, closed_port):
    form = await hass.config_entries.flow.async_init("voxken", context={"source": "user"})
    for url, cause in ((closed_port, "no answer"), ("http://[", "no answer")):
        form = await hass.config_entries.flow.async_configure(form["flow_id"], {"url": url})
        assert form["errors"] == {"base": "cannot_connect"}
        assert cause in form["description_placeholders"]["detail"]


async def test_a_new_token_is_asked_for(hass, home, server):
    old = {"url": server.url, "token": "old", "verify_ssl": True}
    (entry := MockConfigEntry(domain="voxken", data=old)).add_to_hass(hass)
    await hass.config_entries.async_setup(entry.entry_id)
    await hass.async_block_till_done()
    (form,) = hass.config_entries.flow.async_progress()
    await hass.config_entries.flow.async_configure(form["flow_id"], {"url": server.link})
    await hass.async_block_till_done()
    assert entry.state is ConfigEntryState.LOADED


async def test_a_lost_server_fails_the_request_and_names_nobody(
    hass, home, server, entry, closed_port, caplog
):
    entry.runtime_data.client._url = closed_port
    await home.kitchen.hear(server.speech("john", "Turn off the kitchen lights."))
    assert home.kitchen.events[PipelineEventType.ERROR]["code"] == "stt-stream-failed"
    assert "no answer from voxken" in caplog.text
    hass.config_entries.async_update_entry(entry, data={**entry.data, "url": closed_port})
    await hass.config_entries.async_reload(entry.entry_id)
    assert entry.state is ConfigEntryState.SETUP_RETRY
    answer = await hass.services.async_call(
        "voxken", "get_speaker", blocking=True, return_response=True
    )
    assert set(answer.values()) == {None}
    form = await hass.config_entries.flow.async_init(
        "voxken", context={"source": "reconfigure", "entry_id": entry.entry_id}
    )
    await hass.config_entries.flow.async_configure(form["flow_id"], {"url": server.link})
    await hass.async_block_till_done()
    assert entry.state is ConfigEntryState.LOADED


async def test_a_link_follows_a_renamed_person(hass, entry, configure):
    await configure({}, {"John": "person.john_doe"})
    er.async_get(hass).async_update_entity("person.john_doe", new_entity_id="person.dad")
    (voice_id,) = entry.options["people"]
    assert person_of(hass, entry, voice_id) == "person.dad"


async def test_every_field_of_the_actions_is_described_in_both_languages(hass, entry):
    fields = (await async_get_all_descriptions(hass))["voxken"]["enroll"]["fields"]
    assert set(fields) == set(hass.services.async_services()["voxken"]["enroll"].schema.schema)
    for language, name in (("en", "Name"), ("ko", "이름")):
        texts = await async_get_translations(hass, language, "services", ["voxken"])
        labels = {f: texts[f"component.voxken.services.enroll.fields.{f}.name"] for f in fields}
        assert labels["name"] == name
