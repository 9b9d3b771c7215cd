"""Choosing the language, from the logits of Whisper's language tokens."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from voxken.core.engines import Hints

_HEAD_START = ((0.8, 1.3, 2, 7, 15), (12, 5, 2.5, 2.5, 0))  # seconds; a preferred language's logits
_EXPECTED_LEAD = ((1.3, 2.5), (3, 1.5))  # seconds; logits more for the expected language
_CLEAR_LEAD = ((1.5, 3.0), (3.5, 0.5))  # seconds of audio, and logits over every other language
_NEAR_MISS = 4.0  # logits behind the chosen language


@dataclass(frozen=True, slots=True)
class Language:
    code: str
    is_clear: bool
    near_miss: str | None  # a likelier one beforehand, which lost narrowly


def choose(logits: Mapping[str, float], hints: Hints, seconds: float) -> Language:
    allowed = hints.languages or tuple(logits)
    favoured = [code for code in (hints.expected, *hints.preferred) if code and code in allowed]
    head_start, expected_lead = (
        float(np.interp(seconds, *curve)) for curve in (_HEAD_START, _EXPECTED_LEAD)
    )
    scores = {
        code: logits[code]
        + head_start * (code in favoured)
        + expected_lead * (code == hints.expected)
        for code in allowed
    }
    chosen = max(scores, key=scores.__getitem__)
    nearest = max(favoured, key=scores.__getitem__, default=chosen)
    # A head start settles doubt, but it is no evidence, so clarity comes from the plain logits.
    best_other = max((logit for code, logit in logits.items() if code != chosen), default=-np.inf)
    return Language(
        chosen,
        is_clear=logits[chosen] - best_other > float(np.interp(seconds, *_CLEAR_LEAD)),
        near_miss=nearest if 0 < scores[chosen] - scores[nearest] < _NEAR_MISS else None,
    )
