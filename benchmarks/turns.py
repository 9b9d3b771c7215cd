"""A whole turn beside faster-whisper followed by CAM++: interleaved, warm, five people enrolled."""

import argparse
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, clips, dev_other, enrolment_sets, error_percent, print_row, spread
from peers import THREADS, Campplus, FasterWhisper

from voxken import Voxken

PEAK_MEMORY = """
import sys, voxken
with voxken.Voxken(sys.argv[1], 2, settings={"model": sys.argv[2]}) as voice:
    for path in sys.argv[3:]:
        voice.turn(path)
print(next(int(line.split()[1]) // 1024 for line in open("/proc/self/status") if "VmHWM" in line))
"""


def lasting(chosen, least, most):
    return [clip for clip in chosen if least <= audio_of(clip).seconds < most]


SETS = {
    "English": lasting(dev_other(), 0, 6),
    "Korean": lasting(clips("korean", "test"), 0, 6),
    "words": clips("commands", "test"),
    "long": lasting(dev_other(), 10, 30),
}
CLIPS = {("base", "given"): 1000, ("small", "given"): 40, ("small", "detected"): 12}


def compare(model, set_names, modes, count):
    people = [*list(enrolment_sets("en").items())[:3], *list(enrolment_sets("ko").items())[:2]]
    whisper, embed = FasterWhisper(model), Campplus()
    references = np.array([np.mean([embed(a.samples) for a in own], axis=0) for _, own in people])

    def peer(samples, language):
        text = whisper(samples, language)
        (references @ embed(samples)).argmax()
        return text

    settings = {"model": model, "speaker_model": "campplus"}
    with TemporaryDirectory() as home, Voxken(home, THREADS, settings=settings) as voice:
        for name, own in people:
            voice.enroll(name, own)
        runners = [
            peer,
            lambda samples, language: voice.turn(samples, 16_000, language=language).text,
            lambda samples, language: voice.turn(samples, 16_000, language=language, serial=True),
        ]
        for run in runners:
            run(people[0][1][0].samples, "en")
        for name in set_names:
            for mode in modes:
                chosen = spread(SETS[name], count or CLIPS.get((model, mode), 60))
                if mode == "given" or name in ("English", "Korean"):
                    measure(f"{model} | {name} | {mode}", runners, chosen, mode)
        for name in set_names:
            paths = [clip.path for clip in spread(SETS[name], 60)]
            peak = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, home, model, *paths])
            print(f"{model}, {name}: peak memory {int(peak)} MiB")
        noisy = sum(bool(voice.turn(clip.path).text) for clip in clips("noise", "noise"))
        print(f"{noisy} of {len(clips('noise', 'noise'))} noise clips gave text")


def measure(label, runners, chosen, mode):
    times, texts = np.zeros((len(runners), len(chosen))), [[] for _ in runners]
    for column, clip in enumerate(chosen):
        for row, run in enumerate(runners):
            time.sleep(0.02)  # so that no runner's spinning threads slow the next
            start = time.perf_counter()
            result = run(audio_of(clip).samples, clip.language if mode == "given" else None)
            times[row, column] = 1000 * (time.perf_counter() - start)
            texts[row].append(result)
    p50, p95 = np.percentile(times, [50, 95], axis=1)
    print_row(
        label,
        len(chosen),
        *(f"{p[0]:.0f} / {p[1]:.0f} | {p[0] / p[1]:.1f}x" for p in (p50, p95)),
        f"{p50[2]:.0f}",
        " / ".join(f"{error_percent(chosen, own):.1f}" for own in texts[:2]),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["base", "small"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--modes", nargs="+", default=["given", "detected"])
    parser.add_argument("--clips", type=int, help="at most, from each set")
    arguments = parser.parse_args()
    print("Pairs are peer / voxken.")
    print_row("Model | Clips | Language | n | P50 ms | Ratio | P95 ms | Ratio | Serial | Errors %")
    for model_name in arguments.models:
        compare(model_name, arguments.sets, arguments.modes, arguments.clips)
