"""The parts that the speaker lane owns, wired together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from voxken.core.cancel import CancelToken
from voxken.core.engines import Embedder, Segmenter, SpeechDetector
from voxken.runtime.cpu_fallback import CpuFallback
from voxken.speakers.diarization import Diarizer
from voxken.speakers.matching import Roster
from voxken.speakers.references import ReferenceMaker
from voxken.speakers.roster_cache import RosterCache
from voxken.speakers.tuning import ModelTuning
from voxken.store.profiles import ProfileStore

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class SpeakerBackend:
    """Everything here is in one embedding space."""

    detector: SpeechDetector
    diarizer: Diarizer
    maker: ReferenceMaker
    rosters: RosterCache

    @classmethod
    def of(
        cls,
        detector: SpeechDetector,
        segmenter: Segmenter,
        embedder: Embedder,
        store: ProfileStore,
        threads: int = 1,
    ) -> "SpeakerBackend":
        maker = ReferenceMaker(embedder, detector, threads)
        return cls(detector, Diarizer(segmenter, embedder), maker, RosterCache(store, maker))

    @property
    def space_id(self) -> str:
        return self.maker.space_id

    @property
    def tuning(self) -> ModelTuning:
        return self.diarizer.tuning

    @property
    def empty_roster(self) -> Roster:
        return self.rosters.empty

    def roster(self, cancel: CancelToken) -> Roster:
        return self.rosters.roster(cancel)


class SpeakerBackends:
    """The CPU's backend, and an accelerator's if one was asked for. Runs on the speaker lane."""

    def __init__(
        self, cpu: SpeakerBackend, provider: str, load: Callable[[], SpeakerBackend]
    ) -> None:
        self.cpu = cpu
        self._fallback = CpuFallback("the speaker model", provider, load, lambda: cpu, retry=True)

    def measure(
        self, work: Callable[[SpeakerBackend], T], cancel: CancelToken
    ) -> tuple[T, str | None]:
        """All of `work` in one space, and why that is the CPU's if it should not be."""
        if self._fallback.accelerated:
            self.cpu.roster(cancel)  # kept up to date, so that falling back costs no wait
        return self._fallback.run(work), self._fallback.reason
