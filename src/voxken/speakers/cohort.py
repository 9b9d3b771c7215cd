"""Typical voices of every kind. They show how much of a score is only the kind of voice.

Two children, or two people on a telephone, score high against each other, and both also score high
against the cohort's children or telephones.
"""

from dataclasses import dataclass
from typing import IO

import numpy as np

from voxken.core.audio import Floats

CONDITIONS = ("distance", "narrowband")  # of a turn
KINDS = ("english", "korean", "accents", "children")  # of a person; they may be like none
TERMS = (
    *CONDITIONS, *KINDS,
    "turn_x_person", "turn_crowd", "person_crowd", "person_nearest", "neighbours",
)  # fmt: skip

_NEAREST, _NEIGHBOURS, _CROWD = 2, 4, 8  # counts of cohort vectors


@dataclass(frozen=True, slots=True, eq=False)
class Cohort:
    vectors: Floats  # [voice, dimension]; each is the mean of five people
    probes: Floats  # [dimension + 1, probe]: a linear estimate of each of `CONDITIONS` and `KINDS`

    def terms(self, turns: Floats, references: Floats) -> Floats:
        """[pair, `TERMS`], for rows of turns and references. One turn serves every reference."""
        to_turn, to_person = self._cosines(turns), self._cosines(references)
        order = np.argsort(-to_person, axis=1)[:, :_CROWD]
        person = np.take_along_axis(to_person, order, axis=1)
        turn = -np.sort(-to_turn, axis=1)[:, :_CROWD]
        columns = (
            *self._estimates(turns)[: len(CONDITIONS)],
            *self._estimates(references)[len(CONDITIONS) :],
            turn[:, :_NEAREST].mean(axis=1) * person[:, :_NEAREST].mean(axis=1),
            turn.mean(axis=1),
            person.mean(axis=1),
            person[:, :_NEAREST].mean(axis=1),
            np.take_along_axis(to_turn, order[:, :_NEIGHBOURS], axis=1).mean(axis=1),
        )
        return np.stack(np.broadcast_arrays(*columns), axis=1).astype(np.float32)

    def save(self, file: IO[bytes]) -> None:
        np.save(file, self.vectors.astype(np.float16))
        np.save(file, self.probes.astype(np.float32))

    @classmethod
    def load(cls, file: IO[bytes]) -> "Cohort":
        return cls(np.load(file).astype(np.float32), np.load(file))

    def _estimates(self, rows: Floats) -> Floats:
        return np.asarray(np.clip(rows @ self.probes[:-1] + self.probes[-1], 0, 1).T)

    def _cosines(self, rows: Floats) -> Floats:
        # For a turn's few rows, BLAS would cost more by waking its threads than it saves.
        return np.asarray(np.einsum("rd,vd->rv", rows, self.vectors, optimize=len(rows) > 16))
