"""Speech out. Each sentence is spoken as soon as the agent has written it."""

from collections.abc import AsyncGenerator

from homeassistant.components import tts
from homeassistant.components.tts.entity import TTSAudioRequest
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from sentence_stream import async_stream_to_sentences

from .client import SPEECH_RATE, wav
from .entry import VoxkenEntity, VoxkenEntry


async def async_setup_entry(
    hass: HomeAssistant, entry: VoxkenEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    if entry.runtime_data.speech["languages"]:  # a server without the `speech` extra only listens
        async_add_entities([TextToSpeech(entry, hass.config.language.partition("-")[0])])


class TextToSpeech(VoxkenEntity, tts.TextToSpeechEntity):
    def __init__(self, entry: VoxkenEntry, home_language: str) -> None:
        super().__init__(entry, "text_to_speech")
        languages = self._server.speech["languages"]
        self._attr_supported_languages = languages
        self._attr_default_language = next(
            code for code in (home_language, "en", *languages) if code in languages
        )
        self._attr_supported_options = [tts.ATTR_VOICE]

    @callback
    def async_get_supported_voices(self, language: str) -> list[tts.Voice]:
        return [
            tts.Voice(voice["name"], f"{voice['name']} ({voice['engine']})")
            for voice in self._server.speech["voices"]
            if language in voice["languages"]
        ]

    async def async_stream_tts_audio(self, request: TTSAudioRequest) -> tts.TTSAudioResponse:
        client, voice = self._server.client, request.options.get(tts.ATTR_VOICE)

        async def audio() -> AsyncGenerator[bytes]:
            yield wav(b"", SPEECH_RATE)  # a length of 0 stands for "unknown"
            async for sentence in async_stream_to_sentences(request.message_gen):
                async for pcm in client.speak(sentence, request.language, voice):
                    yield pcm

        return tts.TTSAudioResponse("wav", audio())
