"""The settings of the NPU. docs/guides/accelerators.md describes each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class NpuOptions:
    companion: bool = True
    cma_reserve_mib: int = 128
