"""Telling speech from a noise that Whisper has put into words, with one logistic regression.

`scripts/fit_noise_score.py` fits the weights, and judges them on speakers and kinds of noise that
the fit has not seen.
"""

import math
from typing import NamedTuple

_SUREST = 1e-3  # no single probability may outvote everything else


class Evidence(NamedTuple):
    detector: float  # the log odds of speech, from the speech detector
    caption: float  # the log odds that the text would begin like "[barking]", were that allowed
    no_speech: float  # the probability of Whisper's own token for it
    brevity: float  # one over the number of different words: a bark becomes "Hey, hey, hey"
    looped: float  # 1 if the decoder had to be stopped


WEIGHTS = Evidence(detector=0.75, caption=-1.34, no_speech=-3.83, brevity=-3.37, looped=-2.61)
BIAS = 1.08


def is_speech(evidence: Evidence) -> bool:
    return BIAS + sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True)) > 0


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _SUREST), 1 - _SUREST)
    return math.log(bounded / (1 - bounded))
