"""LiveKit Agents plug-ins. docs/guides/livekit.md shows them in a session."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable
from dataclasses import replace
from typing import Any

import numpy as np
from livekit import rtc
from livekit.agents import APIError, LanguageCode, inference, stt, tts, utils
from livekit.agents.types import (
    DEFAULT_API_CONNECT_OPTIONS,
    NOT_GIVEN,
    APIConnectOptions,
    NotGivenOr,
)
from livekit.agents.vad import VAD, VADEventType, VADStream
from numpy.typing import NDArray

from voxken import PcmEncoder, Speaker, Voxken, VoxkenError
from voxken.integrations.matching import SpeakerMatcher, sole_speaker

__all__ = ["STT", "TTS", "SpeakerTagger"]

log = logging.getLogger(__name__)

_RATE = 24_000
_FINAL = stt.SpeechEventType.FINAL_TRANSCRIPT


class STT(stt.STT[Any]):
    """Speech to text. `speaker_id` is the speaker's name, and `metadata["turn"]` the `Turn`."""

    def __init__(self, voxken: Voxken, *, language: str | None = None) -> None:
        able = stt.STTCapabilities(streaming=False, interim_results=False, diarization=True)
        super().__init__(capabilities=able)
        self._voxken, self._language = voxken, language

    @property
    def model(self) -> str:
        return self._voxken.settings.model

    @property
    def provider(self) -> str:
        return "voxken"

    async def _recognize_impl(
        self,
        buffer: utils.AudioBuffer,
        *,
        language: NotGivenOr[str] = NOT_GIVEN,
        conn_options: APIConnectOptions,
    ) -> stt.SpeechEvent:
        try:
            turn = await self._voxken.aturn(*_samples(buffer), language=language or self._language)
        except VoxkenError as error:
            raise APIError(str(error), retryable=False) from error
        if failure := turn.stt_failure:
            raise APIError(failure.message)
        said = stt.SpeechData(LanguageCode(turn.language or ""), turn.text, metadata={"turn": turn})
        return _named(stt.SpeechEvent(_FINAL, alternatives=[said]), turn.speaker)


class SpeakerTagger(stt.STT[Any]):
    """Wraps any other recogniser, and names the speaker in its final transcripts."""

    def __init__(self, voxken: Voxken, recognizer: stt.STT[Any], *, vad: VAD | None = None) -> None:
        super().__init__(capabilities=replace(recognizer.capabilities, diarization=True))
        self._voxken, self._recognizer, self._vad = voxken, recognizer, vad
        self._recognize_metrics_needed = False  # the recogniser reports its own
        recognizer.on("metrics_collected", self._report)

    @property
    def model(self) -> str:
        return self._recognizer.model

    @property
    def provider(self) -> str:
        return self._recognizer.provider

    def stream(
        self,
        *,
        language: NotGivenOr[str] = NOT_GIVEN,
        conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS,
    ) -> stt.RecognizeStream:
        words = self._recognizer.stream(language=language, conn_options=conn_options)
        speech = (self._vad or inference.VAD()).stream()
        return _TaggedStream(self, words, speech, SpeakerMatcher(self._voxken))

    def prewarm(self) -> None:
        self._recognizer.prewarm()

    async def aclose(self) -> None:
        self._recognizer.off("metrics_collected", self._report)

    async def _recognize_impl(
        self,
        buffer: utils.AudioBuffer,
        *,
        language: NotGivenOr[str] = NOT_GIVEN,
        conn_options: APIConnectOptions,
    ) -> stt.SpeechEvent:
        once = replace(conn_options, max_retry=0)  # LiveKit retries this whole method
        event, speaker = await asyncio.gather(
            self._recognizer.recognize(buffer, language=language, conn_options=once),
            _unless_failed(self._voxken.aidentify(*_samples(buffer))),
        )
        return _named(event, speaker and sole_speaker([speaker]))

    def _report(self, metrics: object) -> None:
        self.emit("metrics_collected", metrics)

    def _update_session_keyterms(self, keyterms: list[str]) -> None:
        self._recognizer._update_session_keyterms(keyterms)

    def _push_conversation_item(self, ev: Any) -> None:
        self._recognizer._push_conversation_item(ev)


class _TaggedStream(stt.RecognizeStream):
    def __init__(
        self,
        tagger: SpeakerTagger,
        words: stt.RecognizeStream,
        speech: VADStream,
        matcher: SpeakerMatcher,
    ) -> None:
        # The recogniser's own stream does the retrying.
        super().__init__(stt=tagger, conn_options=APIConnectOptions(max_retry=0))
        self._words, self._speech, self._matcher = words, speech, matcher

    async def _run(self) -> None:
        self._words.start_time_offset = self.start_time_offset
        tasks = [asyncio.create_task(work) for work in (self._feed(), self._follow(), self._tag())]
        try:
            await asyncio.gather(*tasks)
        finally:
            await utils.aio.cancel_and_wait(*tasks)

    async def aclose(self) -> None:
        await super().aclose()
        await asyncio.gather(self._words.aclose(), self._speech.aclose(), self._matcher.aclose())

    async def _metrics_monitor_task(self, event_aiter: Any) -> None:
        async for _ in event_aiter:
            pass  # the recogniser reports its own

    async def _feed(self) -> None:
        async for item in self._input_ch:
            if isinstance(item, rtc.AudioFrame):
                self._speech.push_frame(item)
                self._words.push_frame(item)
            else:
                self._words.flush()
        self._speech.end_input()
        self._words.end_input()

    async def _follow(self) -> None:
        """The audio is taken from the VAD, so that it stays in step with the VAD's events."""
        async for event in self._speech:
            if event.type is VADEventType.START_OF_SPEECH:
                self._matcher.speech_started()
            elif event.type is VADEventType.END_OF_SPEECH:
                self._matcher.speech_ended()
            else:
                for frame in event.frames:
                    self._matcher.push(bytes(frame.data), frame.sample_rate, frame.num_channels)

    async def _tag(self) -> None:
        has_text = False
        async for event in self._words:
            if event.type is stt.SpeechEventType.START_OF_SPEECH:
                has_text = False
            elif event.type is stt.SpeechEventType.END_OF_SPEECH and has_text:
                self._matcher.caught_up()
            is_final = event.type is _FINAL and any(each.text for each in event.alternatives)
            has_text |= is_final
            found = (
                await _unless_failed(self._matcher.speaker_of_transcript()) if is_final else None
            )
            self._event_ch.send_nowait(_named(event, found))


class TTS(tts.TTS[Any]):
    """Speech out, in any voice of `voxken voices`. It speaks while the text is still coming."""

    def __init__(
        self,
        voxken: Voxken,
        *,
        voice: str | None = None,
        language: str | None = None,
        speed: float | None = None,
    ) -> None:
        able = tts.TTSCapabilities(streaming=True)
        super().__init__(capabilities=able, sample_rate=_RATE, num_channels=1)
        self._voxken = voxken
        self._options = {"voice": voice, "language": language, "speed": speed, "sample_rate": _RATE}

    @property
    def provider(self) -> str:
        return "voxken"

    def synthesize(
        self, text: str, *, conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS
    ) -> tts.ChunkedStream:
        return self._synthesize_with_stream(text, conn_options=conn_options)

    def stream(
        self, *, conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS
    ) -> tts.SynthesizeStream:
        return _SpeechStream(tts=self, conn_options=conn_options)


class _SpeechStream(tts.SynthesizeStream):
    _tts: TTS

    async def _run(self, output_emitter: tts.AudioEmitter) -> None:
        name, encoder = utils.shortuuid(), PcmEncoder(_RATE, _RATE)
        output_emitter.initialize(
            request_id=name, sample_rate=_RATE, num_channels=1, mime_type="audio/pcm", stream=True
        )
        output_emitter.start_segment(segment_id=name)
        pcm = b""
        try:
            async for chunk in self._tts._voxken.asay(self._text(), **self._tts._options):
                output_emitter.push(pcm := encoder.push(chunk.samples))
                output_emitter.flush()  # or its end would wait for the next sentence
        except VoxkenError as error:
            raise APIError(str(error), retryable=False) from error
        if not pcm:  # LiveKit takes no audio for a fault, but an emoji has none
            output_emitter.push(bytes(_RATE // 10))
        output_emitter.end_segment()

    async def _text(self) -> AsyncIterator[str]:
        async for piece in self._input_ch:
            if not isinstance(piece, str):
                return  # a flush; LiveKit opens a new stream for the text after it
            self._mark_started()
            yield piece


def _samples(buffer: utils.AudioBuffer) -> tuple[NDArray[np.int16], int]:
    frame = rtc.combine_audio_frames(buffer)
    return np.frombuffer(frame.data, np.int16).reshape(-1, frame.num_channels), frame.sample_rate


async def _unless_failed(identifying: Awaitable[Speaker | None]) -> Speaker | None:
    try:
        return await identifying
    except VoxkenError as error:  # the words go on without a name
        log.warning("the speaker could not be identified: %s", error)
        return None


def _named(event: stt.SpeechEvent, speaker: Speaker | None) -> stt.SpeechEvent:
    for said in event.alternatives:
        said.speaker_id = speaker.name if speaker else None
        said.metadata = {**(said.metadata or {}), "speaker": speaker}
    return event
