"""Noticing, in speech that never pauses, that an enrolled person has begun or has stopped."""

from voxken.core.audio import Span
from voxken.identity.diarization import Voice, cluster, combined
from voxken.identity.matching import Roster
from voxken.identity.traits import traits_of

_OTHER_WINDOWS = 2  # in a row; one second of anyone can sound like someone else
_DOUBT = 0.35  # seconds
_HANDOVER = 0.1  # in cosine: by this much, a voice must also fall short of being named


class Floor:
    """Is shown overlapping windows of one turn."""

    def __init__(self) -> None:
        self._owner: str | None = None
        self._own: list[Voice] = []
        self._others: list[Voice] = []

    def change_in(self, window: Voice, roster: Roster) -> Span | None:
        """About where the turn should be cut, if it should."""
        named = roster.identify(window.embedding, window.seconds, None).voice_id
        if self._owner is None:
            if named is None:
                self._others = [*self._others[-_OTHER_WINDOWS - 1 :], window]
                return None
            # The windows just before it hold some of both voices.
            before, self._others = self._others[:_OTHER_WINDOWS], []
            self._owner, self._own = named, [window]
            is_new = len(before) == _OTHER_WINDOWS and all(
                self._is_other(v, roster) for v in before
            )
            start = window.spans[0].start
            return Span(start - 2 * _DOUBT, start) if is_new else None
        if named == self._owner:
            self._own, self._others = [*self._own[-8:], window], []
        elif named is None and not self._is_other(window, roster):
            self._others = []
        else:
            self._others.append(window)
        if len(self._others) < _OTHER_WINDOWS:
            return None
        start = self._others[0].spans[0].start
        self._owner, self._own = None, []
        return Span(start + _DOUBT, start + 2.5 * _DOUBT)

    def _is_other(self, window: Voice, roster: Roster) -> bool:
        is_unlike = len(cluster([combined(self._own), window], traits_of(roster.space))) > 1
        return (
            is_unlike
            and roster.shortfall(window.embedding, window.seconds, self._owner) > _HANDOVER
        )
