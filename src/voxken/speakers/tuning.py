"""What is known of each speaker model's scores."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from voxken.core.engines import Space
from voxken.speakers.thresholds import Thresholds

UNCALIBRATED_THRESHOLD = 0.45


@dataclass(frozen=True, slots=True)
class ModelTuning:
    min_pair_cosine: float = 0.45  # between any two enrolment sets
    same_person: float = 0.7  # between two references
    margin: float = 0.05  # of the best score over the next
    far_share: float = 0.0  # of a reference that comes from its sets in a made-up room
    brief_share: float = 0.0  # and from its sets a second at a time, as short turns are heard
    most_briefs: int | None = None  # from each set
    same_voice: tuple[float, float, float] = (0.18, 0.27, 0.4)  # in one recording, at 0.5, 1, 3 s

    def same_voice_at(self, seconds: float) -> float:
        return float(np.interp(seconds, (0.5, 1, 3), self.same_voice))


_TUNINGS = {
    "campplus": ModelTuning(same_person=0.65, far_share=0.35, brief_share=0.4),
    # On an NPU a second costs as much as three do, so fewer of them are taken.
    "campplus-w8a16": ModelTuning(same_person=0.65, far_share=0.35, brief_share=0.4, most_briefs=1),
    "ge2e": ModelTuning(0.69, same_person=0.9, margin=0.03, same_voice=(0.48, 0.55, 0.67)),
}


def tuning_of(space: Space) -> ModelTuning:
    return _TUNINGS.get(space.family or "", ModelTuning())


def built_in_thresholds(space: Space) -> Thresholds | None:
    """Fitted by `benchmarks/speakers.py --store`."""
    path = files(__package__) / "calibrations" / f"{space.family}.json"
    return Thresholds.from_json(path.read_text("utf-8")) if path.is_file() else None
