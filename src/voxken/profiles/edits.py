"""Changes to a profile's text. Pure."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from voxken.core.errors import InvalidInput
from voxken.core.names import clean_name, name_key
from voxken.core.profile import Profile
from voxken.enrolment.spoken_names import checked_spoken_name, spoken_names_for

_LARGEST_ATTRIBUTES = 64 * 1024


def renamed(profile: Profile, name: str) -> Profile:
    """Spoken names are made afresh, or the person would still be called by the old one."""
    name = clean_name(name)
    if name_key(name) == name_key(profile.name):
        return replace(profile, name=name)
    return replace(profile, name=name, spoken_names=spoken_names_for(name))


def edited(
    profile: Profile, spoken_names: Mapping[str, str | None], attributes: Mapping[str, Any]
) -> Profile:
    """Merge both into the profile. None silences a spoken name and removes an attribute."""
    spoken = {code: checked_spoken_name(code, text) for code, text in spoken_names.items()}
    merged = {**profile.attributes, **attributes}
    try:
        kept = {key: value for key, value in merged.items() if value is not None}
        encoded = json.dumps(kept, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"attributes must be JSON values: {error}") from error
    if len(encoded) > _LARGEST_ATTRIBUTES:
        raise InvalidInput("a profile's attributes are limited to 64 KiB")
    return replace(
        profile, spoken_names={**profile.spoken_names, **spoken}, attributes=json.loads(encoded)
    )
