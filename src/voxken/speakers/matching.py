"""Deciding whose voice it is. Pure: no model runs here."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from voxken.core.audio import Floats
from voxken.core.engines import Space
from voxken.core.profile import Profile
from voxken.core.turn import Speaker, SpeakerStatus
from voxken.speakers.thresholds import Thresholds
from voxken.speakers.tuning import UNCALIBRATED_THRESHOLD, tuning_of

SHORTEST_SECONDS = 0.4

_LOOKALIKE_MARGIN = 2.0  # times the usual one


@dataclass(frozen=True, slots=True, eq=False)
class Roster:
    """Everyone enrolled, as of one moment, with their references in one embedding space."""

    space: Space
    profiles: tuple[Profile, ...]
    references: Floats
    thresholds: Thresholds | None

    def scores(self, embedding: Floats) -> Floats:
        # Not `@`: with many profiles, BLAS would wake its threads.
        references = self.references.reshape(len(self.profiles), len(embedding))
        return np.asarray(np.einsum("pd,d->p", references, embedding), np.float32)

    def with_guests(self, guests: Mapping[str, Floats]) -> "Roster":
        """For one job. A guest replaces their own profile: two of one voice would name neither."""
        if not guests:
            return self
        likeness = np.max([self.scores(reference) for reference in guests.values()], axis=0)
        kept = np.flatnonzero(likeness < tuning_of(self.space).same_person)
        visitors = (Profile(f"guest-{number}", name) for number, name in enumerate(guests))
        return replace(
            self,
            profiles=(*(self.profiles[index] for index in kept), *visitors),
            references=np.array([*self.references[kept], *guests.values()], np.float32),
        )

    def nobody(self, status: SpeakerStatus) -> Speaker:
        return Speaker(status, self.space.model, self.space.provider, self.thresholds is not None)

    def required(self, language: str | None, seconds: float, others: Floats, people: int) -> float:
        if self.thresholds is None:
            return UNCALIBRATED_THRESHOLD
        return self.thresholds.required(language, seconds, others, people)

    def identify(
        self,
        embedding: Floats | None,
        seconds: float,
        language: str | None,
        candidates: Collection[str] | None = None,
    ) -> Speaker:
        """Only a candidate can be named, but anyone enrolled can be the better match."""
        people = len(self.profiles)
        if candidates is not None:
            people = sum(profile.voice_id in candidates for profile in self.profiles)
        if not people:
            return self.nobody(SpeakerStatus.NO_PROFILES)
        if embedding is None or seconds < SHORTEST_SECONDS:
            return self.nobody(SpeakerStatus.TOO_SHORT)
        scores = self.scores(embedding)
        best = int(scores.argmax())
        profile, score = self.profiles[best], float(scores[best])
        unknown = replace(self.nobody(SpeakerStatus.UNKNOWN), score=score)
        if (
            (candidates is None or profile.voice_id in candidates)
            and score >= self.required(language, seconds, np.delete(scores, best), people)
            and self._leads(scores, best)
        ):
            return replace(
                unknown,
                status=SpeakerStatus.IDENTIFIED,
                voice_id=profile.voice_id,
                name=profile.name,
                attributes=deepcopy(profile.attributes),
            )
        return unknown

    def shortfalls(self, embedding: Floats, seconds: float) -> Floats:
        """How far the voice is from being named as each person, in any language."""
        scores = self.scores(embedding)
        return np.float32(self.required(None, seconds, np.sort(scores)[:-1], len(scores))) - scores

    def _leads(self, scores: Floats, best: int) -> bool:
        margins = np.full(len(scores), tuning_of(self.space).margin)
        if alike := self.profiles[best].sounds_like:
            margins[[profile.voice_id in alike for profile in self.profiles]] *= _LOOKALIKE_MARGIN
        margins[best] = 0
        return bool((scores[best] - scores >= margins).all())
