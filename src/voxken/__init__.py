"""voxken: a local voice front end that knows who is speaking."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from voxken.core.cancel import CancelToken
from voxken.core.enrolment import Progress, Rejection, SetReport, Skipped, Stage
from voxken.core.errors import (
    AudioError,
    AudioTooLong,
    Cancelled,
    DeviceError,
    EnrollmentRejected,
    InvalidInput,
    ModelError,
    NameTaken,
    ProfileNotFound,
    StoreError,
    TextTooLong,
    VoxkenError,
)
from voxken.core.live import (
    HeardTurn,
    Ignored,
    Interrupted,
    Notice,
    PartialText,
    ReplyAudio,
    ReplyEnded,
    ReplyRestored,
    ReplySoftened,
    SpeechEnded,
    SpeechStarted,
)
from voxken.core.profile import Profile
from voxken.enrolment.prompts import advice

if TYPE_CHECKING:
    from voxken.app import Voxken
    from voxken.audio.pcm import PcmDecoder, PcmEncoder
    from voxken.core.audio import Audio, Span
    from voxken.core.engines import Hints, Transcript, Word
    from voxken.core.speech import Inventory, Phrase, Sound, SpeechChunk, VoiceInfo
    from voxken.core.turn import Segment, Speaker, SpeakerStatus, Transcription, Turn
    from voxken.enrolment.enroller import Prompter
    from voxken.enrolment.flow import Enrollment
    from voxken.listening.stream import LiveStream
    from voxken.settings import Settings
    from voxken.tts.reply import Reply

# ONNX Runtime reports to its makers over the network unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use, so that `voxken --help` loads neither NumPy nor a model runtime.
_LAZY = {
    "Voxken": "app",
    "Settings": "settings",
    "Enrollment": "enrolment.flow",
    "Prompter": "enrolment.enroller",
    "LiveStream": "listening.stream",
    "Reply": "tts.reply",
    **dict.fromkeys(("PcmDecoder", "PcmEncoder"), "audio.pcm"),
    **dict.fromkeys(("Audio", "Span"), "core.audio"),
    **dict.fromkeys(("Hints", "Transcript", "Word"), "core.engines"),
    **dict.fromkeys(("Inventory", "Phrase", "Sound", "SpeechChunk", "VoiceInfo"), "core.speech"),
    **dict.fromkeys(("Segment", "Speaker", "SpeakerStatus", "Transcription", "Turn"), "core.turn"),
}

__all__ = [
    "Audio",
    "AudioError",
    "AudioTooLong",
    "CancelToken",
    "Cancelled",
    "DeviceError",
    "Enrollment",
    "EnrollmentRejected",
    "HeardTurn",
    "Hints",
    "Ignored",
    "Interrupted",
    "InvalidInput",
    "Inventory",
    "LiveStream",
    "ModelError",
    "NameTaken",
    "Notice",
    "PartialText",
    "PcmDecoder",
    "PcmEncoder",
    "Phrase",
    "Profile",
    "ProfileNotFound",
    "Progress",
    "Prompter",
    "Rejection",
    "Reply",
    "ReplyAudio",
    "ReplyEnded",
    "ReplyRestored",
    "ReplySoftened",
    "Segment",
    "SetReport",
    "Settings",
    "Skipped",
    "Sound",
    "Span",
    "Speaker",
    "SpeakerStatus",
    "SpeechChunk",
    "SpeechEnded",
    "SpeechStarted",
    "Stage",
    "StoreError",
    "TextTooLong",
    "Transcript",
    "Transcription",
    "Turn",
    "VoiceInfo",
    "Voxken",
    "VoxkenError",
    "Word",
    "advice",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'voxken' has no attribute {name!r}")
    return getattr(import_module(f"voxken.{_LAZY[name]}"), name)
