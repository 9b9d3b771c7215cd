"""The folder that `voxken npu convert` writes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from voxken.core.errors import ModelError, first_line
from voxken.runtime.cache import sha256_of

MODEL, CONTEXT, PROBE, REPORT = FILES = ("speaker.onnx", "context.onnx", "probe.npz", "report.json")
MANIFEST = "manifest.json"

_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Bundle:
    folder: Path
    architecture: int
    family: str
    hashes: dict[str, str]

    @classmethod
    def at(cls, folder: Path) -> "Bundle":
        try:
            fields: dict[str, Any] = from_json((folder / MANIFEST).read_bytes())
            if fields["format"] != _FORMAT:
                raise ValueError("it is in another format; convert it again")
            hashes = {name: str(fields["sha256"][name]) for name in FILES}
            return cls(folder, int(fields["htp_arch"]), str(fields["family"]), hashes)
        except (OSError, ValueError, LookupError, TypeError, OverflowError) as error:
            raise ModelError(f"cannot read the NPU bundle {folder}: {first_line(error)}") from error

    def damaged_files(self) -> list[Path]:
        paths = {self.folder / name: digest for name, digest in self.hashes.items()}
        return [p for p, digest in paths.items() if not p.is_file() or sha256_of(p) != digest]


def seal(folder: Path, architecture: int, family: str) -> None:
    hashes = {name: sha256_of(folder / name) for name in FILES}
    fields = {"format": _FORMAT, "htp_arch": architecture, "family": family, "sha256": hashes}
    (folder / MANIFEST).write_text(json.dumps(fields, indent=2) + "\n")
