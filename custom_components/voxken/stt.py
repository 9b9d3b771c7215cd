"""Speech to text. The transcript holds the words alone; the speaker travels beside it."""

import logging
from collections.abc import AsyncIterable
from dataclasses import replace
from typing import Any

from homeassistant.components import stt
from homeassistant.components.stt.models import SpeechAudioProcessing
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .client import RECORDING_RATE, ServerError, WrongToken
from .entry import VoxkenEntity, VoxkenEntry
from .people import person_of
from .speakers import Request, Speaker, running_satellite

log = logging.getLogger(__name__)

_LONGEST_TURN_SECONDS = 300
_FAILED = stt.SpeechResult(None, stt.SpeechResultState.ERROR)


async def async_setup_entry(
    hass: HomeAssistant, entry: VoxkenEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    async_add_entities([SpeechToText(entry, "speech_to_text")])


class SpeechToText(VoxkenEntity, stt.SpeechToTextEntity):
    @property
    def supported_languages(self) -> list[str]:
        return self._server.languages

    @property
    def supported_formats(self) -> list[stt.AudioFormats]:
        return [stt.AudioFormats.WAV]

    @property
    def supported_codecs(self) -> list[stt.AudioCodecs]:
        return [stt.AudioCodecs.PCM]

    @property
    def supported_bit_rates(self) -> list[stt.AudioBitRates]:
        return [stt.AudioBitRates.BITRATE_16]

    @property
    def supported_sample_rates(self) -> list[stt.AudioSampleRates]:
        return [stt.AudioSampleRates.SAMPLERATE_16000]

    @property
    def supported_channels(self) -> list[stt.AudioChannels]:
        return [stt.AudioChannels.CHANNEL_MONO]

    @property
    def audio_processing(self) -> SpeechAudioProcessing:
        # Home Assistant's VAD would end an enrolment's recording at the first pause.
        is_enrolling = self._server.enrolments.wanted_from(running_satellite(self.hass))
        return replace(super().audio_processing, requires_external_vad=not is_enrolling)

    async def async_process_audio_stream(
        self, metadata: stt.SpeechMetadata, stream: AsyncIterable[bytes]
    ) -> stt.SpeechResult:
        satellite = running_satellite(self.hass)
        if recording := self._server.enrolments.wanted_from(satellite):
            recording.pcm = await _collected(stream, recording.seconds)
            return stt.SpeechResult("…", stt.SpeechResultState.SUCCESS)  # no text is an error
        pcm = await _collected(stream, _LONGEST_TURN_SECONDS)
        try:
            turn = await self._server.client.turn(pcm, metadata.language)
        except ServerError as error:
            log.error("speech to text failed: %s", error)
            if isinstance(error, WrongToken):
                self._entry.async_start_reauth(self.hass)
            return _FAILED
        for fault in turn["errors"]:
            log.error("voxken's %s lane failed: %s", fault["lane"], fault["message"])
            if fault["lane"] == "stt":
                return _FAILED
        if turn["text"]:
            speaker = self._speaker(turn["speaker"], satellite)
            self._server.requests.begin(Request(speaker, turn["text"]))
        return stt.SpeechResult(turn["text"], stt.SpeechResultState.SUCCESS)

    def _speaker(self, found: dict[str, Any], satellite: str | None) -> Speaker:
        return Speaker(
            status=found["status"],
            name=found["name"],
            voice_id=found["voice_id"],
            person=person_of(self.hass, self._entry, found["voice_id"]),
            confidence=found["confidence"],
            satellite_id=satellite,
        )


async def _collected(stream: AsyncIterable[bytes], seconds: float) -> bytes:
    pcm, size = bytearray(), 2 * int(seconds * RECORDING_RATE)
    async for chunk in stream:
        pcm += chunk
        if len(pcm) >= size:
            break
    return bytes(pcm[:size])
