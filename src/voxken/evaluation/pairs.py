"""Simulated households as a table: each row is a turn, and the member who is nearest to it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import Floats
from voxken.evaluation.trials import Member, Trial
from voxken.speakers.calibration import RIVALS, terms_of
from voxken.speakers.cohort import Cohort

Indices = NDArray[np.intp]

_AS_STRANGER, _AS_OWNER = 12, 3  # households drawn for each turn


@dataclass(frozen=True, slots=True, eq=False)
class Pairs:
    trial: Indices
    member: Indices
    score: Floats
    rivals: Floats
    people: Indices
    is_owner: NDArray[np.bool_]

    def where(self, kept: NDArray[np.bool_]) -> "Pairs":
        return Pairs(*(getattr(self, each.name)[kept] for each in fields(self)))


class Scores:
    """Every trial's main voice against every member."""

    def __init__(
        self, trials: Sequence[Trial], members: Sequence[Member], same_voice: float
    ) -> None:
        """Two members whose references are as alike as `same_voice` are never strangers."""
        self.trials, self.members = trials, members
        self.turns = np.array([trial.voices[0].embedding for trial in trials], np.float32)
        self.seconds = np.array([trial.voices[0].seconds for trial in trials])
        self.references = np.array([member.reference for member in members], np.float32)
        self.cosines = self.turns @ self.references.T
        speakers = np.array([member.speaker for member in members])
        self.is_own = np.array([trial.clip.speaker for trial in trials])[:, None] == speakers
        is_alike = self.references @ self.references.T >= same_voice
        self.is_other = ~self.is_own & ~(self.is_own @ is_alike)

    def households(self, trials: Indices, pool: Indices, size: int) -> Pairs:
        """Each trial in random households of `size` from `pool`, as a stranger and as an owner."""
        random = np.random.default_rng(size)
        is_owner = np.tile(np.arange(_AS_STRANGER + _AS_OWNER) < _AS_OWNER, len(trials))
        trial = np.repeat(trials, _AS_STRANGER + _AS_OWNER)
        is_own, is_other = (mask[np.ix_(trial, pool)] for mask in (self.is_own, self.is_other))
        # The lowest keys make the household: the speaker first, if an owner, then any others.
        keys = np.where(is_other, random.random(is_other.shape), np.inf)
        keys[is_own & is_owner[:, None]] = -1
        drawn = np.argsort(keys, axis=1)[:, :size]
        keys = np.take_along_axis(keys, drawn, axis=1)
        is_possible = np.isfinite(keys[:, -1]) & ((keys[:, 0] < 0) == is_owner)
        scores = self.cosines[trial[:, None], pool[drawn]]
        rows, best = np.arange(len(trial)), np.where(is_owner, 0, scores.argmax(axis=1))
        score = scores[rows, best]
        leading = np.sort(scores, axis=1)[:, -RIVALS - 1 :]
        rivals = leading.sum(axis=1) - np.maximum(score, leading[:, 0])
        people = np.full(len(trial), drawn.shape[1])
        pairs = Pairs(trial, pool[drawn[rows, best]], score, rivals, people, is_owner)
        return pairs.where(is_possible)

    def terms(self, pairs: Pairs, cohort: Cohort | None) -> Floats:
        turns, references = self.turns[pairs.trial], self.references[pairs.member]
        seconds = self.seconds[pairs.trial]
        return terms_of(turns, references, seconds, pairs.rivals, pairs.people, cohort)
