"""A model on an accelerator, with the CPU's to take over when it fails."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Generic, TypeVar

from voxken.core.errors import ModelError

log = logging.getLogger(__name__)

M = TypeVar("M")
T = TypeVar("T")


class CpuFallback(Generic[M]):
    """With `retry`, each call tries the accelerator again; otherwise one failure ends its use."""

    def __init__(
        self,
        name: str,
        provider: str,
        load_accelerated: Callable[[], M],
        load_on_cpu: Callable[[], M],
        *,
        retry: bool = False,
    ) -> None:
        self._name, self._provider, self._retry = name, provider, retry
        self._on_cpu = cache(load_on_cpu)
        self._logged: set[str] = set()
        self.accelerated: M | None = None
        self.reason: str | None = None  # why the latest call ran on the CPU, if it should not have
        if provider == "cpu":
            self._on_cpu()
            return
        try:
            self.accelerated = load_accelerated()
        except ModelError as error:
            self._fall_back(error)

    @property
    def model(self) -> M:
        return self.accelerated or self._on_cpu()

    def run(self, work: Callable[[M], T]) -> T:
        if self.accelerated:
            try:
                result, self.reason = work(self.accelerated), None
                return result
            except ModelError as error:
                self._fall_back(error)
        return work(self._on_cpu())

    def _fall_back(self, error: ModelError) -> None:
        if not self._retry:
            self.accelerated = None
        self._on_cpu()  # first: a model that cannot be had at all is an error, not a fallback
        self.reason = f"{self._name} runs on cpu, not {self._provider}: {error}"
        if self.reason not in self._logged:
            self._logged.add(self.reason)
            log.warning("%s", self.reason)
