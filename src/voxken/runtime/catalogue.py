"""The models that voxken knows by name."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True, slots=True)
class Release:
    """One file inside a wheel that the model's own makers publish."""

    requirement: str
    path: str
    sha256: str


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    job: str
    licence: str
    local: str  # its name inside VOXKEN_MODELS
    files: Mapping[str, str]  # path on the hub -> SHA-256, or "" where only the revision pins it
    repository: str | None = None
    revision: str | None = None
    release: Release | None = None
    mirror: "Entry | None" = None  # the same files in another repository

    @property
    def on_hub(self) -> list["Entry"]:
        """Its repositories, in the order to try them."""
        return [entry for entry in (self, self.mirror) if entry and entry.repository]


def _read() -> dict[str, Entry]:
    table = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8"))
    for name, fields in table.items():
        fields["files"] = fields.get("files", {}) | dict.fromkeys(fields.pop("unhashed", ()), "")
        if "release" in fields:
            fields["release"] = Release(**fields["release"])
        if mirror := fields.pop("mirror", None):
            fields["mirror"] = Entry(name, **fields | mirror)
    return {name: Entry(name, **fields) for name, fields in table.items()}


CATALOGUE: Mapping[str, Entry] = _read()
