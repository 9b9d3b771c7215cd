"""The token embeddings, which stay on disk: a turn reads a few hundred of their 52,000 rows."""

import threading
import weakref
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from voxken.core.audio import Floats

_KEPT_ROWS = 1024


class TokenTable:
    def __init__(self, path: Path) -> None:
        # Only for its layout. Rows read through a map bring their neighbours, and soon all of it.
        mapped = np.load(path, mmap_mode="r")
        start, size, kind = mapped.offset, mapped.strides[0], mapped.dtype
        file, lock = path.open("rb", buffering=0), threading.Lock()
        weakref.finalize(self, file.close)

        @lru_cache(_KEPT_ROWS)
        def row(token: int) -> Floats:
            with lock:
                file.seek(start + token * size)
                return np.frombuffer(file.read(size), kind).astype(np.float32)

        self._row = row

    def rows(self, tokens: Iterable[int]) -> Floats:
        return np.array([self._row(token) for token in tokens])
