"""Telling speech from a noise that Whisper has put into words, with one logistic regression.

`scripts/fit_noise_score.py` fits the weights, and judges them on speakers and kinds of noise that
the fit has not seen.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

_SUREST = 1e-3  # no single probability may outvote everything else
# What Whisper writes for a breath or for silence, since its training subtitles end so.
_SIGN_OFFS = frozenset({"thank you", "thank you very much", "thanks for watching"})


class Evidence(NamedTuple):
    detector: float  # the log odds of speech, from the speech detector
    caption: float  # the log odds that the text would begin like "[barking]", were that allowed
    no_speech: float  # the probability of Whisper's own token for it
    brevity: float  # one over the number of different words: a bark becomes "Hey, hey, hey"
    looped: float  # 1 if the decoder had to be stopped


WEIGHTS = Evidence(detector=0.74, caption=-1.32, no_speech=-3.65, brevity=-3.19, looped=-2.63)
BIAS = 0.96


def is_speech(evidence: Evidence) -> bool:
    return BIAS + sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True)) > 0


def brevity(words: Iterable[str]) -> float:
    """A sign-off is no better evidence of speech than a single word."""
    bare = ["".join(filter(str.isalnum, word.casefold())) for word in words]
    return 1.0 if " ".join(bare) in _SIGN_OFFS else 1 / max(1, len(set(bare)))


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _SUREST), 1 - _SUREST)
    return math.log(bounded / (1 - bounded))
