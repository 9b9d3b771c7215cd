"""The folder of things that can be made again: converted graphs, hashes, recent refusals."""

import hashlib
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from voxken.core.errors import ModelError, VoxkenError, first_line


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Cache:
    root: Path

    def built(self, name: str, build: Callable[[Path], None]) -> Path:
        """The folder `name`, filled by `build` once. It appears whole or not at all."""
        folder = self.root / name
        if folder.is_dir():
            return folder
        from filelock import FileLock

        draft = self.root / f"{name}.draft"
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / f"{name}.lock"):
                if not folder.is_dir():
                    shutil.rmtree(draft, ignore_errors=True)
                    draft.mkdir()
                    try:
                        build(draft)
                        draft.rename(folder)
                    finally:
                        shutil.rmtree(draft, ignore_errors=True)
        except VoxkenError:
            raise
        except Exception as error:
            raise ModelError(f"cannot prepare {folder}: {first_line(error)}") from error
        return folder

    def digest(self, path: Path) -> str:
        """A file's SHA-256, remembered until the file changes: hashing would slow each start."""
        status = path.stat()
        key = short_key(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (known := self.recall(key)) is None:
            self.remember(key, known := sha256_of(path))
        return known

    def recall(self, key: str, max_age: float = float("inf")) -> str | None:
        note = self.root / "notes" / key
        try:
            return note.read_text("utf-8") if time.time() - note.stat().st_mtime < max_age else None
        except OSError:
            return None

    def remember(self, key: str, text: str) -> None:
        draft = self.root / "notes" / uuid4().hex
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, "utf-8")
            draft.replace(draft.with_name(key))
        except OSError:
            pass  # a read-only cache costs time, not correctness
