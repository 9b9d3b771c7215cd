"""Telling two stretches of speech apart by how they score against the people who are enrolled.

Two children, or two people in one echoing room, can sound as alike as two stretches of one voice.
But one voice does not match a person well in one stretch and badly in the next.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxken.core.audio import Floats
from voxken.core.engines import Cuts

# From the tuning half of `benchmarks/handovers.py`, where 2% of single voices pass the first.
_SUSPECT, _DIFFERENT = 0.3, 0.4
_SHORTEST, _ENOUGH = 0.65, 2.0  # seconds; a longer stretch scores no more steadily
_HEADROOM = 0.25  # over the usual bar; only long speech scores higher, whoever it is compared with


@dataclass(frozen=True, slots=True, eq=False)
class KnownVoices:
    references: Floats | None
    usual_bar: float  # where neither stretch scores this for anyone, the scores say nothing

    def change_in(self, cuts: Cuts | None, seconds: float) -> float | None:
        """The time at which another voice may take over, in a clip of `seconds`."""
        if cuts is None or not len(cuts.times):
            return None
        shorter = np.minimum(cuts.times, seconds - cuts.times)
        contrast = self._contrast(cuts.before, cuts.after, shorter)
        return float(cuts.times[contrast.argmax()]) if contrast.max() > _SUSPECT else None

    def tell_apart(self, embedding: Floats, others: Floats, seconds: float) -> NDArray[np.bool_]:
        """Which of `others`, all from longer stretches, are a different person."""
        own = np.broadcast_to(embedding, others.shape)
        return (self._contrast(own, others, seconds) > _DIFFERENT) & (seconds >= _SHORTEST)

    def _contrast(self, first: Floats, second: Floats, seconds: ArrayLike) -> Floats:
        """For each pair: by how much each side's best match scores lower on the other side."""
        if self.references is None or not len(self.references):
            return np.zeros(len(first), np.float32)
        # Not `@`: with many profiles, BLAS would wake its threads.
        scores = np.einsum("snd,pd->snp", np.stack([first, second]), self.references)
        best = np.minimum(scores.max(axis=2), self.usual_bar + _HEADROOM)
        opposite = np.take_along_axis(scores[::-1], scores.argmax(axis=2)[..., None], 2)[..., 0]
        fall = np.maximum(0, best - opposite).sum(axis=0)
        steadiness = np.sqrt(np.clip(seconds, 0, _ENOUGH))
        return np.asarray(fall * steadiness * (best.max(axis=0) > self.usual_bar), np.float32)
