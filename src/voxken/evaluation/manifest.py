"""Tables of labelled recordings, as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import charset_normalizer

from voxken.core.errors import InvalidInput
from voxken.core.names import name_key
from voxken.settings import language_code

_LARGEST = 64 << 20
_SEPARATORS = "\t,;|"
_TITLE_LINES = 50
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp949", "cp1252"]  # what English and Korean Excel write
_READ_COLUMNS = ("path", "speaker", "language", "text", "role")


class Role(StrEnum):
    ENROL = "enrol"
    TEST = "test"
    STRANGER = "stranger"
    NOISE = "noise"
    ROOM = "room"
    CONVERSATION = "conversation"


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    speaker: str = ""
    language: str = ""
    text: str = ""
    role: Role = Role.TEST
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)  # by lower-case heading


def read_manifest(path: Path) -> list[Clip]:
    """Paths are taken from the manifest's folder, and must all exist."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be read ({error.strerror})") from error
    try:
        if len(content) > _LARGEST:
            raise InvalidInput("larger than the limit of 64 MiB")
        decoded = charset_normalizer.from_bytes(
            content, cp_isolation=_ENCODINGS, threshold=1
        ).best()
        clips = list(_clips(str(decoded or ""), path.parent))
        if not clips:
            raise InvalidInput("it lists no recordings")
    except (InvalidInput, csv.Error, OSError) as error:
        raise InvalidInput(f"{path}: {error}") from error
    return clips


def _clips(text: str, folder: Path) -> Iterator[Clip]:
    lines = io.StringIO(text, newline=None).readlines()
    first, separator = _header(lines)
    (_, header), *rows = _rows(lines[first:], separator)
    columns = [_heading(cell) for cell in header]
    if twice := [name for name in _READ_COLUMNS if columns.count(name) > 1]:
        raise InvalidInput(f"the column '{twice[0]}' appears twice")
    for number, cells in rows:
        if not any(cell.strip() for cell in cells) or list(map(_heading, cells)) == columns:
            continue
        try:
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise InvalidInput(f"more cells than columns; quote text that holds {separator!r}")
            yield _clip(dict(zip(columns, map(str.strip, cells), strict=False)), folder)
        except InvalidInput as error:
            raise InvalidInput(f"line {first + number}: {error}") from None


def _heading(cell: str) -> str:
    return cell.strip(" \t\n\xa0\"'\ufeff").casefold()


def _header(lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            if "path" in map(_heading, line.split(separator)):
                return number, separator
    raise InvalidInput("no header with a 'path' column; save the table as CSV or TSV")


def _rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    def parse(quoting: Any) -> list[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
        return [(reader.line_num, cells) for cells in reader]

    rows = parse(csv.QUOTE_MINIMAL)
    for number, cells in rows:
        # A cell may span lines, but a later line with a separator in it is a row swallowed whole.
        if any(separator in cell.partition("\n")[2] for cell in cells):
            if separator == "\t":
                return parse(csv.QUOTE_NONE)  # plain TSV, where a quotation mark is only text
            raise InvalidInput(
                f"a quotation mark is left open in the {number} lines from the header"
            )
    return rows


def _clip(cells: dict[str, str], folder: Path) -> Clip:
    if not (name := cells.get("path", "").replace("\\", "/")) or "\0" in name:
        raise InvalidInput("no path")
    spellings = (folder / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    if (path := next((p for p in (folder / name, *spellings) if p.is_file()), None)) is None:
        raise InvalidInput(f"{name} does not exist")
    role = cells.get("role", "").casefold().replace("enroll", "enrol") or Role.TEST
    if role not in set(Role):
        raise InvalidInput(f"the role {role!r} is not one of {', '.join(Role)}")
    if not re.fullmatch("([a-z]{2,3})?", language := language_code(cells.get("language", ""))):
        raise InvalidInput(f"the language {language!r} is not a code such as en or ko")
    speaker = name_key(cells.get("speaker", ""))
    if role == Role.ENROL and not speaker:
        raise InvalidInput("an enrol row needs a speaker")
    return Clip(path, speaker, language, cells.get("text", ""), Role(role), cells)
