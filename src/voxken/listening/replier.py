"""What a live stream needs from whatever answers its turns aloud."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from voxken.core.audio import Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.live import HeardTurn
from voxken.listening.completeness import is_question
from voxken.listening.endpointing import Pace
from voxken.speakers.diarization import SpeakerCluster

_ANSWER = Span(-1.0, 2.0)  # when an answer begins, in seconds from the end of its question


@dataclass(frozen=True, slots=True)
class Playback:
    """The phrases of one reply, each with the time in the stream at which it plays."""

    phrases: tuple[tuple[Span, str], ...] = ()

    @property
    def end(self) -> float:
        return self.phrases[-1][0].end if self.phrases else -math.inf

    def followed_by(self, span: Span, text: str) -> "Playback":
        """Without text, the sound belongs to the phrase before."""
        if text or not self.phrases:
            return Playback((*self.phrases, (span, text)))
        *earlier, (last, text) = self.phrases
        return Playback((*earlier, (Span(last.start, span.end), text)))

    def until(self, time: float) -> "Playback":
        """Cut off at `time`. A phrase's words are taken to be evenly spaced."""
        kept = []
        for span, text in self.phrases:
            if span.end <= time:
                kept.append((span, text))
            elif span.start < time:
                words = text.split()
                count = int(len(words) * (time - span.start) / span.seconds)
                kept.append((Span(span.start, time), " ".join(words[:count])))
        return Playback(tuple(kept))

    def text(self, during: Span | None = None) -> str:
        return " ".join(
            text for span, text in self.phrases if text and (not during or span.overlap(during) > 0)
        )

    def awaits_answer_at(self, time: float) -> bool:
        return any(
            _ANSWER.start <= time - span.end <= _ANSWER.end and is_question(text)
            for span, text in self.phrases
        )


class Replier(Protocol):
    @property
    def is_in_use(self) -> bool:
        """It has a responder, or has been given something to say."""

    @property
    def pace(self) -> Pace: ...

    @property
    def playback(self) -> Playback:
        """Of the latest reply that made a sound."""

    @property
    def is_replying(self) -> bool:
        """A reply is being made or played."""

    @property
    def is_playing(self) -> bool: ...

    @property
    def may_echo(self) -> bool:
        """The microphone may be picking up a reply."""

    def without_echo(self, samples: Floats) -> tuple[Floats, Floats]:
        """For the recogniser; and for the VAD, with what may be left of the echo silenced."""

    def is_own(self, voice: SpeakerCluster, cancel: CancelToken) -> bool:
        """Whether `voice` is the one that replies are spoken in."""

    def advance(self, now: float) -> None:
        """The stream's time has reached `now`."""

    def sound_began(self, number: int) -> None:
        """A turn has opened. `sound_passed` or `answer` follows."""

    def sound_passed(self, number: int) -> None:
        """It needs no answer."""

    def interrupt(self) -> None: ...

    def draft(self, heard: HeardTurn, withdrawn: CancelToken) -> None:
        """The turn may be over. A reply may be prepared, but nothing may be heard or done."""

    def withdraw(self) -> None:
        """The turn was not over."""

    def answer(self, heard: HeardTurn, only_stops: bool) -> None:
        """With `only_stops`, the turn has ended a reply and asks for nothing more."""

    def say(self, text: str | Iterable[str], **options: Any) -> int: ...

    def abort(self) -> None:
        """Drop every reply, at once."""

    def close(self) -> None:
        """No more audio comes. Waits until the replies under way have been made."""
