"""The lately named turns of one live stream, as evidence for the short ones that follow."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from voxken.core.audio import Floats, unit
from voxken.speakers.diarization import SpeakerCluster

SHORT_ANSWER = 2.0  # seconds of speech; a longer turn is evidence enough by itself

_REMEMBERED_SECONDS = 60.0
_REMEMBERED_TURNS = 6


@dataclass(frozen=True, slots=True)
class NamedTurn:
    space_id: str
    voice_id: str
    voice: SpeakerCluster
    end: float  # in the stream's time


class RecentTurns:
    """Add only turns that were named by voice alone, so that one mistake cannot feed the next."""

    def __init__(self) -> None:
        self._turns = deque[NamedTurn](maxlen=_REMEMBERED_TURNS)

    def add(self, turn: NamedTurn) -> None:
        self._turns.append(turn)

    def before(self, time: float) -> tuple[NamedTurn, ...]:
        return tuple(turn for turn in self._turns if time - turn.end <= _REMEMBERED_SECONDS)


def voices_of(turns: tuple[NamedTurn, ...], space_id: str) -> dict[str, Floats]:
    """How each person has sounded lately, by Voice ID."""
    totals: dict[str, Floats] = {}
    for turn in turns:
        if turn.space_id == space_id:
            earlier = totals.get(turn.voice_id, np.float32(0))
            totals[turn.voice_id] = turn.voice.embedding * turn.voice.seconds + earlier
    return {voice_id: unit(total) for voice_id, total in totals.items()}
