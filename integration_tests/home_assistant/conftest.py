"""The real Home Assistant, and a real `voxken serve` in another process and environment."""

import json
import os
import subprocess
from base64 import b64decode
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from devices import LanguageModel, Light, Satellite
from homeassistant.components import assist_pipeline
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.config_entries import ConfigFlow
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component import common

import custom_components  # noqa: F401  # ours, before the test plug-in's folder of that name

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    command = [os.environ["VOXKEN_TEST_PYTHON"], Path(__file__).with_name("household.py")]
    paths = os.pathsep.join(str(ROOT / folder) for folder in ("src", "tests"))
    with subprocess.Popen(
        [*command, tmp_path_factory.mktemp("home")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": paths},
        text=True,
    ) as process:

        @cache
        def speech(name, text):
            print(json.dumps([name, text]), file=process.stdin, flush=True)
            return b64decode(process.stdout.readline())

        yield SimpleNamespace(**json.loads(process.stdout.readline()), speech=speech)
    assert process.returncode == 0


@pytest.fixture
async def home(hass, enable_custom_integrations, socket_enabled, server, tmp_path):
    """Two satellites, a light, a language model and a person. voxken is not set up yet."""
    hass.config.config_dir = str(tmp_path)
    hass.config.internal_url = "http://127.0.0.1:8123"
    people = {"person": [{"id": "john", "name": "John Doe"}, {"id": "linda", "name": "Linda"}]}
    for domain in ("homeassistant", "assist_satellite", "light", "person"):
        assert await async_setup_component(hass, domain, people)
    home = SimpleNamespace(
        kitchen=Satellite("kitchen"), study=Satellite("study"), model=LanguageModel()
    )
    platforms = {
        "assist_satellite": [home.kitchen, home.study],
        "conversation": [home.model],
        "light": [Light()],
    }

    async def set_up(hass, entry):
        await hass.config_entries.async_forward_entry_setups(entry, platforms)
        return True

    common.mock_integration(hass, common.MockModule("test", async_setup_entry=set_up))
    common.mock_platform(hass, "test.config_flow")
    for domain, entities in platforms.items():
        common.setup_test_component_platform(hass, domain, entities, from_config_entry=True)
    (entry := common.MockConfigEntry(domain="test")).add_to_hass(hass)
    with common.mock_config_flow("test", ConfigFlow):
        assert await hass.config_entries.async_setup(entry.entry_id)
        async_expose_entity(hass, "conversation", "light.kitchen_lights", True)

        async def assistant(**changes):
            pipeline = assist_pipeline.async_get_pipeline(hass)
            await assist_pipeline.async_update_pipeline(hass, pipeline, **changes)

        home.assistant = assistant
        await assistant(stt_language="en", tts_language="en")
        yield home


@pytest.fixture
async def entry(hass, home, server):
    """voxken, added with the link that its server printed, and chosen in the assistant."""
    flows = hass.config_entries.flow
    form = await flows.async_init("voxken", context={"source": "user"})
    done = await flows.async_configure(form["flow_id"], {"url": server.link})
    await hass.async_block_till_done()
    await home.assistant(
        stt_engine="stt.voxken_speech_to_text", tts_engine="tts.voxken_text_to_speech"
    )
    return done["result"]


@pytest.fixture
def configure(hass, entry):
    async def configure(agent, people):
        options = hass.config_entries.options
        form = await options.async_init(entry.entry_id)
        for answers in (agent, people):
            form = await options.async_configure(form["flow_id"], answers)
        await hass.async_block_till_done()

    return configure
