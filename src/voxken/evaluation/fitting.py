"""Finding the weights of the bar: few owners missed, and few strangers named in any condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from voxken.core.audio import Floats
from voxken.evaluation.pairs import Indices, Pairs
from voxken.speakers.calibration import TERMS, Calibration

Doubles = NDArray[np.float64]

HEADROOM = 0.6  # of the rate asked for is spent: single conditions and new speakers vary around it

_SOFTNESS = 0.02  # in cosine; a decision is smoothed over this much, so that it has a gradient
_STRANGER_COST = 0.015  # in owners missed, for strangers named at the rate; it grows as the square
_ROUNDS = 3
_RATES = 4.0  # the bar's slope is measured between the rate and this many times it


@dataclass(frozen=True, slots=True, eq=False)
class Setting:
    """One kind of household, such as five children."""

    name: str
    pairs: Pairs
    terms: Floats
    conditions: Indices  # of each pair
    leeway: float = 1.0  # times the rate that other settings may have
    weight: float = 1.0  # how much it counts beside them


def fit(settings: Sequence[Setting], far: float, start: Calibration, pull: float) -> Calibration:
    """`pull` keeps the weights near `start`'s where the data say little."""
    first = np.array([start.weights.get(term, 0.0) for term in TERMS])
    level = np.eye(len(TERMS))[0]
    first += level * _rise_for(settings, first, rate := HEADROOM * far)
    weights, pressed = first, settings
    for _ in range(_ROUNDS):  # a setting that is still over its rate counts for more in the next
        weights = _minimised(pressed, rate, weights, first, pull)
        excess = (max(1, _rate_of(each, weights) / (rate * each.leeway)) for each in settings)
        pressed = [
            replace(s, leeway=s.leeway / e**1.5) for s, e in zip(pressed, excess, strict=True)
        ]
    weights += level * _rise_for(settings, weights, rate)
    rises = ([_rise_for([each], weights, r) for r in (rate, _RATES * rate)] for each in settings)
    per_log_far = np.median([strict - lax for strict, lax in rises]) / np.log(_RATES)
    return Calibration(
        far,
        dict(zip(TERMS, weights.round(4).tolist(), strict=True)),
        round(float(per_log_far), 4),
        _odds(settings, weights) or start.odds,
        start.conversation,
        start.cohort,
    )


def _rise_for(settings: Sequence[Setting], weights: Doubles, rate: float) -> float:
    """What to add to the bar, so that the worst setting names strangers at `rate`."""
    return max(
        float(np.quantile(_margins(s, weights)[~s.pairs.is_owner], 1 - min(0.5, rate * s.leeway)))
        for s in settings
    )


def _margins(setting: Setting, weights: Doubles) -> Doubles:
    return np.asarray(setting.pairs.score - setting.terms @ weights)


def _rate_of(setting: Setting, weights: Doubles) -> float:
    return float(np.mean(_margins(setting, weights)[~setting.pairs.is_owner] >= 0))


def _minimised(
    settings: Sequence[Setting], rate: float, start: Doubles, anchor: Doubles, pull: float
) -> Doubles:
    scores = np.concatenate([s.pairs.score for s in settings])
    terms = np.concatenate([s.terms for s in settings])
    is_owner = np.concatenate([s.pairs.is_owner for s in settings])
    sizes = [len(s.terms) for s in settings]
    limits = np.repeat([rate * s.leeway for s in settings], sizes)
    weights = np.repeat([s.weight for s in settings], sizes)
    cells = np.concatenate([s.conditions * len(settings) + n for n, s in enumerate(settings)])
    cells = np.unique(cells, return_inverse=True)[1]
    # Every condition of a setting counts alike, however many turns it has.
    peers = np.bincount(2 * cells + is_owner)[2 * cells + is_owner]
    shares = np.where(is_owner, weights, np.sqrt(weights) / limits) / peers  # rates get squared
    count = cells.max() + 1
    # The terms are strongly correlated, so the search moves along whitened ones.
    sample = terms[:: 1 + len(terms) // 50_000].astype(float)
    moments = sample.T @ sample / len(sample) + 1e-4 * np.eye(len(start))
    axes = _SOFTNESS * np.linalg.inv(np.linalg.cholesky(moments)).T

    def cost(steps: Doubles) -> tuple[float, Doubles]:
        tried = start + axes @ steps
        named = expit((scores - terms @ tried.astype(np.float32)) / _SOFTNESS)
        rates = np.bincount(cells, named * shares * ~is_owner)
        value = ((1 - named) * shares * is_owner).sum() + _STRANGER_COST * (rates**2).sum()
        slopes = np.where(is_owner, 1, -2 * _STRANGER_COST * rates[cells]) * shares
        gradient = (slopes * named * (1 - named)).astype(np.float32) @ terms / (count * _SOFTNESS)
        moved = tried - anchor
        return value / count + pull * moved @ moved, axes.T @ (gradient + 2 * pull * moved)

    steps = minimize(cost, np.zeros(len(start)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return np.asarray(start + axes @ steps)


def _odds(settings: Sequence[Setting], weights: Doubles) -> tuple[float, float] | None:
    """Logistic regression on the margin, as if half of all turns were strangers'."""
    margins = np.concatenate([_margins(s, weights) for s in settings])
    is_owner = np.concatenate([s.pairs.is_owner for s in settings])
    if not is_owner.any():
        return None
    signs, shares = np.where(is_owner, 1, -1), 1 / np.bincount(is_owner)[is_owner.astype(int)]

    def loss(odds: Doubles) -> float:
        likelihood = shares @ log_expit(signs * (odds[0] + odds[1] * margins))
        return float(1e-6 * odds[1] ** 2 - likelihood)  # finite, even if no scores overlap

    at_bar, slope = minimize(loss, [3, 25], method="BFGS").x.round(2).tolist()
    return at_bar, slope
