"""How long turns take on this machine."""

import time
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from voxken.app import Voxken
from voxken.audio.decode import AudioSource
from voxken.core.turn import Turn
from voxken.engines.speaker.npu import htp

STAGES = ("stt", "speaker", "join", "total")


def measure_latency(voxken: Voxken, sources: Sequence[AudioSource], rounds: int) -> dict[str, Any]:
    """The first turn, then P50 and P95 in ms. The modes alternate, so drift hits both alike."""
    start = time.perf_counter()
    first = voxken.turn(sources[0])
    cold = {
        **first.timings_ms,
        "load": 1000 * (time.perf_counter() - start) - first.timings_ms["total"],
    }
    turns: dict[str, list[Turn]] = {"parallel": [], "serial": []}
    for _, source, mode in product(range(rounds), sources, turns):
        turns[mode].append(voxken.turn(source, serial=mode == "serial"))
    return {
        mode: {
            "mode": mode,
            "timings_ms": {stage: _ranks([t.timings_ms[stage] for t in own]) for stage in STAGES},
            "cold_ms": {stage: round(time, 1) for stage, time in cold.items()},
            "stt": voxken.describe_recognizer(),
            "speaker_providers": sorted({turn.speaker.provider for turn in own}),
            "is_emulated": htp.is_emulated() and any(t.speaker.provider == "qnn" for t in own),
        }
        for mode, own in turns.items()
    }


def _ranks(times: list[float]) -> dict[str, float]:
    return {f"p{rank}": round(float(np.percentile(times, rank)), 1) for rank in (50, 95)}
