"""The settings of a Realtime transcription session, and the audio that it is sent."""

from typing import Any, Literal

import av
from pydantic import BaseModel, Field

from voxken.audio.pcm import PcmDecoder
from voxken.core.audio import Floats
from voxken.core.live import ListenOptions
from voxken.interfaces.server.http.transcriptions import hints_of
from voxken.interfaces.server.service import Service

_G711 = {"audio/pcmu": "pcm_mulaw", "audio/pcma": "pcm_alaw"}


class Format(BaseModel):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: int = 24_000


class Transcription(BaseModel):
    model: str | None = None
    language: str | None = None
    languages: list[str] | None = None
    prompt: str | None = None
    keywords: list[str] | None = None

    def updated(self, changes: "Transcription") -> "Transcription":
        given = changes.model_dump(exclude_unset=True)
        names_languages = "language" in given or "languages" in given
        cleared = {"language": None, "languages": None} if names_languages else {}
        return self.model_copy(update=cleared | given)


class TurnDetection(BaseModel):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    threshold: float = Field(default=0.5, gt=0, lt=1)
    prefix_padding_ms: int = 300
    silence_duration_ms: int = 500


class AudioInput(BaseModel):
    format: Format = Format()
    transcription: Transcription | None = Transcription()
    turn_detection: TurnDetection | None = TurnDetection()

    def hints(self, service: Service) -> dict[str, Any]:
        own = self.transcription or Transcription()
        return hints_of(
            service, own.language or "", own.languages or [], own.prompt or "", own.keywords or []
        )

    def endpointing(self) -> dict[str, Any]:
        if (asked := self.turn_detection) is None:
            return {}
        usual, scale = ListenOptions(), asked.threshold / 0.5  # its 0.5 is our usual
        return {
            "pause": asked.silence_duration_ms / 1000,
            "lead_in": asked.prefix_padding_ms / 1000,
            "on_threshold": min(usual.on_threshold * scale, 0.99),
            "off_threshold": usual.off_threshold * scale,
        }


class AudioSettings(BaseModel):
    input: AudioInput = AudioInput()


class Session(BaseModel):
    type: Literal["transcription"] = "transcription"
    audio: AudioSettings = AudioSettings()

    def updated(self, changes: "Session") -> "Session":
        """What `changes` does not mention stays."""
        given = changes.audio.input
        own = {name: getattr(given, name) for name in given.model_fields_set}
        if given.transcription and "transcription" in own and self.audio.input.transcription:
            own["transcription"] = self.audio.input.transcription.updated(given.transcription)
        return Session(audio=AudioSettings(input=self.audio.input.model_copy(update=own)))


class ClientEvent(BaseModel):
    type: str
    event_id: str | None = None
    session: Session = Session()
    audio: str = ""


class WireDecoder:
    def __init__(self, form: Format) -> None:
        self._codec: Any = None
        if form.type in _G711:
            self._codec = av.CodecContext.create(_G711[form.type], "r")
            self._codec.sample_rate, self._codec.layout = 8000, "mono"
        self._pcm = PcmDecoder(8000 if self._codec else form.rate)

    def push(self, data: bytes) -> Floats:
        if self._codec and data:
            frames = self._codec.decode(av.Packet(data))
            data = b"".join(frame.to_ndarray().astype("<i2").tobytes() for frame in frames)
        return self._pcm.push(data)
