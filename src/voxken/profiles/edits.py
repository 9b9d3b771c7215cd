"""Changes to a profile's text. Pure."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from voxken.core.errors import InvalidInput
from voxken.core.names import clean_name, name_key
from voxken.core.profile import Profile
from voxken.enrolment.spoken_names import checked_spoken_name, spoken_names_for

_LARGEST_ATTRIBUTES = 64 * 1024


class InvalidField(InvalidInput):
    """`field` is `name`, or `spoken_names.LANGUAGE`, so that a form can mark it."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


def renamed(profile: Profile, name: str) -> Profile:
    """Spoken names that came from the old name follow the new one. Those set by hand stay."""
    with _about("name"):
        name = clean_name(name)
    derived = spoken_names_for(profile.name)
    set_by_hand = {
        code: spoken
        for code, spoken in profile.spoken_names.items()
        if name_key(spoken or "") != name_key(derived.get(code) or "")
    }
    spoken_names = {**profile.spoken_names, **spoken_names_for(name), **set_by_hand}
    return replace(profile, name=name, spoken_names=spoken_names)


def edited(
    profile: Profile, spoken_names: Mapping[str, str | None], attributes: Mapping[str, Any]
) -> Profile:
    """Merge both into the profile. None silences a spoken name and removes an attribute."""
    spoken = dict(profile.spoken_names)
    for code, text in spoken_names.items():
        with _about(f"spoken_names.{code}"):
            spoken[code] = checked_spoken_name(code, text)
    merged = {**profile.attributes, **attributes}
    try:
        kept = {key: value for key, value in merged.items() if value is not None}
        encoded = json.dumps(kept, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"attributes must be JSON values: {error}") from error
    if len(encoded) > _LARGEST_ATTRIBUTES:
        raise InvalidInput("a profile's attributes are limited to 64 KiB")
    return replace(profile, spoken_names=spoken, attributes=json.loads(encoded))


@contextmanager
def _about(field: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidField(str(error), field) from None
