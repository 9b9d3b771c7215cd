"""A model on the GPU, with the CPU's to take over for good if it fails."""

import logging
from collections.abc import Callable
from typing import Generic, TypeVar

from voxken.core.errors import ModelError, ModelUnavailable

log = logging.getLogger(__name__)

M = TypeVar("M")
T = TypeVar("T")


class Standby(Generic[M]):
    def __init__(self, what: str, on_gpu: Callable[[], M] | None, on_cpu: Callable[[], M]) -> None:
        self._what, self._on_cpu, self._is_on_gpu = what, on_cpu, on_gpu is not None
        self.fallback: str | None = None
        try:
            self.model = (on_gpu or on_cpu)()
        except ModelError as error:
            self._give_up(error)

    def use(self, work: Callable[[M], T]) -> T:
        try:
            return work(self.model)
        except ModelError as error:
            self._give_up(error)
        return work(self.model)

    def _give_up(self, error: ModelError) -> None:
        if not self._is_on_gpu or isinstance(error, ModelUnavailable):
            raise error
        self.fallback, self._is_on_gpu = f"{self._what} runs on cpu, not cuda: {error}", False
        log.warning("%s", self.fallback)
        self.model = self._on_cpu()
