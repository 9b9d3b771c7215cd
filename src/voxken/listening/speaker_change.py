"""Noticing, in speech that never pauses, that an enrolled person has begun or has stopped."""

from voxken.core.audio import Span
from voxken.speakers.diarization import SpeakerCluster, cluster, combined
from voxken.speakers.matching import NEAR, Roster
from voxken.speakers.tuning import tuning_of

_OTHER_WINDOWS = 2  # in a row; one second of anyone can sound like someone else
_DOUBT = 0.5  # seconds
_FAR_SOFTER = 0.45


class SpeakerChangeDetector:
    """Give `change_in` the overlapping windows of one turn, in order."""

    def __init__(self) -> None:
        self._owner: int | None = None
        self._own: list[SpeakerCluster] = []
        self._others: list[SpeakerCluster] = []
        self._owned_until = 0.0

    def change_in(self, window: SpeakerCluster, roster: Roster) -> Span | None:
        """About where the turn should be cut, if it should."""
        (span,) = window.spans
        if self._owner is None:
            if (owner := roster.nearest(window)) is None:  # a cut names nobody, so near is enough
                self._others = [*self._others[-_OTHER_WINDOWS - 1 :], window]
                return None
            self._owner, self._own, self._owned_until = owner, [window], span.end
            # The windows just before it hold some of both voices.
            before, self._others = self._others[:_OTHER_WINDOWS], []
            is_new = sum(self._is_other(voice, roster) for voice in before) == _OTHER_WINDOWS
            return Span(span.start - _DOUBT, span.start) if is_new else None
        if not self._is_other(window, roster):
            if self._shortfall(window, roster) <= NEAR:
                self._own = [*self._own[-8:], window]
            self._others, self._owned_until = [], span.end
            return None
        self._others.append(window)
        if len(self._others) < _OTHER_WINDOWS:
            return None
        self._owner, self._own = None, []
        return Span(self._owned_until - _DOUBT, self._owned_until + _DOUBT / 2)

    def _is_other(self, window: SpeakerCluster, roster: Roster) -> bool:
        own, shortfall = combined(self._own), self._shortfall(window, roster)
        if shortfall > NEAR / 2 and window.rms < _FAR_SOFTER * own.rms:
            return True
        return shortfall > NEAR and len(cluster([own, window], tuning_of(roster.space))) > 1

    def _shortfall(self, window: SpeakerCluster, roster: Roster) -> float:
        assert self._owner is not None
        return -roster.margin(window, self._owner) if self._owner < len(roster.profiles) else 1.0
