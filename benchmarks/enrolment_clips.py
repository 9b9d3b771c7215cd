"""Enrolment from short files, and `--add`, for each kind of voice. Give folders to choose some."""

import sys
from collections import defaultdict
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, clips, print_row, spread, trimmed

from voxken import CancelToken, EnrollmentRejected, Voxken
from voxken.core.audio import SAMPLE_RATE, Audio, Span
from voxken.core.enrolment import EnrollmentOptions
from voxken.enrolment.clips import ClipSorter
from voxken.enrolment.registrar import request_for
from voxken.speakers.augment import reverberated, with_noise

KINDS = ("english", "korean", "accents", "children")
PEOPLE, HOUSEHOLD = 10, 5


def by_speaker(folder, role):
    found = defaultdict(list)
    for clip in clips(folder, role):
        found[clip.speaker].append(clip)
    return found


def far(audio, number):
    rooms = clips("rooms", "room")
    rain = [clip for clip in clips("noise", "noise") if clip.path.name.startswith("rain")]
    room, noise = (audio_of(each[number % len(each)]).samples for each in (rooms, rain))
    return with_noise(reverberated(audio, room), noise, 15)


def telephone(audio):
    hertz = np.fft.rfftfreq(len(audio.samples), 1 / SAMPLE_RATE)
    band = np.fft.rfft(audio.samples) * ((hertz > 300) & (hertz < 3400))
    return Audio(np.fft.irfft(band, len(audio.samples)).astype(np.float32))


def sorted_out(voice, name, files, **options):
    """The indices of the files that are skipped, or None if all are refused. Nothing is stored."""
    enroller = voice._wiring().enroller()
    request = request_for(name, EnrollmentOptions(**options), voice.store)
    sorter = ClipSorter(enroller.checker, request, CancelToken())
    for index, audio in enumerate(files):
        sorter.take(index, "", audio)
    try:
        sorter.sets(1 if options.get("add") else enroller.limits.sets)
    except EnrollmentRejected:
        return None
    return [each.index for each in sorter.skipped]


def short_files(voice, sets, rows):
    """Each person's sets, cut into files of 2 s, with one such file by the next person."""
    pieces = [
        [
            audio.cut(Span(start, start + 2))
            for audio in (trimmed(voice, each) for each in own)
            for start in range(0, int(audio.seconds) - 1, 2)
        ][:16]
        for own in sets.values()
    ]
    for own, other in zip(pieces, [*pieces[1:], pieces[0]], strict=True):
        if len(own) < 12:
            continue
        skipped = sorted_out(voice, "New", [other[0], *own])
        rows["enrols from 12 to 16 files of 2 s"].append(skipped is not None)
        if skipped is not None:
            rows["someone else's file among them, skipped"].append(0 in skipped)
            rows["own files skipped"] += [n in skipped for n in range(1, len(own) + 1)]


def early_refusals(voice, sets, members, rows):
    for name, own in sets.items():
        flow = voice.begin_enrollment("New", challenge=False)
        codes = [flow.submit(audio).code for audio in own[:2]]
        flow.cancel()
        who = "an enrolled voice" if name in members else "a new voice"
        rows[f"{who}, refused as enrolled within two sets"].append("ALREADY_ENROLLED" in codes)


def additions(voice, tests, members, rows):
    for name, own in tests.items():
        for number, clip in enumerate(own[:2], len(name)):
            whole = trimmed(voice, audio_of(clip)).cut(Span(0, 6))
            for condition, audio in (
                ("far", far(whole, number)),
                ("telephone", telephone(whole)),
                ("far, 1 s", far(whole.cut(Span(0, 1)), number)),
            ):
                who = "the owner" if name in members else "someone else"
                for member in [name] if name in members else members[number % 2 :: 2]:
                    is_added = sorted_out(voice, member, [audio], add=True) is not None
                    rows[f"--add takes {who}: {condition}"].append(is_added)


def measure(folder):
    enrol, tests = by_speaker(folder, "enrol"), by_speaker(folder, "test")
    names = spread([name for name in enrol if name in tests], PEOPLE)
    sets = {name: [audio_of(c).cut(Span(0, 8)) for c in enrol[name]] for name in names}
    rows, members = defaultdict(list), []
    with (
        TemporaryDirectory() as home,
        Voxken(home, settings={"speaker_model": "campplus"}) as voice,
    ):
        short_files(voice, sets, rows)
        for name in names:
            if len(members) < HOUSEHOLD and sorted_out(voice, name, sets[name]) is not None:
                members.append(voice.enroll(name, sets[name], different_person=True).name)
        early_refusals(voice, sets, members, rows)
        additions(voice, {name: tests[name] for name in names}, members, rows)
    return rows


if __name__ == "__main__":
    kinds = sys.argv[1:] or KINDS
    results = [measure(kind) for kind in kinds]
    print_row("", *kinds)
    for row in sorted({row for result in results for row in result}):
        print_row(row, *(f"{sum(result[row])} of {len(result[row])}" for result in results))
