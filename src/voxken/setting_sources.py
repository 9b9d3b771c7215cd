"""Reading settings.toml and the VOXKEN_* variables into nested tables, before they are checked."""

import json
import logging
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from voxken.core.errors import InvalidInput

log = logging.getLogger(__name__)

Table = dict[str, Any]

_PREFIX = "VOXKEN_"


def read_file(path: Path) -> Table:
    try:
        content = path.read_bytes()
        # Windows editors and PowerShell write a byte order mark, or UTF-16.
        return tomllib.loads(content.decode(json.detect_encoding(content)))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except UnicodeError:
        raise InvalidInput(f"cannot read {path}: save it as UTF-8") from None
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"cannot read {path}: {error}") from None


def read_variables(environment: Mapping[str, str], fields: Table) -> Table:
    """`fields` gives each setting's type. One underscore after a section's name does for two."""
    table: Table = {}
    for name in sorted(environment, key=len):  # so that the more exact name comes later, and wins
        upper, text = name.upper(), environment[name]
        if not (upper.startswith(_PREFIX) and text) or upper.startswith(f"{_PREFIX}TEST_"):
            continue
        if found := _find(name[len(_PREFIX) :].lower(), fields):
            keys, kind = found
            value = _parsed(name, text, kind)
            for key in reversed(keys):
                value = {key: value}
            table = merged(table, value)
        elif "__" in name:
            raise InvalidInput(_unknown(upper, fields))
        else:  # not an error, since Kubernetes sets VOXKEN_PORT for a service called voxken
            _warn_once(f"ignored: {_unknown(upper, fields)}")
    return table


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> Table:
    both = (k for k in over if isinstance(base.get(k), Mapping) and isinstance(over[k], Mapping))
    return {**base, **over, **{key: merged(base[key], over[key]) for key in both}}


def listed(value: Any) -> Any:
    return [s.strip() for s in value.split(",") if s.strip()] if isinstance(value, str) else value


def _find(name: str, fields: Table) -> tuple[list[str], Any] | None:
    """The keys that lead to the setting, and its type."""
    if name in fields:
        return [name], fields[name]
    for key, kind in fields.items():
        if name.startswith(f"{key}_"):
            rest = name[len(key) :].lstrip("_")
            if _is_mapping(kind):  # its keys are the user's own
                inner = {rest.partition("__")[0]: get_args(kind)[1]}
            else:
                inner = get_type_hints(kind) if is_dataclass(kind) else {}
            if found := _find(rest, inner):
                return [key, *found[0]], found[1]
    return None


def _parsed(name: str, text: str, kind: Any) -> Any:
    choices = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    is_list = any(get_origin(choice) is tuple for choice in choices)
    if is_list and not text.lstrip().startswith("["):
        return listed(text)
    if not (is_list or is_dataclass(kind) or _is_mapping(kind)):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the variable {name} is not JSON: {error}") from None


def _is_mapping(kind: Any) -> bool:
    return get_origin(kind) in (Mapping, dict)


def _unknown(name: str, fields: Table) -> str:
    from difflib import get_close_matches

    near = get_close_matches(name.removeprefix(_PREFIX), list(_names(fields)), 1)
    return f"the variable {name} is no setting" + "".join(
        f"; did you mean {_PREFIX}{each}?" for each in near
    )


def _names(fields: Table) -> Iterator[str]:
    for key, kind in fields.items():
        if is_dataclass(kind):
            yield from (f"{key.upper()}__{name}" for name in _names(get_type_hints(kind)))
        else:
            yield key.upper()


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
