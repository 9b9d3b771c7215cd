"""The audio of a client that finds the turns itself, until it commits."""

import asyncio

from voxken.core.audio import Audio, Span, joined
from voxken.core.errors import AudioTooLong
from voxken.interfaces.server.service import Service

_BLOCK, _MARGIN = 8.0, 1.0  # seconds


class CommitBuffer:
    """Such clients send everything that the microphone hears, so long silences are dropped."""

    def __init__(self, service: Service) -> None:
        self._voxken, self._hold = service.voxken, service.memory.hold()
        self._kept: list[Audio] = []
        self._recent: list[Audio] = []  # not yet searched for speech
        self._kept_seconds = self._recent_seconds = 0.0

    async def add(self, audio: Audio) -> None:
        start = 0.0
        while (piece := audio.cut(Span(start, start := start + _BLOCK))).seconds:
            limit = self._voxken.settings.max_turn_seconds
            if self._kept_seconds + self._recent_seconds + piece.seconds > limit:
                raise AudioTooLong(f"the buffer is limited to {limit:g} s; commit or clear it")
            self._hold.add(piece.samples.nbytes)
            self._recent.append(joined([piece]))  # a copy: a view would keep the whole message
            self._recent_seconds += piece.seconds
            if self._recent_seconds >= _BLOCK + 2 * _MARGIN:
                await self._sift()

    def take(self) -> Audio:
        pieces = [*self._kept, *self._recent]
        self.clear()
        return joined(pieces)

    def clear(self) -> None:
        self._kept, self._recent, self._kept_seconds, self._recent_seconds = [], [], 0.0, 0.0
        self._hold.release()

    async def _sift(self) -> None:
        """Keep or drop all but the end, which is searched again with what follows it."""
        audio = joined(self._recent)
        old = audio.cut(Span(0, audio.seconds - _MARGIN))
        if not await asyncio.to_thread(self._voxken.has_speech, audio):
            follows_speech = bool(self._kept) and self._kept[-1].seconds > _MARGIN
            pause = joined([old.cut(Span(0, _MARGIN if follows_speech else 0))])
            self._hold.release(old.samples.nbytes - pause.samples.nbytes)
            old = pause
        self._kept += [old] if old.seconds else []
        self._kept_seconds += old.seconds
        self._recent = [audio.cut(Span(audio.seconds - _MARGIN, audio.seconds))]
        self._recent_seconds = _MARGIN
