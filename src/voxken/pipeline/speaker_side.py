"""The parts that the speaker lane owns, wired together."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from voxken.core.cancel import CancelToken
from voxken.core.engines import Embedder, Segmenter, SpeechDetector
from voxken.core.errors import ModelError
from voxken.identity.diarization import Diarizer
from voxken.identity.references import ReferenceMaker
from voxken.pipeline.gallery import Gallery
from voxken.store.profiles import ProfileStore

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class SpeakerSide:
    """Everything here is in one embedding space."""

    detector: SpeechDetector
    diarizer: Diarizer
    maker: ReferenceMaker
    gallery: Gallery

    @classmethod
    def of(
        cls,
        detector: SpeechDetector,
        segmenter: Segmenter,
        embedder: Embedder,
        store: ProfileStore,
        threads: int = 1,
    ) -> "SpeakerSide":
        maker = ReferenceMaker(embedder, detector, threads)
        return cls(detector, Diarizer(segmenter, embedder), maker, Gallery(store, maker))


class Sides:
    """The CPU's side, and an accelerator's if one was asked for. Runs on the speaker lane."""

    def __init__(self, cpu: SpeakerSide, provider: str, load: Callable[[], SpeakerSide]) -> None:
        self.cpu, self._provider = cpu, provider
        self.accelerated: SpeakerSide | None = None
        self._fallback: str | None = None
        self._logged: set[str] = set()
        if provider != "cpu":
            try:
                self.accelerated = load()
            except ModelError as error:
                self._fall_back(error)

    def measure(
        self, work: Callable[[SpeakerSide], T], cancel: CancelToken
    ) -> tuple[T, str | None]:
        """All of `work` in one space, and why that is the CPU's if it should not be."""
        if self.accelerated:
            self.cpu.gallery.roster(cancel)  # kept up to date, so that falling back costs no wait
            try:
                return work(self.accelerated), None
            except ModelError as error:
                self._fall_back(error)
        return work(self.cpu), self._fallback

    def _fall_back(self, error: ModelError) -> None:
        self._fallback = f"the speaker model runs on cpu, not {self._provider}: {error}"
        if self._fallback not in self._logged:
            self._logged.add(self._fallback)
            log.warning("%s", self._fallback)
