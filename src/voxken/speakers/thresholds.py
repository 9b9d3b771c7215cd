"""How high a score must be, given how high strangers score.

Strangers score higher in some languages, and on longer speech. For each language and duration,
the upper tail of their scores is described by a normal curve; the threshold is the point on it
that leaves the accepted false-accept rate, shared among the people enrolled.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from voxken.core.audio import Floats

# A small household gets no laxer threshold: one lookalike neighbour would be its whole rate.
HOUSEHOLD = 5

# Owners clear the bar with ease on longer speech, so only part of the allowed risk is taken there.
_RISK_TAKEN = ((1.0, 3.0), (1.0, 0.5))  # seconds, share
_FEW = 1.5
_CROWD_WEIGHT = 0.5
_CROWD_SLACK = 0.08  # from this far under the strangers' mean, so that most turns feel it
_TAIL = (0.9, 0.995)


Tail = tuple[float, float]  # the centre and the spread of a normal curve


def fit_tail(scores: ArrayLike) -> Tail:
    low, high = np.quantile(np.asarray(scores), _TAIL).tolist()
    z_low, z_high = map(NormalDist().inv_cdf, _TAIL)
    spread = (high - low) / (z_high - z_low)
    return round(low - spread * z_low, 4), round(spread, 4)


@dataclass(frozen=True, slots=True)
class StrangerScores:
    """Strangers against one reference, on `seconds` of speech."""

    seconds: float
    mean: float
    alone: Tail
    in_household: Tail  # less `crowding`


@dataclass(frozen=True, slots=True)
class Thresholds:
    far: float  # the share of a stranger's turns that may get a name
    languages: Mapping[str, tuple[StrangerScores, ...]]

    def required(self, language: str | None, seconds: float, others: Floats, people: int) -> float:
        """The score to beat. `others` are the same voice's scores against everyone else.

        A language that is unknown, or was not fitted, gets the strictest.
        """
        far = self.far * float(np.interp(seconds, *_RISK_TAKEN))
        known = self.languages.get(language or "")
        return max(
            _required(rows, far, seconds, others, people)
            for rows in ([known] if known else self.languages.values())
        )

    def over(self, base: "Thresholds | None") -> "Thresholds":
        """These, with `base` for the languages that they lack."""
        return Thresholds(self.far, {**(base.languages if base else {}), **self.languages})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Thresholds":
        fields = json.loads(text)
        return cls(
            fields["far"],
            {
                language: tuple(
                    StrangerScores(
                        row["seconds"], row["mean"], tuple(row["alone"]), tuple(row["in_household"])
                    )
                    for row in rows
                )
                for language, rows in fields["languages"].items()
            },
        )


def crowding(others_total: ArrayLike, others: int, stranger_mean: float) -> Floats:
    """How far the bar rises for a voice that resembles everyone, as a shared microphone does.

    It never falls: low scores against the others may only mean that they speak another language.
    """
    excess = np.maximum(0, np.asarray(others_total) - others * (stranger_mean - _CROWD_SLACK))
    return np.asarray(_CROWD_WEIGHT * excess / (others + 1), np.float32)


def _required(
    rows: tuple[StrangerScores, ...], far: float, seconds: float, others: Floats, people: int
) -> float:
    lengths = [row.seconds for row in rows]

    def bar(tails: list[Tail], rate: float) -> float:
        z = NormalDist().inv_cdf(1 - rate)
        rising = np.maximum.accumulate([centre + z * spread for centre, spread in tails])
        return float(np.interp(seconds, lengths, rising))

    mean = float(np.interp(seconds, lengths, [row.mean for row in rows]))
    in_household = bar([row.in_household for row in rows], far / max(people, HOUSEHOLD))
    # Crowding says little when few are enrolled, or few of them share the stranger's language.
    alone = bar([row.alone for row in rows], far / _FEW)
    return max(alone, in_household + float(crowding(others.sum(), len(others), mean)))
