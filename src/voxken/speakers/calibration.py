"""The bar that a cosine must pass for a name, and the confidence that passing it gives.

The bar is a weighted sum of the terms below. `evaluation/fitting.py` finds the weights.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxken.core.audio import Floats
from voxken.speakers import cohort
from voxken.speakers.cohort import Cohort

HOUSEHOLD = 5
RIVALS = HOUSEHOLD - 1  # the best scores after the person's own, which show a shared microphone
TERMS = (
    "constant", "length", "length_squared", "rivals", "absent_rivals", "people",
    *cohort.TERMS, "absent_x_neighbours", "absent_x_narrowband", "rivals_x_person_crowd",
)  # fmt: skip

_LENGTHS = (0.4, 20.0)  # seconds; beyond them, nothing was fitted
_MOST_PEOPLE = 100  # likewise; more people share the rate of this many


def terms_of(
    turns: Floats,
    references: Floats,
    seconds: ArrayLike,
    rivals: ArrayLike,
    people: ArrayLike,
    voices: Cohort | None,
) -> Floats:
    """[pair, `TERMS`]. `rivals` is the sum of the turn's best `RIVALS` scores for other people."""
    length, people = np.log(np.clip(seconds, *_LENGTHS)), np.asarray(people)
    absent = np.maximum(0, HOUSEHOLD - people) / RIVALS
    typical = np.zeros((len(references), len(cohort.TERMS)), np.float32)
    if voices:
        typical = voices.terms(turns, references)
    crowd = np.log(np.clip(people, HOUSEHOLD, _MOST_PEOPLE) / HOUSEHOLD)
    named, mean = dict(zip(cohort.TERMS, typical.T, strict=True)), np.divide(rivals, RIVALS)
    # The cohort and the rivals both measure the kind of voice, so each stands in for the other.
    products = (
        absent * named["neighbours"],
        absent * named["narrowband"],
        mean * named["person_crowd"],
    )
    columns = (1, length, length**2, mean, absent, crowd, *typical.T, *products)
    return np.stack(np.broadcast_arrays(*columns), axis=1).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Calibration:
    far: float | None  # the share of a stranger's turns that may get a name; None if not fitted
    weights: Mapping[str, float]  # by term
    per_log_far: float = 0.0  # how far the bar rises when that share is divided by e
    odds: tuple[float, float] | None = None  # log odds of a right name: at the bar, per cosine
    conversation: float | None = None  # added to the bar when earlier turns help
    cohort: Cohort | None = None

    def bars(
        self, turn: Floats, references: Floats, seconds: float, rivals: ArrayLike, people: int
    ) -> Floats:
        terms = terms_of(turn[None], references, seconds, rivals, people, self.cohort)
        bars = terms @ np.array([self.weights.get(term, 0) for term in TERMS], np.float32)
        return bars + np.float32(self.per_log_far * math.log(max(1, people / _MOST_PEOPLE)))

    def confidences(self, margins: Floats) -> list[float | None]:
        """For each person, from score less bar. With a stranger's, they add up to 1."""
        if self.odds is None:
            return [None] * len(margins)
        odds = np.exp(np.minimum(self.odds[0] + self.odds[1] * margins.astype(float), 50))
        return [*(odds / (1 + odds.sum())).tolist()]

    def at_rate(self, far: float) -> "Calibration":
        rise = self.per_log_far * math.log((self.far or far) / far)
        return replace(self.raised(rise), far=far)

    def raised(self, rise: float) -> "Calibration":
        """A higher bar, with the same confidence for the same score."""
        odds = self.odds and (self.odds[0] + self.odds[1] * rise, self.odds[1])
        weights = {**self.weights, "constant": self.weights["constant"] + rise}
        return replace(self, weights=weights, odds=odds)

    def to_json(self) -> str:
        """Without the cohort, which belongs to the speaker model."""
        names = ("far", "weights", "per_log_far", "odds", "conversation")
        return json.dumps({name: getattr(self, name) for name in names}, indent=1)

    @classmethod
    def from_json(cls, text: str, built_in: "Calibration") -> "Calibration":
        fields = json.loads(text)
        if "languages" in fields:  # the first released form
            return built_in.at_rate(fields["far"]) if built_in.far else _from_tails(fields)
        odds = fields.pop("odds")
        return cls(**fields, odds=odds and tuple(odds), cohort=built_in.cohort)


UNCALIBRATED = Calibration(None, {"constant": 0.45})


@cache
def built_in_calibration(family: str | None) -> Calibration:
    """Fitted by `benchmarks/fit_speakers.py`."""
    folder = files(__package__) / "calibrations"
    if not (path := folder / f"{family}.json").is_file():
        return UNCALIBRATED
    with (folder / f"{family}.cohort").open("rb") as file:
        voices = Cohort.load(file)
    return Calibration.from_json(path.read_text("utf-8"), replace(UNCALIBRATED, cohort=voices))


def _from_tails(fields: Mapping[str, Any]) -> Calibration:
    """A user's own model, with a normal curve for strangers' scores in each language and length."""
    far, rows = fields["far"], [row for own in fields["languages"].values() for row in own]
    deviations = NormalDist().inv_cdf(1 - far / HOUSEHOLD)
    lengths = np.log(np.clip([row["seconds"] for row in rows], *_LENGTHS))
    bars = np.array([row["alone"][0] + deviations * row["alone"][1] for row in rows])
    slope = max(0.0, float(np.polyfit(lengths, bars, 1)[0])) if np.ptp(lengths) else 0.0
    per_log_far = max(row["alone"][1] for row in rows) / deviations  # a normal tail's slope
    weights = {"constant": float((bars - slope * lengths).max()), "length": slope}
    return Calibration(far, {**weights, "people": per_log_far}, per_log_far)
