"""`Voxken.profiles`: the enrolled people. Only export and import load a model."""

import builtins
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxken.core.enrolment import EnrollmentOptions
from voxken.core.profile import Profile
from voxken.profiles.edits import edited, renamed
from voxken.store.profiles import ProfileStore

if TYPE_CHECKING:
    from voxken.enrolment.enroller import Enroller


class Profiles:
    """Wherever a person is asked for, their name (in any case) or their Voice ID will do."""

    def __init__(self, store: ProfileStore, enroller: Callable[[], "Enroller"]) -> None:
        self._store, self._enroller = store, enroller

    def list(self) -> builtins.list[Profile]:
        return self._store.profiles()

    def get(self, person: str) -> Profile:
        return self._store.get(person)

    def rename(self, person: str, name: str) -> Profile:
        return self.update(person, name=name)

    def update(
        self,
        person: str,
        *,
        name: str | None = None,
        spoken_names: Mapping[str, str | None] | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Profile:
        """Merge the given keys. None silences a spoken name and removes an attribute."""

        def changed(profile: Profile) -> Profile:
            named = profile if name is None else renamed(profile, name)
            return edited(named, spoken_names or {}, attributes or {})

        return self._store.change(person, changed)

    def forget(self, person: str) -> Profile:
        return self._store.forget(person)

    def export(self, person: str, folder: str | os.PathLike[str]) -> Path:
        """Write `folder/<VOICE_ID>/`, which holds the person's voice."""
        from voxken.profiles.transfer import export_profile

        profile, enroller = self.get(person), self._enroller()
        with enroller.checker.job(None) as cancel:
            return export_profile(self._store, enroller, profile, Path(folder), cancel)

    def import_(
        self,
        folder: str | os.PathLike[str],
        *,
        replace: bool = False,
        different_person: bool = False,
    ) -> Profile:
        """Read one person's folder: an export, or just recordings."""
        from voxken.profiles.transfer import import_profile

        options = EnrollmentOptions(replace, different_person=different_person)
        enroller = self._enroller()
        with enroller.checker.job(None) as cancel:
            return import_profile(self._store, enroller, Path(folder), options, cancel)
