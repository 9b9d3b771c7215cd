"""The folder of things that can be made again: converted graphs, hashes, recent refusals."""

import hashlib
import json
import logging
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from voxken.core.errors import ModelError, VoxkenError, first_line

log = logging.getLogger(__name__)

_SAMPLED_BLOCKS, _BLOCK = 16, 512


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Cache:
    """Beside each built folder, NAME.sha256 holds the hashes that its files were built with."""

    root: Path

    def built(self, name: str, build: Callable[[Path], None]) -> Path:
        """The folder `name`, filled by `build` once, and again if it is found damaged."""
        folder = self.root / name
        if self._is_whole(name):
            return folder
        try:
            with self._lock(name):
                if not self._is_whole(name):
                    self._build(name, build)
        except Exception as error:
            if folder.is_dir() and not self.has_hashes(name):
                # An earlier release wrote no hashes. Its work serves while it cannot be redone.
                log.warning("%s is used unchecked: %s", folder, first_line(error))
                return folder
            if isinstance(error, VoxkenError):
                raise
            raise ModelError(f"cannot prepare {folder}: {first_line(error)}") from error
        return folder

    def names(self) -> list[str]:
        """Of the built folders."""
        locked = (lock.name.removesuffix(".lock") for lock in self.root.glob("*.lock"))
        hashed = (hashes.name.removesuffix(".sha256") for hashes in self.root.glob("*.sha256"))
        return sorted(name for name in {*locked, *hashed} if (self.root / name).is_dir())

    def has_hashes(self, name: str) -> bool:
        return self._hashes(name).exists()

    def damaged_files(self, name: str, *, afresh: bool = False) -> list[Path]:
        """Those in a built folder that are not as they were built."""
        try:
            expected = dict(json.loads(self._hashes(name).read_bytes()))
            files = {self.root / name / file: digest for file, digest in expected.items()}
        except (OSError, ValueError, TypeError):
            return [self._hashes(name)]
        return [path for path, digest in files.items() if not self._matches(path, digest, afresh)]

    def discard(self, name: str) -> None:
        """So that its next use builds it again."""
        with suppress(OSError), self._lock(name):
            self._remove(name)

    def digest(self, path: Path, *, afresh: bool = False) -> str:
        """A file's SHA-256, remembered until the file changes: hashing would slow each start."""
        key = short_key(path.name, _fingerprint(path))
        if (known := self.recall(key)) and not afresh:
            return known
        if (digest := sha256_of(path)) != known:
            self.remember(key, digest)
        return digest

    def recall(self, key: str, max_age: float = float("inf")) -> str | None:
        note = self.root / "notes" / key
        try:
            return note.read_text("utf-8") if time.time() - note.stat().st_mtime < max_age else None
        except (OSError, ValueError):
            return None

    def remember(self, key: str, text: str) -> None:
        with suppress(OSError):  # a read-only cache costs time, not correctness
            (self.root / "notes").mkdir(parents=True, exist_ok=True)
            _write_whole(self.root / "notes" / key, text)

    def _is_whole(self, name: str) -> bool:
        return (self.root / name).is_dir() and not self.damaged_files(name)

    def _matches(self, path: Path, digest: str, afresh: bool) -> bool:
        try:
            return self.digest(path, afresh=afresh) == digest
        except OSError:
            return False

    def _build(self, name: str, build: Callable[[Path], None]) -> None:
        """The folder appears whole or not at all, even if the power fails."""
        folder, draft = self.root / name, self.root / f"{name}.draft"
        if folder.is_dir() and self.has_hashes(name):
            log.warning("%s is damaged; making it again", folder)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            build(draft)
            hashes = {}
            for path in filter(Path.is_file, draft.rglob("*")):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
                hashes[path.relative_to(draft).as_posix()] = self.digest(path, afresh=True)
            self._remove(name)
            _write_whole(self._hashes(name), json.dumps(hashes))
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _remove(self, name: str) -> None:
        """By way of another name, so that a failure leaves no half of a folder in its place."""
        with suppress(FileNotFoundError):
            aside = (self.root / name).rename(self.root / f"{name}.{uuid4().hex}.old")
            shutil.rmtree(aside, ignore_errors=True)

    def _hashes(self, name: str) -> Path:
        return self.root / f"{name}.sha256"

    def _lock(self, name: str) -> AbstractContextManager[object]:
        from filelock import FileLock

        self.root.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / f"{name}.lock")


def _fingerprint(path: Path) -> tuple[int, ...]:
    """The times show any write. Blocks from all over the file show what a failing disk lost."""
    with path.open("rb", 0) as file:
        status, checksum = os.fstat(file.fileno()), 0
        for offset in range(0, status.st_size, max(status.st_size // _SAMPLED_BLOCKS, 1 << 16)):
            file.seek(offset)
            checksum = zlib.crc32(file.read(_BLOCK), checksum)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, checksum


def _write_whole(path: Path, text: str) -> None:
    with (draft := path.with_name(uuid4().hex)).open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
