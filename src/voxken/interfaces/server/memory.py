"""The server's memory: what clients may hold, what is left, and giving it back."""

import asyncio
import ctypes
import mmap
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path
from typing import Self

from voxken.core.errors import VoxkenError
from voxken.interfaces.server.failures import OUT_OF_MEMORY, Busy, Refused
from voxken.runtime.session import shrink_pool_at_next_run

_SMALL = 1 << 20  # bytes that a client may always hold, so that short turns get through
_WORTH_RELEASING = 8 << 20
_SETTLE_SECONDS = 1.5
# Other allocators give memory back by themselves.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


class Memory:
    """Used on the event loop only. `rehearse` runs a short turn."""

    def __init__(self, limit: int, rehearse: Callable[[], object]) -> None:
        self.limit, self.held = limit, 0
        self._rehearse = rehearse
        self._timer: asyncio.TimerHandle | None = None
        if _GLIBC:  # or each thread gets a heap of its own, whose end `malloc_trim` cannot free
            _GLIBC.mallopt(_M_ARENA_MAX, 1)

    def hold(self) -> "Hold":
        return Hold(self)

    def release_soon(self) -> None:
        """For the end of a large job. Small ones keep their memory, which makes the next faster."""
        if self._timer:
            self._timer.cancel()
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(_SETTLE_SECONDS, loop.run_in_executor, None, self._release)

    def _release(self) -> None:
        shrink_pool_at_next_run()
        with suppress(VoxkenError, MemoryError):
            self._rehearse()  # takes back what a short turn needs, before a client waits for it
        if _GLIBC:
            _GLIBC.malloc_trim(0)


class Hold:
    """The bytes of one client's upload or buffered audio."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._size = memory, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def add(self, size: int) -> None:
        memory = self._memory
        if self._size + size > _SMALL:
            if memory.held - self._size > memory.limit:
                raise Busy("the server holds its limit of audio; try again shortly")
            require(size)
        self._size += size
        memory.held += size

    def release(self, size: int | None = None) -> None:
        """That many bytes, or all."""
        size = self._size if size is None else size
        if size > _SMALL and self._memory.held > _WORTH_RELEASING:
            self._memory.release_soon()
        self._memory.held -= size
        self._size -= size


def require(size: int) -> None:
    """Refuse work that may not fit: native code would crash, or the container be killed."""
    if available() < size + (32 << 20):
        raise Refused(OUT_OF_MEMORY)


def available() -> float:
    """The bytes left under this process's limits and its container's."""
    if sys.platform != "linux":
        return inf
    import resource

    left = [inf]
    for kind, column in ((resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            pages = int(Path("/proc/self/statm").read_text().split()[column])
            left.append(limit - pages * mmap.PAGESIZE)
    if group := _limited_cgroup():
        used = dict(map(str.split, (group[0] / "memory.stat").read_text().splitlines()))
        left.append(group[1] - int(used["anon"]))  # the kernel drops cached files when it must
    return min(left)


@cache
def _limited_cgroup() -> tuple[Path, int] | None:
    """As Docker's `--memory` and systemd's `MemoryMax` make."""
    with suppress(OSError, ValueError):  # there is none, or its limit is "max"
        folder = Path(
            "/sys/fs/cgroup", Path("/proc/self/cgroup").read_text().split(":/")[-1].strip()
        )
        return folder, int((folder / "memory.max").read_text())
    return None
