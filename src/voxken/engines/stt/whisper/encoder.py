"""The encoder, in two graphs. The speaker lane runs beside the first, and ends with it."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.runtime.session import Provider, Session

ENCODER_PARTS = ("encoder-front.onnx", "encoder-back.onnx")


class Encoder:
    def __init__(self, folder: Path, threads: int, provider: Provider) -> None:
        # A graph loses more by sharing a core with that lane than it gains from it. With more
        # than two cores, the first graph ends before the lane does.
        self.threads = max(1, threads - 1), threads - (threads > 2)
        self._front, self._back = (
            Session(folder / name, own, provider, int8=True)
            for name, own in zip(ENCODER_PARTS, self.threads, strict=True)
        )
        self.is_unsigned = self._front.is_unsigned
        self._lock = threading.Lock()  # one clip at a time, which bounds the working memory

    def run(self, feeds: Mapping[str, NDArray[Any]], cancel: CancelToken) -> list[Floats]:
        """Each row's first position, its log weight, and each decoder layer's keys and values."""
        with self._lock:
            positions, counts, states = self._front.run(feeds, cancel, 2)
            given = {**feeds, "states": states, "counts": counts, "positions": positions}
            return self._back.run({name: given[name] for name in self._back.inputs}, cancel, 2)
