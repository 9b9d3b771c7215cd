"""Kokoro's voices: their names, and the style vectors in their files."""

from pathlib import Path, PurePosixPath
from zipfile import BadZipFile

import numpy as np

from voxken.core.audio import Floats
from voxken.core.errors import ModelError, first_line
from voxken.runtime.catalogue import CATALOGUE

MOST_PHONEMES = 510
USUAL_VOICES = {
    "en": "af_heart", "es": "ef_dora", "fr": "ff_siwis", "hi": "hf_alpha", "it": "if_sara",
    "ja": "jf_alpha", "pt": "pf_dora", "zh": "zf_xiaoxiao", "ko": "kf_blend",
}  # fmt: skip

# Kokoro never heard Korean. Japanese voices have its rhythm, Hindi ones its aspirated stops and
# Mandarin ones its vowels, and a mean of their styles is far clearer than any one of them.
_BLENDS = {
    "kf_blend": {"jf_alpha": 2, "hf_alpha": 2, "zf_xiaoxiao": 1},
    "km_blend": {"jm_kumo": 2, "hm_omega": 2, "zm_yunyang": 1},
}
_LANGUAGE_OF_INITIAL = dict(zip("abefhijkpz", "en en es fr hi it ja ko pt zh".split(), strict=True))


def all_voices() -> dict[str, str]:
    """Each voice's language."""
    names = (PurePosixPath(path).stem for path in CATALOGUE["kokoro-voices"].files)
    return {name: _LANGUAGE_OF_INITIAL[name[0]] for name in sorted([*names, *_BLENDS])}


def voices_in(place: Path) -> set[str]:
    """`place` is a folder of NAME.bin, or one NumPy archive."""
    stored = _stored_in(place)
    return stored | {blend for blend, parts in _BLENDS.items() if stored.issuperset(parts)}


def _stored_in(place: Path) -> set[str]:
    if place.is_dir():
        return {file.stem for file in place.glob("*.bin")}
    try:
        with np.load(place) as archive:
            return set(archive.files)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile):
        return set()


def styles_of(voice: str, place: Path) -> Floats:
    """One style for each length of phrase: 128 values of timbre, then 128 of prosody."""
    if parts := _BLENDS.get(voice):
        blend = np.average([styles_of(part, place) for part in parts], 0, list(parts.values()))
        return np.asarray(blend, np.float32)
    try:
        if place.is_dir():
            rows = np.fromfile(place / f"{voice}.bin", np.float32)
        else:
            with np.load(place) as archive:
                rows = archive[voice]
        return rows.reshape(-1, 256)[np.arange(MOST_PHONEMES)]
    except (OSError, LookupError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise ModelError(
            f"cannot read Kokoro's voice '{voice}' from {place}: {first_line(error)}"
        ) from error
