"""The only stand-ins: a light, a satellite's speaker and microphone, and a language model."""

import asyncio
from itertools import count

from homeassistant.components import assist_satellite, conversation, light
from homeassistant.components.assist_pipeline import PipelineEventType

SECOND = 32_000  # bytes


async def microphone(pcm):
    """The speech, and then a quiet room for as long as anyone listens."""
    pcm = bytes(SECOND // 2) + pcm
    for start in count(0, 1024):
        assert start < 30 * SECOND, "nothing ended the recording"
        yield pcm[start : start + 1024].ljust(1024, b"\0")
        await asyncio.sleep(0)


class Light(light.LightEntity):
    _attr_name, _attr_unique_id = "Kitchen lights", "kitchen"
    _attr_color_mode = light.ColorMode.ONOFF
    _attr_supported_color_modes = frozenset({light.ColorMode.ONOFF})
    _attr_is_on = True

    async def async_turn_on(self, **_):
        self._attr_is_on = True

    async def async_turn_off(self, **_):
        self._attr_is_on = False


class Satellite(assist_satellite.AssistSatelliteEntity):
    _attr_supported_features = (
        assist_satellite.AssistSatelliteEntityFeature.ANNOUNCE
        | assist_satellite.AssistSatelliteEntityFeature.START_CONVERSATION
    )

    def __init__(self, room):
        self._attr_name = self._attr_unique_id = room
        self._attr_tts_options = {"preferred_format": "wav"}
        self.announced, self.events = [], {}
        self.answer = None  # from a question to the speech that answers it

    async def hear(self, pcm):
        """Returns the reply."""
        self.events = {}
        await self.async_accept_pipeline_from_satellite(microphone(pcm))
        self.tts_response_finished()
        return self.events.get(PipelineEventType.TTS_START, {}).get("tts_input")

    @property
    def transcript(self):
        return self.events[PipelineEventType.STT_END]["stt_output"]["text"]

    def on_pipeline_event(self, event):
        self.events[event.type] = event.data

    async def async_announce(self, announcement):
        self.announced.append(announcement.message)

    async def async_start_conversation(self, start_announcement):
        self.announced.append(start_announcement.message)
        if self.answer:
            pcm = await self.answer(start_announcement.message)
            self.hass.async_create_task(self.hear(pcm))

    def async_get_configuration(self):
        return assist_satellite.AssistSatelliteConfiguration([], [], 0)

    async def async_set_configuration(self, config):
        pass


class LanguageModel(conversation.ConversationEntity):
    """Keeps the system prompt that Home Assistant builds for each request."""

    _attr_name = _attr_unique_id = "model"
    _attr_supported_features = conversation.ConversationEntityFeature.CONTROL
    supported_languages = "*"

    def __init__(self):
        self.prompts = []
        self.meeting = None  # a barrier, to make requests overlap

    async def _async_handle_message(self, user_input, chat_log):
        if self.meeting:
            await self.meeting.wait()
        await chat_log.async_provide_llm_data(
            user_input.as_llm_context("test"), None, "Be brief.", user_input.extra_system_prompt
        )
        self.prompts.append((user_input.satellite_id, chat_log.content[0].content))
        chat_log.async_add_assistant_content_without_tools(
            conversation.AssistantContent(self.entity_id, "Very well.")
        )
        return conversation.async_get_result_from_chat_log(user_input, chat_log)
