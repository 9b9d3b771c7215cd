"""Keeps the roster in step with the store."""

import numpy as np

from voxken.core.cancel import CancelToken
from voxken.speakers.matching import Roster
from voxken.speakers.references import ReferenceMaker
from voxken.speakers.thresholds import Thresholds
from voxken.speakers.tuning import built_in_thresholds
from voxken.store.profiles import ProfileStore


class RosterCache:
    """Runs on the speaker lane."""

    def __init__(self, store: ProfileStore, maker: ReferenceMaker) -> None:
        self._store, self._maker = store, maker
        self._built_in = built_in_thresholds(maker.space)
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
            own = Thresholds.from_json(stored.calibration) if stored.calibration else None
            thresholds = own.over(self._built_in) if own else self._built_in
            self._roster = Roster(maker.space, stored.profiles, references, thresholds)
            self._revision = revision
        return self._roster

    def _embed_again(self, voice_id: str, cancel: CancelToken) -> None:
        if recordings := self._store.recordings(voice_id):
            reference = self._maker.reference(recordings.sets, cancel)
            self._store.add_reference(voice_id, self._maker.space_id, reference, recordings.version)
