"""The voices that a network client may ask for."""

import asyncio

from voxken.app import Voxken
from voxken.core.errors import InvalidInput

_STOCK = {
    "alloy": "af_alloy", "ash": "am_adam", "ballad": "bm_lewis", "cedar": "am_michael",
    "coral": "af_bella", "echo": "am_echo", "fable": "bm_fable", "marin": "af_heart",
    "nova": "af_nova", "onyx": "am_onyx", "sage": "af_sarah", "shimmer": "af_sky",
    "verse": "am_puck",
}  # fmt: skip
AUTO = "auto"


class Voices:
    """Only installed or configured ones: `say` would download any Piper voice that is named."""

    def __init__(self, voxken: Voxken) -> None:
        self._voxken, settings = voxken, voxken.settings
        self._own = {name.lower(): voice for name, voice in settings.serve.voices.items()}
        self.aliases = _STOCK | self._own
        self._allowed = {AUTO, *settings.speech.voices.values(), *self.aliases.values()}

    def check_settings(self) -> None:
        for voice in set(self._own.values()) - {AUTO}:
            try:
                self._voxken.say(iter(()), voice=voice)
            except InvalidInput as error:
                raise InvalidInput(f"the setting 'serve.voices' is wrong: {error}") from None

    async def resolve(self, name: str | None) -> str | None:
        """The voice to give to `say`. None leaves the choice to it."""
        voice = self.aliases.get((name or "").lower(), name or AUTO)
        if voice not in self._allowed:
            self._allowed |= {each.name for each in await asyncio.to_thread(self._voxken.voices)}
        if voice not in self._allowed:
            raise InvalidInput(f"no voice {voice[:80]!r} is installed; /v1/audio/voices lists them")
        return None if voice == AUTO else voice
