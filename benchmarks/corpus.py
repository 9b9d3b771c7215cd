"""The labelled speech that every benchmark reads, from VOXKEN_TEST_SPEECH."""

import os
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from voxken.audio import decode
from voxken.audio.speech import find_speech
from voxken.core.audio import Span
from voxken.evaluation.manifest import read_manifest
from voxken.evaluation.text_errors import errors_and_length

if not os.environ.get("VOXKEN_TEST_SPEECH"):
    sys.exit("Set VOXKEN_TEST_SPEECH to the labelled speech; see docs/development.md.")
SPEECH = Path(os.environ["VOXKEN_TEST_SPEECH"])
FOLDERS = {"en": "english", "ko": "korean"}


@cache
def clips(folder, *roles):
    return [c for c in read_manifest(SPEECH / folder / "manifest.tsv") if c.role in roles]


@cache
def audio_of(clip):
    return decode.load(clip.path, None, 600)


def dev_other():
    return [clip for clip in clips("english", "test") if "dev-other" in clip.path.parts]


def by_speaker(chosen):
    found = defaultdict(list)
    for clip in chosen:
        found[clip.speaker].append(clip)
    return dict(found)


def enrolment_sets(language):
    people = by_speaker(clips(FOLDERS[language], "enrol"))
    return {name: list(map(audio_of, own)) for name, own in people.items()}


def trimmed(voice, audio):
    voiced = find_speech(audio, voice._wiring().backend().detector).voiced()
    return audio.cut(Span(voiced[0].start, voiced[-1].end))


def end_of_speech(voice, audio):
    speech = find_speech(audio, voice._wiring().backend().detector)
    return (np.flatnonzero(speech.probabilities > 0.5)[-1] + 1) * speech.step


def spread(items, count):
    """At most `count`, evenly through the list, so that every speaker has a share."""
    return [items[n] for n in np.unique(np.linspace(0, len(items) - 1, count).astype(int))]


def error_percent(chosen, texts):
    pairs = zip(chosen, texts, strict=True)
    errors, length = np.sum([errors_and_length(c.text, t, c.language) for c, t in pairs], axis=0)
    return 100 * errors / length


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
