"""Opening the profile database: permissions, checks and migrations."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from voxken.core.errors import StoreError

APPLICATION_ID = 0x566F784B  # "VoxK"

# Migration n takes format n to n + 1. Never edit a released one; add the next, and a fixture.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE profiles (
            voice_id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            name_key TEXT NOT NULL UNIQUE,
            spoken_names TEXT NOT NULL,
            attributes TEXT NOT NULL,
            sets_version TEXT NOT NULL
        )""",
        """CREATE TABLE sets (
            voice_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
            position INTEGER NOT NULL,
            samples BLOB NOT NULL,
            PRIMARY KEY (voice_id, position)
        )""",
        """CREATE TABLE voice_references (
            voice_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
            space TEXT NOT NULL,
            vector BLOB NOT NULL,
            PRIMARY KEY (voice_id, space)
        )""",
        """CREATE TABLE sounds_like (
            voice_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
            other_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
            PRIMARY KEY (voice_id, other_id)
        )""",
        "CREATE TABLE calibrations (space TEXT PRIMARY KEY, thresholds TEXT NOT NULL)",
    ),
    (
        # SQLite leaves stale copies of the first page of a row as it balances a table, so `forget`
        # writes each table again. This one is too large for that, and needs none: the padding
        # fills that first page, and the pages after it never move.
        """CREATE TABLE audio (
            id INTEGER PRIMARY KEY,
            padding BLOB NOT NULL DEFAULT (zeroblob(4096)),
            samples BLOB NOT NULL
        )""",
        "ALTER TABLE sets RENAME TO old_sets",
        """CREATE TABLE sets (
            voice_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
            position INTEGER NOT NULL,
            audio_id INTEGER NOT NULL,
            PRIMARY KEY (voice_id, position)
        )""",
        # Row by row, so that each takes the pages of the last, and the file does not double.
        """CREATE TRIGGER move_set AFTER DELETE ON old_sets BEGIN
            INSERT INTO audio (id, samples) VALUES (old.rowid, old.samples);
            INSERT INTO sets VALUES (old.voice_id, old.position, old.rowid);
        END""",
        "DELETE FROM old_sets",
        "DROP TABLE old_sets",
    ),
)

# Each table that holds something of a person, with the columns that hold their Voice ID.
PERSONAL_TABLES = {
    "profiles": "voice_id",
    "sets": "voice_id",
    "voice_references": "voice_id",
    "sounds_like": "voice_id, other_id",
}

_LOCK_WAIT_SECONDS = 60


def connect(path: Path, *, check: bool = True) -> tuple[sqlite3.Connection, bool]:
    """And whether it is the file itself. Where that cannot be written, it is a copy in memory.

    `check` reads all of the file, to refuse a damaged one.
    """
    is_writable = _prepare(path)
    db = _opened(path if is_writable else ":memory:")
    try:
        if not is_writable and path.exists():
            with closing(_opened(path)) as file:
                file.backup(db)
        # The default rollback journal stays: a write-ahead log keeps deleted voices readable.
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA temp_store = MEMORY")  # or voices would pass through the system's /tmp
        with db:
            db.execute("BEGIN")
            is_current = _checked_format(db, path, check) == len(MIGRATIONS)
        if not is_current:
            _migrate(db, path)
    except BaseException:
        db.close()
        raise
    return db, is_writable


def _opened(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)


def _prepare(path: Path) -> bool:
    """Make the file if need be, and private. False on a home that cannot be written."""
    if not all(os.access(place, os.W_OK) for place in _nearest_existing(path)):
        return False
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    # Never open and close the file ourselves once it exists: that drops this process's locks.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    for private, mode in ((path.parent, 0o700), (path, 0o600)):
        if private.stat().st_mode & 0o077:
            private.chmod(mode)
    return True


def _nearest_existing(path: Path) -> list[Path]:
    """The file and the folder for its journal; or the folder in which they would be made."""
    try:
        path.stat()  # a folder that we may not look into is an error, not an empty store
    except FileNotFoundError:
        return [next(folder for folder in path.absolute().parents if folder.exists())]
    return [path, path.parent]


def _checked_format(db: sqlite3.Connection, path: Path, check: bool = True) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    is_ours = db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer voxken (format {version}); upgrade voxken")
    if not is_ours and (version or db.execute("SELECT 1 FROM sqlite_master").fetchone()):
        raise StoreError(f"{path} is not a voxken profile store; move it away")
    if check and db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("its integrity check failed")
    return version


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        for migration in MIGRATIONS[_checked_format(db, path) :]:  # another process may have won
            for statement in migration:
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
