"""Keeps the roster in step with the store."""

import numpy as np

from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.speakers.calibration import Calibration, built_in_calibration
from voxken.speakers.matching import Roster
from voxken.speakers.references import ReferenceMaker
from voxken.store.profiles import ProfileStore


class RosterCache:
    """Runs on the speaker lane."""

    def __init__(self, store: ProfileStore, maker: ReferenceMaker) -> None:
        self._store, self._maker = store, maker
        self._built_in = built_in_calibration(maker.space.family)
        self._revision: object = None
        self.empty = self._roster = Roster(maker.space, (), np.zeros(0, np.float32), self._built_in)

    def roster(self, cancel: CancelToken) -> Roster:
        """Everyone enrolled. Missing references are made first: a partial set could misname."""
        maker = self._maker
        while (revision := self._store.revision()) != self._revision:
            stored = self._store.snapshot(maker.space_id)
            voice_ids = [profile.voice_id for profile in stored.profiles]
            if missing := [voice_id for voice_id in voice_ids if voice_id not in stored.references]:
                for voice_id in missing:
                    self._embed_again(voice_id, cancel)
                continue
            references = np.array([stored.references[each] for each in voice_ids], np.float32)
            own = self.stored_calibration()
            calibration = Calibration.from_json(own, self._built_in) if own else self._built_in
            self._roster = Roster(maker.space, stored.profiles, references, calibration)
            self._revision = revision
        return self._roster

    def sets_of(self, voice_id: str) -> tuple[Audio, ...]:
        """Newest first."""
        recordings = self._store.recordings(voice_id)
        return recordings.sets if recordings else ()

    def stored_calibration(self) -> str | None:
        return self._store.calibration(self._maker.calibration_id)

    def store_calibration(self, calibration: Calibration | None) -> None:
        text = calibration.to_json() if calibration else None
        self._store.set_calibration(self._maker.calibration_id, text)

    def _embed_again(self, voice_id: str, cancel: CancelToken) -> None:
        if recordings := self._store.recordings(voice_id):
            reference = self._maker.reference(recordings.sets, cancel)
            self._store.add_reference(voice_id, self._maker.space_id, reference, recordings.version)
