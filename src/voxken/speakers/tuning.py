"""What is known of each speaker model's scores."""

from dataclasses import dataclass, replace

import numpy as np

from voxken.core.engines import Space


@dataclass(frozen=True, slots=True)
class ModelTuning:
    min_pair_cosine: float = 0.45  # between any two enrolment sets
    same_person: float = 0.7  # between two references
    margin: float = 0.05  # of the best score over the next
    # The shares of a reference that come from single seconds: as recorded, and from afar.
    brief_shares: tuple[float, float] = (0, 0)
    briefs: int = 2  # of each of those, from each set
    same_voice: tuple[float, float, float] = (0.18, 0.27, 0.4)  # in one recording, at 0.5, 1, 3 s
    usual_bar: float = 0.5  # at 3 s, for the adults that `same_voice` suits

    def same_voice_at(self, seconds: float) -> float:
        return float(np.interp(seconds, (0.5, 1, 3), self.same_voice))


_CAMPPLUS = ModelTuning(same_person=0.65, brief_shares=(0.25, 0.35))
_TUNINGS = {
    "campplus": _CAMPPLUS,
    "campplus-w8a16": replace(_CAMPPLUS, briefs=1),  # on an NPU, a second costs as much as three
    "ge2e": ModelTuning(
        0.69, same_person=0.9, margin=0.03, same_voice=(0.48, 0.55, 0.67), usual_bar=0.84
    ),
}


def tuning_of(space: Space) -> ModelTuning:
    return _TUNINGS.get(space.family or "", ModelTuning())
