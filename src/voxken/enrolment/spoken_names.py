"""How a name is said in each language. A speech engine is only ever given its own script."""

import re
import unicodedata

from voxken.core.errors import InvalidInput
from voxken.core.names import clean_name

_HANGUL = re.compile("[가-힣]+")
_JOINERS = " '’.-"  # noqa: RUF001


def spoken_names_for(name: str) -> dict[str, str | None]:
    """Hangul has one standard romanisation; Latin spelling does not say how a name sounds."""
    from koroman import romanize

    kept = (c if c.isalnum() or c in _JOINERS else " " for c in unicodedata.normalize("NFC", name))
    words = " ".join("".join(kept).split()).strip(_JOINERS)
    latin = _HANGUL.sub(lambda run: str(romanize(run[0])).capitalize(), words)
    return {
        "en": latin if _can_say("en", latin) else None,
        "ko": words if _can_say("ko", words) else None,
    }


def checked_spoken_name(language: str, spoken: str | None) -> str | None:
    if not re.fullmatch("[a-z]{2,3}", language):
        raise InvalidInput(f"{language!r} is not a language code such as en or ko")
    if not spoken:
        return None
    if not _can_say(language, spoken := clean_name(spoken)):
        script = {"ko": "Hangul", "en": "Latin letters"}.get(language, "its own letters")
        raise InvalidInput(f"the spoken name for '{language}' must be written in {script}")
    return spoken


def _can_say(language: str, text: str) -> bool:
    letters = [c for c in text if c not in _JOINERS and c not in "0123456789"]
    if not letters or any(unicodedata.category(c)[0] not in "LM" for c in letters):
        return False
    if language == "en":
        return all(unicodedata.name(c, "").startswith("LATIN") for c in letters)
    return all(bool(_HANGUL.match(c)) == (language == "ko") for c in letters)
