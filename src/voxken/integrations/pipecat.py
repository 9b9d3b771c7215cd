"""pipecat services. docs/guides/pipecat.md shows them in a pipeline."""

from collections.abc import AsyncGenerator
from typing import Any

import numpy as np
from pipecat.frames.frames import (
    ErrorFrame,
    Frame,
    InputAudioRawFrame,
    TranscriptionFrame,
    TTSAudioRawFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.settings import STTSettings, TTSSettings
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.services.tts_service import TTSService
from pipecat.transcriptions.language import Language
from pipecat.utils.time import time_now_iso8601

from voxken import PcmEncoder, Speaker, Voxken, VoxkenError
from voxken.integrations.matching import SpeakerMatcher

__all__ = ["VoxkenSTTService", "VoxkenSpeakerTagger", "VoxkenTTSService"]

_LANGUAGES = {language.value: language for language in Language}


class VoxkenSTTService(SegmentedSTTService):
    """Speech to text. A frame's `user_id` is the speaker's name, and its `result` the `Turn`."""

    Settings = STTSettings

    def __init__(self, voxken: Voxken, *, settings: STTSettings | None = None, **options: Any):
        own = STTSettings(model=voxken.settings.model, language=None)
        own.apply_update(settings or STTSettings())
        # voxken needs no silence after the last word. The latency is how long pipecat waits
        # for a transcript that does not come, as after a cough.
        defaults: dict[str, Any] = {"trailing_silence_secs": 0, "ttfs_p99_latency": 1.0}
        super().__init__(settings=own, **defaults | options)
        self._voxken = voxken

    @property
    def wants_wav_segments(self) -> bool:
        return False

    def can_generate_metrics(self) -> bool:
        return True

    async def run_stt(self, audio: bytes) -> AsyncGenerator[Frame, None]:
        await self.start_processing_metrics()
        try:
            turn = await self._voxken.aturn(
                np.frombuffer(audio, "<i2"), self.sample_rate, language=self._settings.language
            )
        except VoxkenError as error:
            yield ErrorFrame(str(error), exception=error)
            return
        finally:
            await self.stop_processing_metrics()
        if failure := turn.stt_failure:
            yield ErrorFrame(failure.message)
        elif turn.text:
            language = _LANGUAGES.get(turn.language or "")
            frame = TranscriptionFrame(turn.text, self._user_id, time_now_iso8601(), language, turn)
            yield _named(frame, turn.speaker)


class VoxkenSpeakerTagger(FrameProcessor):
    """Goes straight after any other recogniser, and names the speaker in its transcripts."""

    def __init__(self, voxken: Voxken, **options: Any) -> None:
        super().__init__(**options)
        self._matcher = SpeakerMatcher(voxken)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InputAudioRawFrame):
            self._matcher.push(frame.audio, frame.sample_rate, frame.num_channels)
        elif isinstance(frame, VADUserStartedSpeakingFrame):
            self._matcher.speech_started()
        elif isinstance(frame, VADUserStoppedSpeakingFrame):
            self._matcher.speech_ended()
        elif isinstance(frame, TranscriptionFrame):
            _named(frame, await self._speaker_of(frame))
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        await self._matcher.aclose()

    async def _speaker_of(self, frame: TranscriptionFrame) -> Speaker | None:
        # An interruption during the wait would otherwise drop the words.
        was_interruptible, frame.interruptible = frame.interruptible, False
        try:
            return await self._matcher.speaker_of_transcript(is_last=frame.finalized)
        except VoxkenError as error:  # the words go on without a name
            await self.push_error(str(error), error)
            return None
        finally:
            frame.interruptible = was_interruptible


class VoxkenTTSService(TTSService):
    """Speech out, in any voice of `voxken voices`."""

    Settings = TTSSettings

    def __init__(
        self,
        voxken: Voxken,
        *,
        speed: float | None = None,
        settings: TTSSettings | None = None,
        **options: Any,
    ) -> None:
        own = TTSSettings(model=None, voice=None, language=None)
        own.apply_update(settings or TTSSettings())
        # pipecat would end a reply after 3 s without audio, and loading a voice can take longer.
        defaults: dict[str, Any] = {
            "push_start_frame": True,
            "push_stop_frames": True,
            "stop_frame_timeout_s": 15,
        }
        super().__init__(settings=own, **defaults | options)
        self._voxken, self._speed = voxken, speed

    def can_generate_metrics(self) -> bool:
        return True

    async def run_tts(self, text: str, context_id: str) -> AsyncGenerator[Frame, None]:
        rate, settings = self.sample_rate, self._settings
        encoder = PcmEncoder(rate, rate)
        await self.start_tts_usage_metrics(text)
        try:
            async for chunk in self._voxken.asay(
                text,
                voice=settings.voice,
                language=settings.language,
                speed=self._speed,
                sample_rate=rate,
            ):
                yield TTSAudioRawFrame(encoder.push(chunk.samples), rate, 1, context_id=context_id)
        except VoxkenError as error:
            yield ErrorFrame(str(error), exception=error)


def _named(frame: TranscriptionFrame, speaker: Speaker | None) -> TranscriptionFrame:
    # Without a match `user_id` is emptied: a caller may have chosen any name for themselves.
    frame.metadata.update(speaker=speaker, original_user_id=frame.user_id)
    frame.user_id = speaker.name or "" if speaker else ""
    return frame
