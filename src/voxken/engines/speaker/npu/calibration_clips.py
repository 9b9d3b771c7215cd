"""Choosing speech from a folder: some to quantise on, and some, kept apart, to check with."""

from collections.abc import Iterator
from itertools import groupby, islice, zip_longest
from pathlib import Path

import numpy as np

from voxken.audio import decode
from voxken.audio.speech import find_speech
from voxken.core.audio import Audio, joined
from voxken.core.engines import SpeechDetector
from voxken.core.errors import AudioError, InvalidInput

_MOST, _FEWEST, _CHECKED_SHARE = 80, 8, 4
_LOOKED_AT = 30  # seconds, as a file is decoded a second at a time
_SHORTEST = 1.0


def calibration_clips(folder: Path, detector: SpeechDetector) -> tuple[list[Audio], list[Audio]]:
    """Where there are subfolders, each is taken as one speaker's, and goes whole to one side."""
    paths = sorted(
        (path for path in folder.rglob("*") if path.is_file()), key=lambda p: (p.parent, p)
    )
    groups = [list(group) for _, group in groupby(paths, lambda path: path.parent)]
    if len(groups) < 2 * _CHECKED_SHARE:
        groups = [[path] for path in paths]
    groups = [groups[index] for index in np.random.default_rng(0).permutation(len(groups))]
    kept_apart = -(-len(groups) // _CHECKED_SHARE)
    checking = list(islice(_speech(groups[:kept_apart], detector), _MOST // _CHECKED_SHARE))
    fitting = list(islice(_speech(groups[kept_apart:], detector), _MOST - len(checking)))
    if len(fitting) + len(checking) < _FEWEST or not (fitting and checking):
        raise InvalidInput(
            f"{folder} has {len(fitting) + len(checking)} recordings with a second of speech; "
            f"it needs {_FEWEST}, and 40 or more, by several people, are better"
        )
    return fitting, checking


def _speech(groups: list[list[Path]], detector: SpeechDetector) -> Iterator[Audio]:
    for path in (path for row in zip_longest(*groups) for path in row if path):
        try:
            speech = find_speech(joined(islice(decode.stream(path), _LOOKED_AT)), detector)
        except AudioError:
            continue  # manifests and notes lie among recordings
        if (voice := speech.audio.splice(speech.voiced())).seconds >= _SHORTEST:
            yield voice
