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
    "ja": "jf_alpha", "pt": "pf_dora", "zh": "zf_xiaoxiao",
}  # fmt: skip

_LANGUAGE_OF_INITIAL = dict(zip("abefhijpz", "en en es fr hi it ja pt zh".split(), strict=True))


def all_voices() -> dict[str, str]:
    """Each voice's language."""
    names = (PurePosixPath(path).stem for path in CATALOGUE["kokoro-voices"].files)
    return {name: _LANGUAGE_OF_INITIAL[name[0]] for name in names}


def voices_in(place: Path) -> set[str]:
    """`place` is a folder of NAME.bin, or one NumPy archive."""
    if place.is_dir():
        return {file.stem for file in place.glob("*.bin")}
    try:
        with np.load(place) as archive:
            return set(archive.files)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile):
        return set()


def styles_of(voice: str, place: Path) -> Floats:
    """One style for each length of phrase: 128 values of timbre, then 128 of prosody."""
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
