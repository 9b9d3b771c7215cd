"""Runners timed in turn on the same inputs, and the cells that tables show of them.

A peer that is not installed has None for its runner, no runs, and empty cells.
"""

import subprocess
import sys
import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from corpus import FOLDERS, audio_of, by_speaker, clips, error_percent, spread

from voxken import Voxken
from voxken.evaluation.text_errors import errors_and_length

THREADS = 2
IN_A_NEW_PROCESS = f"""
import sys, time, voxken
home, model, method, *paths = sys.argv[1:]
with voxken.Voxken(home, {THREADS}, settings={{"model": model}}) as voice:
    voice.warm()
    start = time.perf_counter()
    for path in paths:
        getattr(voice, method)(path)
    print(time.perf_counter() - start)
print(next(int(line.split()[1]) / 1024 for line in open("/proc/self/status") if "VmHWM" in line))
"""


class Timed(NamedTuple):
    """A runner returns this if only a part of its call counts."""

    result: Any
    seconds: float


class Runs(dict):
    """The input and its `Timed`, by the input's number."""

    @property
    def inputs(self):
        return [given for given, _ in self.values()]

    @property
    def results(self):
        return [each.result for _, each in self.values()]

    def ms(self, percentile=50):
        return 1000 * np.percentile([each.seconds for _, each in self.values()], percentile)

    def beside(self, other):
        """Those on the inputs that `other` had."""
        return Runs({number: self[number] for number in other})


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return result if isinstance(result, Timed) else Timed(result, time.perf_counter() - start)


def race(runners, inputs, fewer=None, *, warm_up=None):
    """Each runner's `Runs`. Those in `fewer` get only that many of the inputs, evenly spread."""
    numbers, runs = range(len(inputs)), {label: Runs() for label in runners}
    shares = {label: spread(numbers, count) for label, count in (fewer or {}).items()}
    runners = {label: run for label, run in runners.items() if run}
    for run in runners.values() if warm_up is not None else ():
        run(warm_up)
    for number, given in enumerate(inputs):
        for label, run in runners.items():
            if number in shares.get(label, numbers):
                time.sleep(0.02)  # so that no runner's spinning threads slow the next
                runs[label][number] = given, timed(run, given)
    return runs


def ms(runs, percentile=50):
    return f"{runs.ms(percentile):.0f}" if runs else ""


def ratio(slower, faster, percentile=50):
    """On the inputs that `slower` had."""
    return f"{slower.ms(percentile) / faster.beside(slower).ms(percentile):.1f}x" if slower else ""


def with_ratio(runs, slower, faster):
    is_compared = slower and faster and slower is not faster
    return f"{ms(runs)} ({ratio(slower, faster)})" if is_compared else ms(runs)


def errors(runs):
    """For runs that were given clips and returned texts."""
    return f"{error_percent(runs.inputs, runs.results):.1f}" if runs else ""


def error_gap(own, peer):
    """In points, with its standard error. Both had the same clips, so they are compared by clip."""
    if len(peer) < 2:
        return ""
    ours, theirs = (
        np.array([errors_and_length(c.text, run.result, c.language) for c, run in runs.values()])
        for runs in (own, peer)
    )
    more, lengths = ours[:, 0] - theirs[:, 0], ours[:, 1]
    gap = more.sum() / lengths.sum()
    error = np.std(more - gap * lengths, ddof=1) / np.sqrt(len(more)) / lengths.mean()
    return f"{100 * gap:+.1f} ± {100 * error:.1f}"


def five_people():
    english, korean = (list(by_speaker(clips(f, "enrol")).items()) for f in FOLDERS.values())
    return [(name, list(map(audio_of, own))) for name, own in english[:3] + korean[:2]]


@contextmanager
def household(**settings):
    """A warm `Voxken` in a home of its own, with five people enrolled."""
    with TemporaryDirectory() as home, Voxken(home, THREADS, settings=settings) as voice:
        for name, sets in five_people():
            voice.enroll(name, sets)
        voice.warm()
        yield voice


def seconds_and_peak_mib(voice, method, paths):
    """Of a new process with the same home and model, which calls `method` on each file."""
    arguments = voice.settings.home, voice.settings.model, method, *paths
    output = subprocess.check_output([sys.executable, "-c", IN_A_NEW_PROCESS, *arguments])
    return tuple(map(float, output.split()))
