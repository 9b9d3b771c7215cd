"""An enrolled person."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from voxken.core.enrolment import Skipped


@dataclass(frozen=True, slots=True)
class Profile:
    voice_id: str
    name: str
    spoken_names: Mapping[str, str | None] = field(default_factory=dict)  # None: omit it in speech
    attributes: Mapping[str, Any] = field(default_factory=dict)
    sounds_like: tuple[str, ...] = ()  # Voice IDs of people who are known to be someone else
    # Only on the profile that an enrolment from files returns: what it left out. Never stored.
    skipped: tuple[Skipped, ...] = field(default=(), compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "voice_id": self.voice_id,
            "name": self.name,
            "spoken_names": dict(self.spoken_names),
            "attributes": dict(self.attributes),
        }


def new_voice_id() -> str:
    return secrets.token_hex(4)
