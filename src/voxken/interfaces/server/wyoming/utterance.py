"""One request for a transcript: what the client asked for, and the audio so far."""

import asyncio
from typing import Any

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk

from voxken.audio.pcm import PcmDecoder
from voxken.core.audio import SAMPLE_RATE, Audio, joined
from voxken.core.cancel import CancelToken
from voxken.core.errors import AudioTooLong, InvalidInput, ModelError
from voxken.interfaces.server.service import Service
from voxken.interfaces.server.wyoming import webhook

_MOST_WORDS, _LONGEST_WORD = 200, 100  # more than any recogniser's prompt holds


class Utterance:
    def __init__(self, service: Service) -> None:
        self._service, self._hold = service, service.memory.hold()
        self._language: str | None = None
        self._context: dict[str, Any] | None = None
        self._vocabulary: list[str] = []
        self._decoder: PcmDecoder | None = None
        self._pieces: list[Audio] = []
        self._seconds = self._seconds_per_byte = 0.0

    @property
    def has_audio(self) -> bool:
        return self._decoder is not None

    def configure(self, asked: Transcribe) -> None:
        names, terms = asked.transcript_names or [], asked.transcript_terms or []
        if not (isinstance(names, list) and isinstance(terms, list)):
            raise InvalidInput("transcript_names and transcript_terms must be lists")
        if not isinstance(asked.context, dict | None):
            raise InvalidInput("context must be an object")
        words = (str(word).strip() for word in (names + terms)[:_MOST_WORDS])
        self._vocabulary = [word for word in words if 0 < len(word) <= _LONGEST_WORD]
        self._language, self._context = asked.language and str(asked.language), asked.context

    def add(self, chunk: AudioChunk) -> None:
        """The length is checked before decoding, which can multiply a chunk's size by 16."""
        if self._decoder is None:
            self._decoder = PcmDecoder(chunk.rate, chunk.channels, chunk.width)
            self._seconds_per_byte = 1 / (chunk.rate * chunk.channels * chunk.width)
        seconds = len(chunk.audio) * self._seconds_per_byte
        self._seconds += seconds
        if round(self._seconds, 3) > (limit := self._service.voxken.settings.max_turn_seconds):
            raise AudioTooLong(f"the audio is longer than the limit of {limit:g} s")
        self._hold.add(round(4 * SAMPLE_RATE * seconds))
        if len(samples := self._decoder.push(chunk.audio)):
            self._pieces.append(Audio(samples))

    def drop_audio(self) -> None:
        self._decoder, self._pieces, self._seconds = None, [], 0
        self._hold.release()

    async def transcript(self, cancel: CancelToken) -> Transcript:
        service = self._service
        try:
            with service.jobs.one():
                rest = [Audio(self._decoder.flush())] if self._decoder else []
                audio, self._pieces = joined([*self._pieces, *rest]), []
                language = service.spoken_language(self._language)
                turn = await service.turn(audio, cancel, vocabulary=self._vocabulary, **language)
        finally:
            self.drop_audio()
        if failure := turn.stt_failure:
            raise ModelError(failure.message)
        # Before the transcript, so that the speaker is known when the text is used.
        if (url := service.options.wyoming_webhook) and turn.text:
            await asyncio.to_thread(webhook.post, url, turn, self._context)
        speaker = turn.speaker.to_dict()
        speaker.pop("attributes", None)  # Wyoming has no token
        return Transcript(turn.text, {**(self._context or {}), "speaker": speaker}, turn.language)
