"""Noticing, in speech that never pauses, that an enrolled person has begun or has stopped."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.speakers.diarization import SpeakerCluster, cluster, combined
from voxken.speakers.matching import NEAR, Roster
from voxken.speakers.tuning import tuning_of
from voxken.transcription.identification import Identifier

_OTHER_WINDOWS = 2  # in a row; one second of anyone can sound like someone else
_LASTING = _OTHER_WINDOWS + 2  # windows; less may be the soft start of a sentence
_DOUBT = 0.5  # seconds
_CONTEXT = 4.0  # seconds before a suspected change that are diarized with it
_GIVE_UP = 2.5  # seconds after it
_MISPLACED = 1.25  # the most by which windows can be out
_HEARD_ENOUGH = 1.5  # seconds; with less, one person's unclear words pass for another voice


class SpeakerChangeDetector:
    """Give `change_in` the overlapping windows of one turn, in order."""

    def __init__(self) -> None:
        self._owner: int | None = None
        self._own: list[SpeakerCluster] = []
        self._others: list[SpeakerCluster] = []
        self._owned_until = 0.0
        self._suspected: float | None = None
        self._is_background = False  # the other voice, at the last change

    def cut_after(
        self, window: SpeakerCluster, roster: Roster, diarize: Callable[[Span], list[float]]
    ) -> Span | None:
        """Where to cut the turn, if anywhere. `diarize` gives the `sure_changes` in a span.

        A turn that is left whole loses nothing: it is split by voice when it ends.
        """
        if about := self.change_in(window, roster):
            if self._is_background:  # it has no pause to find, and the owner's words drown it
                self._suspected = None
                return about
            self._suspected = (about.start + about.end) / 2
        if (at := self._suspected) is None:
            return None
        now = window.spans[0].end
        near = [time for time in diarize(Span(at - _CONTEXT, now)) if abs(time - at) < _MISPLACED]
        if near or now > at + _GIVE_UP:
            self._suspected = None
        return Span(cut := min(near, key=lambda time: abs(time - at)), cut) if near else None

    def change_in(self, window: SpeakerCluster, roster: Roster) -> Span | None:
        """About where the turn should be cut, if it should."""
        (span,) = window.spans
        if self._owner is None:
            if (owner := roster.nearest(window)) is None:  # a cut names nobody, so near is enough
                self._others = [*self._others[1 - _LASTING :], window]
                return None
            self._owner, self._own, self._owned_until = owner, [window], span.end
            # The windows just before it hold some of both voices.
            before, earlier, self._others = self._others[:_OTHER_WINDOWS], len(self._others), []
            is_new = sum(self._is_other(voice, roster) for voice in before) == _OTHER_WINDOWS
            self._is_background = earlier >= _LASTING and self._are_background(before, roster, any)
            return Span(span.start - _DOUBT, span.start) if is_new else None
        if not self._is_other(window, roster):
            if self._shortfall(window, roster) <= NEAR:
                self._own = [*self._own[-8:], window]
            self._others, self._owned_until = [], span.end
            return None
        self._others.append(window)
        if len(self._others) < _OTHER_WINDOWS:
            return None
        # One soft window may be the next person's first words, unless the voice was there before.
        self._is_background = self._are_background(
            self._others, roster, any if self._is_background else all
        )
        self._owner, self._own = None, []
        return Span(self._owned_until - _DOUBT, self._owned_until + _DOUBT / 2)

    def _are_background(
        self,
        windows: list[SpeakerCluster],
        roster: Roster,
        enough: Callable[[Iterable[bool]], bool],
    ) -> bool:
        if not windows or roster.nearest(combined(windows)) is not None:
            return False
        return enough(window.is_far_softer_than(combined(self._own)) for window in windows)

    def _is_other(self, window: SpeakerCluster, roster: Roster) -> bool:
        own, shortfall = combined(self._own), self._shortfall(window, roster)
        if shortfall > NEAR / 2 and window.is_far_softer_than(own):
            return True
        return shortfall > NEAR and len(cluster([own, window], tuning_of(roster.space))) > 1

    def _shortfall(self, window: SpeakerCluster, roster: Roster) -> float:
        assert self._owner is not None
        return -roster.margin(window, self._owner) if self._owner < len(roster.profiles) else 1.0


def sure_changes(identifier: Identifier, audio: Audio, cancel: CancelToken) -> list[float]:
    """The times at which a cut can take no word from an enrolled person's sentence."""
    if not (speech := identifier.speech_in(audio)).is_present:
        return []
    if not (found := identifier.start(speech, cancel, with_runs=True).result().value):
        return []
    voices, roster = found.distinct, found.roster
    times = []
    for before, after in pairwise(found.runs):
        first, second = voices[before.voice], voices[after.voice]
        is_sure = not after.is_in_doubt and speech.audio.seconds - after.span.start > _HEARD_ENOUGH
        if roster.nearest(second) is None:
            is_sure |= second.is_far_softer_than(first)  # a television has no pause to cut in
        else:  # an unknown voice at the same level may be the enrolled person's own first words
            is_sure &= roster.nearest(first) is not None or first.is_far_softer_than(second)
        if is_sure:
            times.append(speech.in_source(after.span)[0].start)
    return times
