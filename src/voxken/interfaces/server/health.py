"""Whether the server can take turns."""

import asyncio
import time
from collections.abc import Callable

from voxken.core.turn import Turn

_RETRY_SECONDS = 1.0


class Health:
    """After a fault it tries a turn of its own, since one odd clip does not make a server sick.

    That also lets it recover after a load balancer has stopped sending it clients.
    """

    def __init__(self, rehearse: Callable[[], Turn]) -> None:
        self._rehearse, self._lock = rehearse, asyncio.Lock()
        self._is_in_doubt, self._retry_at = True, 0.0
        self._fault: str | None = None

    def doubt(self) -> None:
        self._is_in_doubt = True

    async def fault(self) -> str | None:
        async with self._lock:
            if self._is_in_doubt and time.monotonic() >= self._retry_at:
                self._is_in_doubt = False
                self._fault = await self._try_a_turn()
                if self._fault:
                    self._is_in_doubt, self._retry_at = True, time.monotonic() + _RETRY_SECONDS
            return self._fault

    async def _try_a_turn(self) -> str | None:
        try:
            turn = await asyncio.to_thread(self._rehearse)
        except Exception as error:
            return f"a turn fails with {type(error).__name__}"
        return " and ".join(f"the {each.lane} lane fails" for each in turn.errors) or None
