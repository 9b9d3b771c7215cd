"""The folders that `profiles export` writes and `profiles import` reads."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from voxken.audio.encode import float_wav
from voxken.core.audio import Audio, Floats
from voxken.core.errors import InvalidInput, StoreError
from voxken.core.profile import Profile

FORMAT = 1

_DETAILS = "profile.json"
_LARGEST_DETAILS = 1 << 20
_AUDIO_SUFFIX = re.compile(r"\.(aac|aiff?|amr|caf|flac|m4a|mka|mp[34]|og[ag]|opus|wav|webm|wma)")
_FIELDS: dict[str, type] = {
    "format": int,
    "voice_id": str,
    "name": str,
    "spoken_names": dict,
    "attributes": dict,
    "sounds_like": list,
    "sets": list,
}


@dataclass(frozen=True, slots=True)
class ProfileExport:
    """One person's folder. Nothing in it has been checked but its form."""

    name: str
    voice_id: str | None
    spoken_names: dict[str, str | None]
    attributes: dict[str, Any]
    sounds_like: tuple[str, ...]
    recordings: tuple[Path, ...]
    is_export: bool  # written by voxken, so its sets have passed the gates before


def write_export(
    root: Path, profile: Profile, sets: Sequence[Audio], space: str, reference: Floats
) -> Path:
    """Appears whole or not at all, readable only by its owner, and overwrites nothing."""
    folder = root / profile.voice_id
    if folder.exists():
        raise InvalidInput(f"{folder} already exists; export to another folder")
    files = {f"set{number:02}.wav": float_wav(audio) for number, audio in enumerate(sets, 1)}
    details = {"format": FORMAT, **profile.to_dict(), "sounds_like": profile.sounds_like}
    details |= {"sets": list(files), "space": space, "dimensions": len(reference)}
    files[_DETAILS] = json.dumps(details, ensure_ascii=False, indent=2).encode()
    files["reference_embedding.bin"] = reference.astype("<f4").tobytes()
    try:
        root.mkdir(parents=True, exist_ok=True)
        draft = Path(mkdtemp(prefix=".draft-", dir=root))
        try:
            for name, content in files.items():
                with open(draft / name, "wb", opener=lambda p, f: os.open(p, f, 0o600)) as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            return draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise StoreError(f"cannot write {folder}: {error.strerror}") from error


def export_folders(root: Path) -> list[Path]:
    """`root` if it is one person's folder, and otherwise the people's folders inside it."""
    try:
        inside = [path for path in _visible(root) if path.is_dir() and _holds_a_person(path)]
        folders = [root] if (root / _DETAILS).exists() else [root] * _holds_a_person(root) + inside
    except OSError as error:
        raise InvalidInput(f"cannot read {root}: {error.strerror}") from error
    if not folders:
        raise InvalidInput(f"{root} holds no {_DETAILS} and no recordings")
    return folders


def read_export(folder: Path) -> ProfileExport:
    details = _details(folder / _DETAILS)
    if details.get("format", FORMAT) > FORMAT:
        raise InvalidInput("it was exported by a newer voxken; upgrade voxken")
    recordings = _recordings(folder)
    is_export = "format" in details and "sets" in details
    if is_export:
        present = {path.name: path for path in recordings}
        if missing := [name for name in details["sets"] if name not in present]:
            raise InvalidInput(f"the recording {missing[0]!r} is missing")
        recordings = [present[name] for name in details["sets"]]
    if not recordings:
        raise InvalidInput(
            "it has no recordings; an embedding alone fits only the model that made it"
        )
    voice_id = details.get("voice_id", folder.resolve().name).lower()
    return ProfileExport(
        name=details.get("name") or str(details.get("nickname") or folder.resolve().name),
        voice_id=voice_id if re.fullmatch("[0-9a-f]{8}", voice_id) else None,
        spoken_names=details.get("spoken_names", {}),
        attributes=details.get("attributes", {}),
        sounds_like=tuple(details.get("sounds_like", ())),
        recordings=tuple(recordings),
        is_export=is_export,
    )


def _details(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        if path.stat().st_size > _LARGEST_DETAILS:
            raise ValueError("it is larger than 1 MiB")
        details = json.loads(path.read_bytes())
        if not isinstance(details, dict):
            raise ValueError("it is not an object")
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInput(f"cannot read {_DETAILS}: {error}") from error
    details = {key: value for key, value in details.items() if value is not None}
    for key, kind in _FIELDS.items():
        value = details.get(key, kind())
        texts = value if isinstance(value, list) else []
        if key == "spoken_names" and isinstance(value, dict):
            texts = [text for text in value.values() if text is not None]
        if not isinstance(value, kind) or not all(isinstance(text, str) for text in texts):
            raise InvalidInput(f"{_DETAILS}: '{key}' has the wrong type")
    return details


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _recordings(folder: Path) -> list[Path]:
    return [
        p for p in _visible(folder) if _AUDIO_SUFFIX.fullmatch(p.suffix.lower()) and p.is_file()
    ]


def _holds_a_person(folder: Path) -> bool:
    return (folder / _DETAILS).exists() or bool(_recordings(folder))
