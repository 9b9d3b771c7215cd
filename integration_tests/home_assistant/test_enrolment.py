"""Enrolment through a satellite's own microphone."""

import asyncio

import pytest
from devices import SECOND
from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError, Unauthorized
from homeassistant.helpers.aiohttp_client import async_get_clientsession
from pytest_homeassistant_custom_component.common import async_capture_events

from custom_components.voxken import enrolment


def enroll(hass, user, **fields):
    fields = {"satellite": "assist_satellite.kitchen", **fields}
    return hass.services.async_call(
        "voxken", "enroll", fields, True, Context(user_id=user.id), return_response=True
    )


def repeating(server, name):
    """With a pause after the first sentence that would end an ordinary request."""

    async def answer(question):
        first, _, rest = question.partition("Repeat after me. ")[2].partition(". ")
        return bytes(SECOND).join(server.speech(name, part) for part in (first, rest) if part)

    return answer


async def names(entry):
    return sorted((await entry.runtime_data.client.names()).values())


async def test_a_new_voice_is_enrolled_while_another_room_goes_on(
    hass, home, server, entry, hass_admin_user
):
    key = {"Authorization": f"Bearer {entry.data['token']}"}
    await async_get_clientsession(hass).delete(f"{server.url}/v1/profiles/Linda", headers=key)
    events = async_capture_events(hass, "voxken_speaker")
    lights = "Turn off the kitchen lights."

    async def answer(question):
        if len(home.kitchen.announced) == 1:  # too quiet, and John speaks in the study
            await home.study.hear(server.speech("john", lights))
            return b""
        return await repeating(server, "linda")(question)

    home.kitchen.answer = answer
    result = await enroll(hass, hass_admin_user, name="Linda", person="person.linda")
    await hass.async_block_till_done()
    assert "come closer" in home.kitchen.announced[1].lower()
    assert home.kitchen.announced[-1].endswith("has been saved.")
    assert hass.states.get("light.kitchen_lights").state == "off"
    await home.kitchen.hear(server.speech("linda", lights))
    assert [event.data["name"] for event in events] == ["John", "Linda"]
    assert (events[1].data["voice_id"], events[1].data["person"]) == (
        result["voice_id"],
        "person.linda",
    )


async def test_only_the_owner_can_add_recordings(hass, home, server, entry, hass_admin_user):
    home.kitchen.answer = repeating(server, "linda")
    with pytest.raises(HomeAssistantError, match="INCONSISTENT_SPEAKER"):
        await enroll(hass, hass_admin_user, name="John", add=True)
    home.kitchen.answer = repeating(server, "john")
    result = await enroll(hass, hass_admin_user, name="John", add=True)
    assert (await entry.runtime_data.client.names())[result["voice_id"]] == "John"


async def test_it_needs_an_administrator(hass, home, entry, hass_read_only_user):
    with pytest.raises(Unauthorized):
        await enroll(hass, hass_read_only_user, name="Guest")
    assert home.kitchen.announced == []


async def test_it_ends_at_its_time_limit_and_frees_the_satellite(
    hass, home, server, entry, hass_admin_user, monkeypatch
):
    monkeypatch.setattr(enrolment, "TIME_LIMIT_SECONDS", 1)
    first, second = await asyncio.gather(
        *(enroll(hass, hass_admin_user, name="Guest") for _ in range(2)), return_exceptions=True
    )
    assert ("too long" in str(first), "already enrolling" in str(second)) == (True, True)
    assert await names(entry) == ["John", "Linda"]
    await home.kitchen.hear(server.speech("john", "Turn off the kitchen lights."))
    assert hass.states.get("light.kitchen_lights").state == "off"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "John"}, "already"),
        ({"name": "Guest", "person": "person.nobody"}, "no person.nobody"),
        ({"name": "Guest", "satellite": "assist_satellite.attic"}, "not available"),
    ],
)
async def test_a_mistake_is_named_before_anyone_is_asked_to_speak(
    hass, home, entry, hass_admin_user, fields, cause
):
    with pytest.raises(HomeAssistantError, match=cause):
        await enroll(hass, hass_admin_user, **fields)
    assert home.kitchen.announced == []
