"""The measurements behind a turn's name, for evaluation and calibration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from voxken.audio.speech import DetectedSpeech, find_speech
from voxken.core.audio import SAMPLE_RATE, Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.runtime.lanes import Lanes
from voxken.speakers.backends import SpeakerBackend, SpeakerBackends
from voxken.speakers.matching import Roster
from voxken.store.profiles import ProfileStore
from voxken.transcription.turn import TurnEvidence


@dataclass(frozen=True, slots=True)
class Inspector:
    """Everything here is in the embedding space that turns use now."""

    lanes: Lanes
    backends: SpeakerBackends
    store: ProfileStore
    measure_turn: Callable[[Audio, CancelToken], TurnEvidence]

    def detect_speech(self, audio: Audio) -> DetectedSpeech:
        return find_speech(audio, self.backends.cpu.detector)

    def evidence(self, audio: Audio) -> TurnEvidence:
        with self.lanes.job(None) as cancel:
            return self.measure_turn(audio, cancel)

    def roster(self) -> Roster:
        with self.lanes.job(None) as cancel:
            backend = self._active(cancel)
            return self.lanes.speaker.call(lambda: backend.roster(cancel))

    def reference(self, sets: Sequence[Audio]) -> Floats:
        """What enrolment would store for these sets, without its checks."""
        with self.lanes.job(None) as cancel:
            maker = self._active(cancel).maker
            return self.lanes.speaker.call(lambda: maker.reference(sets, cancel))

    def stored_calibration(self) -> str | None:
        return self.store.snapshot(self._active(CancelToken()).space_id).calibration

    def store_calibration(self, text: str | None) -> None:
        self.store.set_calibration(self._active(CancelToken()).space_id, text)

    def _active(self, cancel: CancelToken) -> SpeakerBackend:
        def proved(backend: SpeakerBackend) -> SpeakerBackend:
            if backend is not self.backends.cpu:
                backend.maker.embed_set(Audio(np.zeros(SAMPLE_RATE, np.float32)), cancel)
            return backend

        return self.lanes.speaker.call(lambda: self.backends.measure(proved, cancel))[0]
