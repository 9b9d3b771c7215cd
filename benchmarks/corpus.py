"""The labelled speech that every benchmark reads, from VOXKEN_TEST_SPEECH."""

import argparse
import os
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from sounds import silence

from voxken.audio import decode
from voxken.audio.speech import find_speech
from voxken.core.audio import Span, joined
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


def seconds_of(clip):
    return float(clip.cells["seconds"])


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


def reading(count):
    """That many `dev-other` clips by anyone, joined, and their text."""
    chosen = [c for c in dev_other() if seconds_of(c) < 20]
    chosen = list(np.random.default_rng(3).permutation(chosen)[:count])
    audio = joined(part for clip in chosen for part in (audio_of(clip), silence(0.4)))
    return audio, " ".join(clip.text for clip in chosen)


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


def word_error_percent(expected, heard):
    tallies = [errors_and_length(*pair, "en") for pair in zip(expected, heard, strict=True)]
    return 100 * np.divide(*np.sum(tallies, axis=0))


def size_and_parts(description, *parts):
    """From the command line: what shrinks a count for a quick run, and the parts to run."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--size", type=float, default=1, help="times the usual number of clips")
    if parts:
        parser.add_argument("--parts", nargs="+", choices=named, default=list(named))
    arguments = parser.parse_args()
    chosen = [named[name] for name in getattr(arguments, "parts", ())]
    return lambda count: max(1, round(count * arguments.size)), chosen


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
