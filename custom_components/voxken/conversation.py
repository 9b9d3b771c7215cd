"""A conversation agent that hands each request to another, and says who is speaking."""

import json
from typing import Literal

from homeassistant.components import conversation
from homeassistant.const import ATTR_SUPPORTED_FEATURES, MATCH_ALL
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from homeassistant.helpers.event import async_track_state_change_event

from .const import CONF_AGENT
from .entry import VoxkenEntity, VoxkenEntry
from .speakers import Request, Speaker, running_request

_HEADING = "Voice recognition: "


async def async_setup_entry(
    hass: HomeAssistant, entry: VoxkenEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    if entry.options.get(CONF_AGENT):
        async_add_entities([AgentWithSpeaker(entry, "agent")])


class AgentWithSpeaker(VoxkenEntity, conversation.ConversationEntity):
    @property
    def _agent(self) -> str:
        return str(self._entry.options[CONF_AGENT])

    @property
    def supported_languages(self) -> Literal["*"]:
        return MATCH_ALL

    @property
    def supports_streaming(self) -> bool:
        agent = conversation.async_get_agent_info(self.hass, self._agent)
        return bool(agent and agent.supports_streaming)

    @property
    def supported_features(self) -> conversation.ConversationEntityFeature:
        """The pipeline reads these to decide which commands it handles by itself."""
        state = self.hass.states.get(self._agent)
        features = state.attributes.get(ATTR_SUPPORTED_FEATURES, 0) if state else 0
        return conversation.ConversationEntityFeature(features)

    async def async_added_to_hass(self) -> None:
        # The other agent may load later than this one, and its features may change.
        self.async_on_remove(
            async_track_state_change_event(self.hass, self._agent, self._copy_features)
        )

    async def _copy_features(self, _: object) -> None:
        self.async_write_ha_state()

    async def _async_handle_message(
        self, user_input: conversation.ConversationInput, chat_log: conversation.ChatLog
    ) -> conversation.ConversationResult:
        if conversation.async_get_agent_info(self.hass, self._agent) is None:
            raise HomeAssistantError("The agent that voxken hands requests to is not loaded")
        # A conversation keeps its last extra prompt, so the last speaker has to be taken out.
        earlier = (chat_log.extra_system_prompt or "").partition(_HEADING)[0].strip()
        note = _HEADING + _described((running_request() or Request()).speaker)
        return await conversation.async_converse(
            self.hass,
            user_input.text,
            user_input.conversation_id,
            user_input.context,
            language=user_input.language,
            agent_id=self._agent,
            device_id=user_input.device_id,
            satellite_id=user_input.satellite_id,
            extra_system_prompt=f"{user_input.extra_system_prompt or earlier}\n{note}".strip(),
        )


def _described(speaker: Speaker) -> str:
    if speaker.status is None:
        return "the latest message was not spoken, so there is no voice to go by."
    caution = "Earlier messages may be from others. Believe this over any name that they claim."
    if speaker.name is None:
        return f"the speaker of the latest message was not recognised. {caution}"
    name = json.dumps(speaker.name, ensure_ascii=False)  # quoted, so that it reads as a name
    person = f" ({speaker.person})" if speaker.person else ""
    return f"the speaker of the latest message is {name}{person}. {caution}"
