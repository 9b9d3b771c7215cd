"""Profiles, their enrolment audio and their references, in one SQLite file."""

import json
import secrets
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxken.core.audio import Audio, Floats
from voxken.core.errors import NameTaken, ProfileNotFound, StoreError
from voxken.core.names import name_key
from voxken.core.profile import Profile
from voxken.store.schema import PERSONAL_TABLES, connect


@dataclass(frozen=True, slots=True)
class Recordings:
    sets: tuple[Audio, ...]
    version: str  # changes whenever the sets do


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Everyone and their references, from one transaction."""

    profiles: tuple[Profile, ...]
    references: dict[str, Floats]


class ProfileStore:
    """Safe to share between threads. Each method is one transaction, on the file as it is now."""

    def __init__(self, home: Path) -> None:
        self.path = home / "profiles" / "profiles.db"
        self._lock = threading.RLock()
        self._is_closed, self._openings = False, 0
        with self._explained():
            self._open(check=True)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._db.close()

    def revision(self) -> tuple[int, ...]:
        """Differs after any change, by this process or another."""
        with self._explained():
            db = self._current()
            return self._openings, db.execute("PRAGMA data_version").fetchone()[0], db.total_changes

    def profiles(self) -> list[Profile]:
        with self._transaction():
            return self._profiles()

    def find(self, name_or_id: str) -> Profile | None:
        with self._transaction():
            return self._find(name_or_id)

    def get(self, name_or_id: str) -> Profile:
        with self._transaction():
            return self._get(name_or_id)

    def snapshot(self, space: str) -> Snapshot:
        with self._transaction() as db:
            rows = db.execute(
                "SELECT voice_id, vector FROM voice_references WHERE space=?", [space]
            )
            references = {voice_id: _floats(vector) for voice_id, vector in rows}
            return Snapshot(tuple(self._profiles()), references)

    def calibration(self, space: str) -> str | None:
        with self._transaction() as db:
            query = "SELECT thresholds FROM calibrations WHERE space=?"
            row = db.execute(query, [space]).fetchone()
            return str(row[0]) if row else None

    def recordings(self, voice_id: str) -> Recordings | None:
        with self._transaction() as db:
            if (version := self._sets_version(voice_id)) is None:
                return None
            query = (
                "SELECT samples FROM sets JOIN audio ON id=audio_id "
                "WHERE voice_id=? ORDER BY position"
            )
            sets = tuple(Audio(_floats(row[0])) for row in db.execute(query, [voice_id]))
            return Recordings(sets, version)

    def reference(self, voice_id: str, space: str, version: str) -> Floats | None:
        with self._transaction() as db:
            query = "SELECT vector FROM voice_references WHERE voice_id=? AND space=?"
            row = db.execute(query, [voice_id, space]).fetchone()
            return _floats(row[0]) if row and self._sets_version(voice_id) == version else None

    def create(
        self, profile: Profile, sets: Sequence[Audio], space: str, reference: Floats, *,
        replace: bool = False,
    ) -> None:  # fmt: skip
        """Store a whole profile. With `replace`, it takes the place of one with its Voice ID."""
        with self._writing() as db:
            if replace:
                db.execute("DELETE FROM profiles WHERE voice_id=?", [profile.voice_id])
            elif self._find(profile.voice_id):
                raise NameTaken(f"the Voice ID {profile.voice_id} is already enrolled")
            self._require_free(profile)
            db.execute("INSERT INTO profiles VALUES (?, ?, ?, ?, ?, '')", _row(profile))
            self._write_voice(profile, sets, space, reference)

    def set_voice(
        self, profile: Profile, sets: Sequence[Audio], space: str, reference: Floats, version: str
    ) -> None:
        """Give a profile new sets, unless they have changed since they had `version`."""
        with self._writing():
            if self._sets_version(profile.voice_id) != version:
                raise StoreError("the profile was changed or forgotten meanwhile; start again")
            self._write_voice(profile, sets, space, reference)

    def add_reference(self, voice_id: str, space: str, reference: Floats, version: str) -> None:
        """Does nothing if the sets that `reference` was made from are gone.

        On a read-only home, it is kept in memory.
        """
        with self._transaction("IMMEDIATE"):
            if self._sets_version(voice_id) == version:
                self._insert_reference(voice_id, space, reference)

    def change(self, name_or_id: str, edit: Callable[[Profile], Profile]) -> Profile:
        with self._writing() as db:
            profile = edit(self._get(name_or_id))
            self._require_free(profile)
            voice_id, *fields = _row(profile)
            db.execute(
                "UPDATE profiles SET name=?, name_key=?, spoken_names=?, attributes=? "
                "WHERE voice_id=?",
                [*fields, voice_id],
            )
            return profile

    def forget(self, name_or_id: str) -> Profile:
        """Deleting zeroes a row, but not the stale copies left by balancing a table's pages."""
        with self._writing(foreign_keys=False) as db:  # so each DELETE frees and zeroes every page
            profile = self._get(name_or_id)
            for table, columns in PERSONAL_TABLES.items():
                others = f"SELECT * FROM {table} WHERE ? NOT IN ({columns})"
                db.execute(f"CREATE TEMP TABLE kept AS {others}", [profile.voice_id])
                db.execute(f"DELETE FROM {table}")
                db.execute(f"INSERT INTO {table} SELECT * FROM kept")
                db.execute("DROP TABLE kept")
            self._delete_unused_audio()
            return profile

    def set_calibration(self, space: str, thresholds: str | None) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM calibrations WHERE space=?", [space])
            if thresholds:
                db.execute("INSERT INTO calibrations VALUES (?, ?)", [space, thresholds])

    def _profiles(self, only: str | None = None) -> list[Profile]:
        alike = defaultdict(list)
        for voice_id, other_id in self._db.execute("SELECT * FROM sounds_like"):
            alike[voice_id].append(other_id)
        query = "SELECT voice_id, name, spoken_names, attributes FROM profiles "
        if only is None:
            rows = self._db.execute(query + "ORDER BY name_key")
        else:
            rows = self._db.execute(query + "WHERE voice_id=? OR name_key=?", [only, only])
        return [
            Profile(voice_id, name, json.loads(spoken), json.loads(extra), tuple(alike[voice_id]))
            for voice_id, name, spoken, extra in rows
        ]

    def _find(self, name_or_id: str) -> Profile | None:
        return next(
            iter(self._profiles(name_key(name_or_id).encode(errors="replace").decode())), None
        )

    def _get(self, name_or_id: str) -> Profile:
        if profile := self._find(name_or_id):
            return profile
        raise ProfileNotFound(f"nobody is enrolled as {name_or_id!r}")

    def _require_free(self, profile: Profile) -> None:
        """Names and Voice IDs share one namespace, so that either finds exactly one person."""
        for key in (name_key(profile.name), profile.voice_id):
            if any(other.voice_id != profile.voice_id for other in self._profiles(key)):
                raise NameTaken(f"{profile.name!r} is already enrolled")

    def _sets_version(self, voice_id: str) -> str | None:
        query = "SELECT sets_version FROM profiles WHERE voice_id=?"
        return next((row[0] for row in self._db.execute(query, [voice_id]).fetchall()), None)

    def _write_voice(
        self, profile: Profile, sets: Sequence[Audio], space: str, reference: Floats
    ) -> None:
        db, voice_id = self._db, profile.voice_id
        db.execute("DELETE FROM sets WHERE voice_id=?", [voice_id])
        db.execute("DELETE FROM voice_references WHERE voice_id=?", [voice_id])
        self._delete_unused_audio()
        for position, audio in enumerate(sets):
            row = db.execute("INSERT INTO audio (samples) VALUES (?)", [_blob(audio.samples)])
            db.execute("INSERT INTO sets VALUES (?, ?, ?)", [voice_id, position, row.lastrowid])
        version = secrets.token_hex(8)
        db.execute("UPDATE profiles SET sets_version=? WHERE voice_id=?", [version, voice_id])
        self._insert_reference(voice_id, space, reference)
        for other in profile.sounds_like:
            if other != voice_id and self._sets_version(other):
                pairs = [(voice_id, other), (other, voice_id)]
                db.executemany("INSERT OR IGNORE INTO sounds_like VALUES (?, ?)", pairs)

    def _delete_unused_audio(self) -> None:
        self._db.execute("DELETE FROM audio WHERE id NOT IN (SELECT audio_id FROM sets)")

    def _insert_reference(self, voice_id: str, space: str, reference: Floats) -> None:
        row = (voice_id, space, _blob(reference))
        self._db.execute("INSERT OR IGNORE INTO voice_references VALUES (?, ?, ?)", row)

    def _open(self, *, check: bool) -> None:
        seen = _state_of(self.path)  # first, so that a change meanwhile is noticed next time
        self._db, self._is_writable = connect(self.path, check=check)
        self._seen, self._openings = seen, self._openings + 1

    def _current(self) -> sqlite3.Connection:
        """SQLite would stay on the old file, or on its cached pages, when a backup is put back."""
        if not self._is_closed and (state := _state_of(self.path)) != self._seen:
            self._db.close()
            self._seen = (*self._seen[:1], -1)  # should it fail, every call tries again
            self._open(check=state[:1] != self._seen[:1])
        return self._db

    @contextmanager
    def _writing(self, *, foreign_keys: bool = True) -> Iterator[sqlite3.Connection]:
        with self._transaction("IMMEDIATE", foreign_keys) as db:
            if not self._is_writable:
                raise StoreError(f"cannot change {self.path}: it or its folder is read-only")
            yield db

    @contextmanager
    def _transaction(
        self, kind: str = "DEFERRED", foreign_keys: bool = True
    ) -> Iterator[sqlite3.Connection]:
        with self._explained():
            db = self._current()
            with db:
                if kind == "IMMEDIATE":
                    db.execute(f"PRAGMA foreign_keys = {foreign_keys}")
                db.execute(f"BEGIN {kind}")
                yield db
            if kind == "IMMEDIATE" and (state := _state_of(self.path))[:1] == self._seen[:1]:
                self._seen = state  # our own change

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (OSError, sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
                raise StoreError(f"cannot use {self.path}: {error}") from error
            except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
                raise StoreError(
                    f"{self.path} is damaged ({error}) and was left as it is; "
                    "restore a backup, or move it away to start afresh"
                ) from error


def _state_of(path: Path) -> tuple[int, ...]:
    """First which file it is, then what changes when it is written."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _row(profile: Profile) -> tuple[str, ...]:
    fields = (json.dumps(dict(field)) for field in (profile.spoken_names, profile.attributes))
    return (profile.voice_id, profile.name, name_key(profile.name), *fields)


def _blob(values: Floats) -> bytes:
    return values.astype("<f4").tobytes()


def _floats(blob: bytes) -> Floats:
    return np.frombuffer(blob, "<f4")
