"""From the files that someone has to enrolment sets.

Unusable files are skipped, short ones are joined, and a few by another voice are left out.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from voxken.core.audio import Audio, Floats, Span, joined
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import Rejection, Skipped
from voxken.core.errors import EnrollmentRejected
from voxken.enrolment import prompts
from voxken.enrolment.consistency import largest_agreeing
from voxken.enrolment.flow import KEPT_OF_A_SET
from voxken.enrolment.gates import is_short
from voxken.enrolment.registrar import EnrollmentRequest
from voxken.enrolment.set_checker import SetChecker
from voxken.speakers.diarization import SpeakerCluster, cluster

_CLEAR_MAJORITY = 2  # the person's files must outnumber other voices' by more than this factor


@dataclass(frozen=True, slots=True, eq=False)
class _Clip:
    index: int
    file: str
    audio: Audio
    speech_seconds: float
    embedding: Future[Floats] | None


_Set = list[_Clip]


class ClipSorter:
    """`take` each file, then ask for the `sets`. What was left out is in `skipped`."""

    def __init__(
        self, checker: SetChecker, request: EnrollmentRequest, cancel: CancelToken
    ) -> None:
        self._checker, self._request, self._cancel = checker, request, cancel
        self._clips: list[_Clip] = []
        self._skipped: list[Skipped] = []

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(sorted(self._skipped, key=lambda skipped: skipped.index))

    def skip(self, index: int, file: str, code: Rejection, detail: str = "") -> None:
        self._skipped.append(Skipped(index, file, code, detail))

    def take(self, index: int, file: str, audio: Audio) -> None:
        options, earlier = self._request.options, [clip.audio for clip in self._clips]
        embedding = None if options.add else self._checker.start_embedding(audio, self._cancel)
        report = self._checker.screen(
            audio,
            [*earlier, *self._request.kept_sets],
            prompts.sentences(options.language, index),
            options,
            self._cancel,
            may_be_short=True,
        )
        if report.code:
            return self.skip(index, file, report.code)
        speech_seconds = report.measures["speech_seconds"]
        if speech_seconds < self._checker.limits.min_speech_seconds:
            audio = self._checker.trimmed(audio)  # or its silence would fill the set that it joins
        # Copied, because a cut holds on to all of a long file's samples.
        audio = Audio(audio.samples.copy())
        self._clips.append(_Clip(index, file, audio, speech_seconds, embedding))
        return self._request.require_room_for(len(self._grouped(self._clips)[0]))

    def sets(self, fewest: int) -> tuple[list[Audio], list[Floats]]:
        """The sets, and the embeddings of the first ones, as far as they were needed here."""
        if self._request.options.add:
            sets, rest = self._owners_sets()
            embeddings: list[Floats] = []
        else:
            sets, rest, embeddings = self._majoritys_sets()
        if len(sets) < fewest:
            raise self._too_few(f"{len(sets)} of {fewest} sets are usable")
        if rest:  # too little for a set, so it joins the shortest
            shortest = min(range(len(sets)), key=lambda n: _seconds_of(sets[n]))
            sets.append(sets.pop(shortest) + rest)
            del embeddings[shortest : shortest + 1]
        return [_audio_of(clips) for clips in sets], embeddings

    def _too_few(self, count: str) -> EnrollmentRejected:
        """Named after the first skipped file, unless short files show that speech is scarce."""
        skipped = self.skipped
        if not skipped or any(self._is_short([clip]) for clip in self._clips):
            return EnrollmentRejected(Rejection.TOO_FEW_SETS, count, skipped)
        first = skipped[0]
        return EnrollmentRejected(first.code, f"{first.detail or first.file}; {count}", skipped)

    def _owners_sets(self) -> tuple[list[_Set], _Set]:
        """All or none: a second try with fewer files would be a second chance for a stranger."""
        voice_id, recordings = self._request.profile.voice_id, [c.audio for c in self._clips]
        if recordings and not self._checker.is_voice_of(voice_id, recordings, self._cancel):
            raise EnrollmentRejected(Rejection.INCONSISTENT_SPEAKER, skipped=self.skipped)
        sets, rest = self._grouped(self._clips)
        return (sets, rest) if sets or not rest else ([rest], [])

    def _majoritys_sets(self) -> tuple[list[_Set], _Set, list[Floats]]:
        candidates, rest = self._grouped(self._without_short_strangers())
        embeddings = [self._embedding_of(clips) for clips in candidates]
        agreeing = largest_agreeing(embeddings, self._checker.min_pair_cosine)
        sets = [candidates[n] for n in agreeing]
        kept = {clip for clips in (*sets, rest) for clip in clips}
        odd = [clip for clip in self._clips if clip not in kept]
        if odd and len(kept) <= _CLEAR_MAJORITY * len(odd):
            detail = "the recordings are by more than one person"
            raise EnrollmentRejected(Rejection.INCONSISTENT_SPEAKER, detail, self.skipped)
        for clip in odd:
            self.skip(clip.index, clip.file, Rejection.INCONSISTENT_SPEAKER)
        return sets, rest, [embeddings[n] for n in agreeing]

    def _without_short_strangers(self) -> list[_Clip]:
        """Once joined, a short clip by someone else would hide among its neighbours."""
        if not any(self._is_short([clip]) for clip in self._clips):
            return self._clips
        voices = [
            # One level for all: that of separate files says nothing of who is speaking.
            SpeakerCluster(
                (Span(0, clip.audio.seconds),),
                clip.speech_seconds,
                1.0,
                self._embedding_of([clip]),
            )
            for clip in self._clips
        ]
        main = max(cluster(voices, self._checker.backend.tuning), key=len)
        return [c for n, c in enumerate(self._clips) if n in main or not self._is_short([c])]

    def _embedding_of(self, clips: _Set) -> Floats:
        if len(clips) == 1 and clips[0].embedding:
            return clips[0].embedding.result()
        return self._checker.embed(_audio_of(clips), self._cancel)

    def _grouped(self, clips: Iterable[_Clip]) -> tuple[list[_Set], _Set]:
        """A long clip is a set, and short ones are joined until they make one; then the rest."""
        sets: list[_Set] = []
        rest: _Set = []
        for clip in clips:
            if not self._is_short([clip]):
                sets.append([clip])
            elif not self._is_short(rest := [*rest, clip]):
                sets.append(rest)
                rest = []
        return sets, rest

    def _is_short(self, clips: Sequence[_Clip]) -> bool:
        speech_seconds = sum(clip.speech_seconds for clip in clips)
        return is_short(_seconds_of(clips), speech_seconds, self._checker.limits)


def _seconds_of(clips: Iterable[_Clip]) -> float:
    return sum(clip.audio.seconds for clip in clips)


def _audio_of(clips: Iterable[_Clip]) -> Audio:
    return joined(clip.audio for clip in clips).cut(KEPT_OF_A_SET)
