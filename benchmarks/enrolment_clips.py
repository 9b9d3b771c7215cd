"""Enrolment from short files, and `--add`, for each kind of voice."""

from collections import defaultdict
from tempfile import TemporaryDirectory

from corpus import audio_of, by_speaker, clips, print_row, size_and_parts, spread, trimmed
from figures import publish, table

from voxken import CancelToken, EnrollmentRejected, Voxken
from voxken.core.audio import Span
from voxken.core.enrolment import EnrollmentOptions
from voxken.enrolment.clips import ClipSorter
from voxken.enrolment.registrar import request_for
from voxken.speakers.augment import reverberated, telephone_band, with_noise
from voxken.speakers.cohort import KINDS

ROWS = {
    "telephone": "`--add` takes the owner through a sharp telephone filter",
    "far": "From across a room",
    "far, 1 s": "From across a room, 1 s",
    "someone else added": "`--add` takes someone else, in any of those ways",
    "enrols": "A person enrols from 12 to 16 files of 2 s",
    "odd file skipped": "Someone else's file among them is skipped",
    "enrolled voice refused": "An enrolled voice is refused within two sets",
}


def far(audio, number):
    rooms = clips("rooms", "room")
    rain = [clip for clip in clips("noise", "noise") if clip.path.name.startswith("rain")]
    room, noise = (audio_of(each[number % len(each)]).samples for each in (rooms, rain))
    return with_noise(reverberated(audio, room), noise, 15)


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
        rows["enrols"].append(skipped is not None)
        if skipped is not None:
            rows["odd file skipped"].append(0 in skipped)
            rows["own files skipped"] += [n in skipped for n in range(1, len(own) + 1)]


def early_refusals(voice, sets, members, rows):
    for name, own in sets.items():
        flow = voice.begin_enrollment("New", challenge=False)
        codes = [flow.submit(audio).code for audio in own[:2]]
        flow.cancel()
        who = "enrolled" if name in members else "new"
        rows[f"{who} voice refused"].append("ALREADY_ENROLLED" in codes)


def additions(voice, tests, members, rows):
    for name, own in tests.items():
        for number, clip in enumerate(own[:2], len(name)):
            whole = trimmed(voice, audio_of(clip)).cut(Span(0, 6))
            for condition, audio in (
                ("far", far(whole, number)),
                ("telephone", telephone_band(whole)),
                ("far, 1 s", far(whole.cut(Span(0, 1)), number)),
            ):
                row = condition if name in members else "someone else added"
                for member in [name] if name in members else members[number % 2 :: 2]:
                    is_added = sorted_out(voice, member, [audio], add=True) is not None
                    rows[row].append(is_added)


def measure(folder, people):
    enrol, tests = (by_speaker(clips(folder, role)) for role in ("enrol", "test"))
    names = spread([name for name in enrol if name in tests], people)
    sets = {name: [audio_of(c).cut(Span(0, 8)) for c in enrol[name]] for name in names}
    rows, members = defaultdict(list), []
    with (
        TemporaryDirectory() as home,
        Voxken(home, settings={"speaker_model": "campplus"}) as voice,
    ):
        short_files(voice, sets, rows)
        for name in names:
            if len(members) < people // 2 and sorted_out(voice, name, sets[name]) is not None:
                members.append(voice.enroll(name, sets[name], different_person=True).name)
        early_refusals(voice, sets, members, rows)
        additions(voice, {name: tests[name] for name in names}, members, rows)
    return rows


if __name__ == "__main__":
    sized, _ = size_and_parts(__doc__)
    results = [measure(kind, 2 * sized(5)) for kind in KINDS]

    def cells(row):
        return (f"{sum(result[row])} of {len(result[row])}" for result in results)

    for name in ("own files skipped", "new voice refused"):
        print_row(name, *cells(name))
    rows = [(label, *cells(name)) for name, label in ROWS.items()]
    publish("enrolment-clips", table(("", *(kind.title() for kind in KINDS)), rows))
