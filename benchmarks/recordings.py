"""Several voices: a stranger beside the owner, diarization beside its peer, and scale."""

import argparse
import subprocess
import sys
import time
import wave
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import FOLDERS, audio_of, clips, dev_other, enrolment_sets, print_row, spread, trimmed
from peers import THREADS, sherpa_diarizer

from voxken import Profile, Voxken
from voxken.core.audio import Audio, Span, joined, unit
from voxken.evaluation.diarization_error import read_rttm, wrong_and_spoken_seconds
from voxken.evaluation.text_errors import units

TRIALS = 100
SHERPA_THRESHOLDS = (0.5, 0.7, 0.9)  # its default, and others; the best one counts
MEASURED_RUN = """
import sys, time, voxken
with voxken.Voxken(sys.argv[1], 2) as voice:
    voice.warm()
    start = time.perf_counter()
    voice.transcribe(sys.argv[2])
peak = next(int(line.split()[1]) // 1024 for line in open("/proc/self/status") if "VmHWM" in line)
print(f"{time.perf_counter() - start:.1f} s | {peak} MiB")
"""


def silence(seconds):
    return Audio(np.zeros(int(16_000 * seconds), np.float32))


def timed(work, *arguments, **options):
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def is_only(text, owner, stranger):
    """The owner's words mostly, and no run of words that only the stranger said."""
    language, size = owner.language, 3 if owner.language == "ko" else 2
    heard, own, other = (units(t, language) for t in (text, owner.text, stranger.text))
    runs = [{tuple(u[n : n + size]) for n in range(len(u) - size + 1)} for u in (heard, own, other)]
    return not (runs[0] & runs[2]) - runs[1] and 0.6 <= len(heard) / len(own) <= 1.4


def interruptions(voice):
    random = np.random.default_rng(2)
    for language, folder in FOLDERS.items():
        people = dict(list(enrolment_sets(language).items())[2:7])
        names = [voice.enroll(name, sets).name for name, sets in people.items()]
        usable = [c for c in clips(folder, "test") if c.text and 2 <= audio_of(c).seconds < 6]
        owners, strangers = (
            [c for c in usable if (c.speaker in people) == k] for k in (True, False)
        )
        named = right = 0
        for trial in range(TRIALS):
            owner, stranger = random.choice(owners), random.choice(strangers)
            near, far = (trimmed(voice, audio_of(clip)) for clip in (owner, stranger))
            parts = [near, silence(0.2), far.scaled(near.rms / far.rms * 10**-0.5)]
            turn = voice.turn(joined(parts[:: 1 if trial % 2 else -1]))
            named += (is_named := turn.speaker.name == owner.speaker)
            right += is_named and is_only(turn.text, owner, stranger)
        print_row(
            f"owner beside a stranger, {language}", f"named {named}", f"own words {right}", TRIALS
        )
        for name in names:
            voice.profiles.forget(name)


def reading(count):
    chosen = [c for c in dev_other() if audio_of(c).seconds < 20]
    chosen = list(np.random.default_rng(3).permutation(chosen)[:count])
    audio = joined(part for clip in chosen for part in (audio_of(clip), silence(0.4)))
    return audio, " ".join(clip.text for clip in chosen)


def beside_peers(voice):
    diarizers = list(map(sherpa_diarizer, SHERPA_THRESHOLDS))
    totals = np.zeros((len(diarizers) + 1, 2))
    for clip in clips("conversations", "conversation"):
        found = [
            [
                (Span(s.start, s.end), s.speaker)
                for s in d.process(audio_of(clip).samples).sort_by_start_time()
            ]
            for d in diarizers
        ]
        found.append(voice.transcribe(clip.path, language="en").activity)
        truth = read_rttm(clip.path.with_suffix(".rttm"))
        totals += [wrong_and_spoken_seconds(truth, activity) for activity in found]
    *theirs, own = (100 * totals[:, 0] / totals[:, 1]).round(1).tolist()
    print_row("diarization error", f"peer {dict(zip(SHERPA_THRESHOLDS, theirs, strict=True))}", own)


def people_of(folder, random, is_wanted=lambda clip: True):
    people = {}
    for clip in filter(is_wanted, clips(folder, "enrol", "test")):
        people.setdefault(clip.speaker, []).append(clip)
    return [people[name] for name in random.permutation(list(people))]


def other_children(voice):
    """An hour by twelve children of 6 to 9, with five others enrolled."""
    random = np.random.default_rng(5)
    people = people_of("children", random, lambda clip: int(clip.cells["session"][1:]) <= 9)
    for own in people[:5]:
        sets = [clip.path for clip in own if clip.role == "enrol"]
        voice.enroll(own[0].speaker, sets, different_person=True)
    talk = [audio_of(clip) for own in people[5:17] for clip in own]
    order = random.integers(len(talk), size=round(3600 / np.mean([a.seconds for a in talk])))
    segments = voice.transcribe(joined(talk[n] for n in order), language="en").segments
    named = sum(bool(segment.voice_id) for segment in segments)
    print_row("an hour of other children", f"{named} of {len(segments)} segments named")


def counts(voice):
    """Two to six people of one kind take four turns each."""
    random = np.random.default_rng(6)
    for folder in ("english", "korean", "accents", "children"):
        found = []
        for count in (2, 4, 6):
            people = people_of(folder, random, lambda clip: clip.role == "test")[:count]
            turns = (audio_of(own[n]).cut(Span(0, 5)) for n in range(4) for own in people)
            audio = joined(part for turn in turns for part in (turn, silence(0.4)))
            found.append(len({who for _, who in voice.transcribe(audio).activity}))
        print_row(f"speakers found among 2, 4 and 6, {folder}", *found)


def lengths(voice):
    path = Path(voice.settings.home) / "long.wav"
    samples = (reading(1000)[0].samples * 32767).clip(-32767, 32767).astype("<i2")
    for minutes in (6, 60):
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(np.resize(samples, minutes * 60 * 16_000).tobytes())
        command = [sys.executable, "-c", MEASURED_RUN, voice.settings.home, path]
        print_row(f"{minutes} minutes", subprocess.check_output(command, text=True).strip())


def many_profiles(voice):
    random, space = np.random.default_rng(4), voice._wiring().backend().maker.space_id
    with TemporaryDirectory() as home, Voxken(home, THREADS) as crowded:
        for each, count in ((voice, 5), (crowded, 1000)):
            for n in range(count):
                reference = unit(random.standard_normal(192, np.float32))
                each.store.create(
                    Profile(f"{n:08x}", f"person {n}"), [silence(0.1)], space, reference
                )
            each.warm()
        extra = []
        for n, clip in enumerate(spread([c for c in dev_other() if audio_of(c).seconds < 4], 100)):
            order = (crowded, voice)[:: 1 if n % 2 else -1]
            seconds = {each: timed(each.turn, audio_of(clip))[1] for each in order}
            extra.append(1000 * (seconds[crowded] - seconds[voice]))
    print_row("1,000 profiles instead of 5", f"{np.median(extra):+.1f} ms a turn")


PARTS = {
    part.__name__: part
    for part in (interruptions, beside_peers, other_children, counts, lengths, many_profiles)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    for part_name in parser.parse_args().parts:
        with TemporaryDirectory() as folder, Voxken(folder, THREADS) as opened:
            opened.warm()
            PARTS[part_name](opened)
