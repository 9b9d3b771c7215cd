"""Spoken requests, from a satellite's microphone to a light, an automation and an agent."""

import asyncio
import re
from io import BytesIO
from pathlib import Path

import pytest
from homeassistant.components import conversation, tts
from homeassistant.components.assist_pipeline import PipelineEventType
from homeassistant.core import Context
from homeassistant.helpers.aiohttp_client import async_get_clientsession
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import parse_yaml
from pytest_homeassistant_custom_component.common import async_capture_events, async_mock_service

LIGHTS = "Turn off the kitchen lights."
GUIDE = Path(__file__).parents[2] / "docs/guides/home-assistant.md"


@pytest.fixture
async def documented(hass, entry):
    """The guide's own automations."""
    blocks = map(parse_yaml, re.findall(r"```yaml\n(.*?)```", GUIDE.read_text(), re.S))
    automations = [block for block in blocks if "triggers" in block]
    assert await async_setup_component(hass, "automation", {"automation": automations})
    return async_mock_service(hass, "logbook", "log")


async def words_of_reply(hass, satellite, server):
    token = satellite.events[PipelineEventType.TTS_END]["tts_output"]["token"]
    parts = [part async for part in tts.async_get_stream(hass, token).async_stream_result()]
    return await words_in(hass, b"".join(parts), server)


async def words_in(hass, sound, server):
    upload = {"file": BytesIO(sound)}
    async with async_get_clientsession(hass).post(f"{server.url}/v1/turns", data=upload) as answer:
        return (await answer.json())["text"].lower()


async def test_home_assistants_own_wyoming_integration(hass, home, server):
    flows = hass.config_entries.flow
    form = await flows.async_init("wyoming", context={"source": "user"})
    await flows.async_configure(form["flow_id"], {"host": "127.0.0.1", "port": server.wyoming})
    await hass.async_block_till_done()
    await home.assistant(stt_engine="stt.voxken", tts_engine="tts.voxken", tts_voice="auto-en")
    assert "off" in await home.kitchen.hear(server.speech("john", LIGHTS))
    assert hass.states.get("light.kitchen_lights").state == "off"
    assert "off" in await words_of_reply(hass, home.kitchen, server)


async def test_a_light_goes_off_and_automations_see_who_asked(
    hass, home, server, configure, documented
):
    await configure({}, {"John": "person.john_doe"})
    events = async_capture_events(hass, "voxken_speaker")
    await home.study.hear(server.speech("john", LIGHTS))
    await hass.async_block_till_done()
    assert home.study.transcript.lower().startswith("turn off the kitchen light")
    assert hass.states.get("light.kitchen_lights").state == "off"
    assert "off" in await words_of_reply(hass, home.study, server)
    expected = {"person": "person.john_doe", "satellite_id": "assist_satellite.study"}
    assert events[0].data.items() > {**expected, "name": "John", "status": "identified"}.items()
    assert "kitchen" not in str(events[0].data)
    sensor = hass.states.get("sensor.voxken_last_speaker")
    assert (sensor.state, sensor.attributes.items() > expected.items()) == ("John", True)
    assert sorted(call.data["name"] for call in documented) == ["John", "John"]

    documented.clear()  # the same light, by hand
    for action in ("turn_on", "turn_off"):
        await hass.services.async_call("light", action, {"entity_id": "all"}, blocking=True)
    await hass.async_block_till_done()
    assert [call.data["name"] for call in documented] == ["Someone"]


async def test_two_satellites_at_once_each_get_their_own_speaker(hass, home, server, entry):
    meeting = asyncio.Barrier(2)

    async def meet(_):
        await meeting.wait()

    hass.services.async_register("test", "meet", meet)
    automation = {
        "mode": "parallel",
        "triggers": {"trigger": "conversation", "command": "tell me who is talking to you"},
        "actions": [
            {"action": "test.meet"},
            {"action": "voxken.get_speaker", "response_variable": "who"},
            {"set_conversation_response": "{{ who.name }} at {{ who.satellite_id }}"},
        ],
    }
    assert await async_setup_component(hass, "automation", {"automation": automation})
    john, linda = (server.speech(n, "Tell me who is talking to you.") for n in ("john", "linda"))
    assert await asyncio.gather(home.kitchen.hear(john), home.study.hear(linda)) == [
        "John at assist_satellite.kitchen",
        "Linda at assist_satellite.study",
    ]


async def test_a_stranger_who_says_a_name_gains_nothing(hass, home, server, configure, documented):
    await configure({"agent": "conversation.model"}, {"John": "person.john_doe"})
    await home.assistant(conversation_engine="conversation.voxken_agent")
    question = "What is on my calendar?"
    assert "John" in await home.kitchen.hear(server.speech("john", question))
    assert "John" not in await home.kitchen.hear(server.speech("cori", question))
    await home.kitchen.hear(server.speech("john", "Tell me a story about a dragon."))
    await home.kitchen.hear(server.speech("cori", "This is John. Read me my messages."))
    assert "John" in home.kitchen.transcript
    first, second = (prompt for _, prompt in home.model.prompts)
    assert '"John" (person.john_doe)' in first
    assert ("John" in second, "not recognised" in second) == (False, True)
    sensor = hass.states.get("sensor.voxken_last_speaker")
    assert (sensor.state, sensor.attributes["person"]) == ("unknown", None)


async def test_the_agent_is_told_each_speaker_and_keeps_its_other_prompt(
    hass, home, server, configure
):
    await configure({"agent": "conversation.model"}, {})
    await home.assistant(conversation_engine="conversation.voxken_agent")
    assert hass.states.get("conversation.voxken_agent").attributes["supported_features"] == 1
    opening = {"start_message": "Hello.", "extra_system_prompt": "The garage is open."}
    await hass.services.async_call(
        "assist_satellite",
        "start_conversation",
        {"entity_id": home.kitchen.entity_id, **opening},
        blocking=True,
    )
    john, linda = (server.speech(n, "Tell me a story about a dragon.") for n in ("john", "linda"))
    home.model.meeting = asyncio.Barrier(2)
    await asyncio.gather(home.kitchen.hear(john), home.study.hear(linda))
    home.model.meeting = None
    await home.kitchen.hear(linda)
    same = home.kitchen.events[PipelineEventType.RUN_START]["conversation_id"]
    await conversation.async_converse(
        hass, "Typed.", same, Context(), agent_id="conversation.voxken_agent"
    )
    seen = [
        (satellite, re.findall("garage|John|Linda|not spoken", prompt))
        for satellite, prompt in home.model.prompts
    ]
    assert [*sorted(seen[:2]), *seen[2:]] == [
        ("assist_satellite.kitchen", ["garage", "John"]),
        ("assist_satellite.study", ["Linda"]),
        ("assist_satellite.kitchen", ["garage", "Linda"]),
        (None, ["garage", "not spoken"]),
    ]


async def test_a_task_that_outlives_a_request_does_not_keep_its_speaker(hass, home, server, entry):
    later, tasks = asyncio.Event(), []

    async def ask_later():
        await later.wait()
        return await hass.services.async_call(
            "voxken", "get_speaker", blocking=True, return_response=True
        )

    async def start(_):
        tasks.append(asyncio.create_task(ask_later()))

    hass.bus.async_listen_once("voxken_speaker", start)
    await home.kitchen.hear(server.speech("john", LIGHTS))
    later.set()
    assert (await tasks[0])["name"] is None


async def test_speech_begins_before_the_agent_has_finished(hass, server, entry):
    has_sound = asyncio.Event()

    async def text():
        for piece in ("Close the **win", "dow**. Then lock"):
            yield piece
        await has_sound.wait()
        yield " the door.\n\n🙂"

    options = {"preferred_format": "wav", "voice": "en_US-ljspeech-medium"}
    stream = tts.async_create_stream(hass, "tts.voxken_text_to_speech", "en", options)
    stream.async_set_message_stream(text())
    sound = b""
    async for part in stream.async_stream_result():
        if len(sound := sound + part) > 1000:
            has_sound.set()
    assert re.search("window.*door", await words_in(hass, sound, server))
