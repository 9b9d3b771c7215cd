"""The encoder's input, with Whisper's padding to 30 s reduced to a few dozen positions.

Whisper loops when its padding is cut off, for two reasons, and each has a cheap stand-in:

- Most padding positions are nearly alike. One live position stands for each group of them, and
  counts in every softmax as the whole group would.
- About a hundred, at fixed places, are attention sinks: they draw most of the attention that goes
  to the padding, and hold almost nothing of the audio. Their keys and values are measured once,
  at conversion, and frozen into the graph.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxken.audio.spectrum import FRAME, HOP, MelBank
from voxken.core.audio import SAMPLE_RATE, Floats

POSITIONS = 1500
POSITION_SECONDS = 2 * HOP / SAMPLE_RATE

_MARGIN = 25  # positions after the audio that stay one by one
_GROUPS = 16
_BRIEF = 65  # positions: 1.3 s
_TAIL = FRAME + 8 * HOP  # enough silence that the last row but one sees nothing else
_TOLERANCE = 0.04  # for merging positions; 0.07 adds a point of errors to Korean and to accents
_ABSENT = 1e-30  # the weight of a sink group whose members are all live


class Padding:
    def __init__(self, bank: MelBank, sink_groups: NDArray[np.int64]) -> None:
        self._bank = bank
        self._sink_groups = sink_groups  # for each position, its frozen group or -1

    def feeds(self, samples: Floats, *, pooled: bool) -> dict[str, NDArray[Any]]:
        heard = len(samples) // (2 * HOP)
        # A single word leans on its padding most, and leaves the time to compute more of it.
        is_brief = heard <= _BRIEF
        margin, groups = (2 * _MARGIN, 2 * _GROUPS) if is_brief else (_MARGIN, _GROUPS)
        rows = min(POSITIONS, (len(samples) + _TAIL) // (2 * HOP) + 1) if pooled else POSITIONS
        kept = min(POSITIONS, heard + margin) if pooled else POSITIONS
        beyond = np.arange(kept, POSITIONS)
        plain, sinks = beyond[self._sink_groups[kept:] < 0], beyond[self._sink_groups[kept:] >= 0]
        live, frozen = (sinks, sinks[:0]) if is_brief else (sinks[:0], sinks)
        # Groups grow with distance, since the positions nearest the audio differ most.
        edges = np.array(sorted({round(len(plain) * (n / groups) ** 2) for n in range(groups + 1)}))
        positions = np.concatenate([np.arange(kept), live, plain[(edges[:-1] + edges[1:]) // 2]])
        counts = np.bincount(self._sink_groups[frozen], minlength=self._sink_groups.max() + 1)
        return {
            "mel": self.log_mel(samples, 2 * rows),
            # All silent rows are the same, but for the last, which sees the convolutions' edge.
            "rows": np.where(positions == POSITIONS - 1, rows - 1, np.minimum(positions, rows - 2)),
            "positions": positions.astype(np.float32),
            "counts": np.concatenate([np.ones(kept + len(live)), np.diff(edges)], dtype=np.float32),
            "sink_counts": np.maximum(counts, _ABSENT).astype(np.float32),
            "tolerance": np.array([_TOLERANCE if pooled else -np.inf], np.float32),
        }

    def log_mel(self, samples: Floats, frames: int) -> Floats:
        """The first `frames` of Whisper's features for `samples` followed by silence."""
        heard = min(frames, (len(samples) + FRAME) // HOP + 2)
        filled = np.pad(samples, (0, max(0, heard * HOP - len(samples))))
        power = np.zeros((frames, len(self._bank)), np.float32)
        power[:heard] = self._bank.centred_power(filled)[:heard]
        mel = np.log10(np.maximum(power, 1e-10))
        return np.asarray((np.maximum(mel, mel.max() - 8) + 4) / 4, np.float32)
