"""The measurements behind a turn's name, for evaluation and calibration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from voxken.audio.speech import DetectedSpeech, find_speech
from voxken.core.audio import SAMPLE_RATE, Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.runtime.lanes import Lanes
from voxken.speakers.backends import SpeakerBackend, SpeakerBackends
from voxken.speakers.calibration import Calibration
from voxken.speakers.matching import Roster
from voxken.transcription.identification import Identifier, Measured
from voxken.transcription.turn import TurnEvidence


@dataclass(frozen=True, slots=True)
class Inspector:
    """Everything here is in the embedding space that turns use now."""

    lanes: Lanes
    backends: SpeakerBackends
    measure_turn: Callable[[Audio, Roster | None, CancelToken], TurnEvidence]

    def detect_speech(self, audio: Audio) -> DetectedSpeech:
        return find_speech(audio, self.backends.cpu.detector)

    def evidence(self, audio: Audio, roster: Roster | None = None) -> TurnEvidence:
        """A turn, as if `roster` were enrolled."""
        with self.lanes.job(None) as cancel:
            return self.measure_turn(audio, roster, cancel)

    def voices(self, audio: Audio) -> Measured | None:
        """What `identify` measures; None without speech."""
        with self.lanes.job(None) as cancel:
            return Identifier(self.lanes.speaker, self.backends).measure(audio, cancel)

    def roster(self) -> Roster:
        with self.lanes.job(None) as cancel:
            backend = self._active(cancel)
            return self.lanes.speaker.call(lambda: backend.roster(cancel))

    def reference(self, sets: Sequence[Audio]) -> Floats:
        """What enrolment would store for these sets, without its checks."""
        with self.lanes.job(None) as cancel:
            maker = self._active(cancel).maker
            return self.lanes.speaker.call(lambda: maker.reference(sets, cancel))

    def built_in_calibration(self) -> Calibration:
        return self._active(CancelToken()).empty_roster.calibration

    def stored_calibration(self) -> str | None:
        return self._active(CancelToken()).rosters.stored_calibration()

    def store_calibration(self, calibration: Calibration | None) -> None:
        self._active(CancelToken()).rosters.store_calibration(calibration)

    def _active(self, cancel: CancelToken) -> SpeakerBackend:
        def proved(backend: SpeakerBackend) -> SpeakerBackend:
            if backend is not self.backends.cpu:
                backend.maker.embed_set(Audio(np.zeros(SAMPLE_RATE, np.float32)), cancel)
            return backend

        return self.lanes.speaker.call(lambda: self.backends.measure(proved, cancel))[0]
