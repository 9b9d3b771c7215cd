"""What a live stream needs from whatever answers its turns aloud."""

from typing import Protocol

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.core.live import HeardTurn
from voxken.speakers.diarization import SpeakerCluster


class Replier(Protocol):
    said: str  # by the latest reply, so far

    @property
    def is_replying(self) -> bool:
        """A reply is being made or played."""

    @property
    def is_playing(self) -> bool: ...

    @property
    def may_echo(self) -> bool:
        """The microphone may be picking up a reply."""

    def without_echo(self, samples: Floats) -> Floats: ...

    def is_own(self, voice: SpeakerCluster, cancel: CancelToken) -> bool:
        """Whether `voice` is the one that replies are spoken in."""

    def answer(self, heard: HeardTurn, closing: CancelToken) -> None: ...

    def interrupt(self) -> None: ...

    def wait(self) -> None:
        """Until the latest reply has been made."""
