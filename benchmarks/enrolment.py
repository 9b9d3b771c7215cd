"""What the enrolment gates let through, and what they refuse."""

from itertools import combinations
from tempfile import TemporaryDirectory

import numpy as np
from corpus import FOLDERS, audio_of, clips, enrolment_sets, print_row, size_and_parts
from figures import publish, table

from voxken import CancelToken, EnrollmentRejected, Rejection, Voxken
from voxken.core.audio import Span, joined
from voxken.enrolment.duplicates import waveform_correlation
from voxken.speakers.references import lowest_pair_cosine

MODELS = {"campplus": "CAM++", "ge2e": "GE2E"}


def share(outcomes):
    return f"{round(100 * np.mean(list(outcomes)), 1):g}%"


def code_of(voice, name, sets):
    try:
        voice.enroll(name, sets)
    except EnrollmentRejected as rejection:
        return rejection.code
    return None


def impostor_sets_caught(voice, people):
    checker = voice._wiring().enroller().checker
    vectors = [[checker.embed(audio, CancelToken()) for audio in own] for own in people.values()]
    return [
        not lowest_pair_cosine([*own[:n], other[n], *own[n + 1 :]]) >= checker.min_pair_cosine
        for own in vectors
        for other in vectors
        if other is not own
        for n in range(5)
    ]


def half_and_half(people, count):
    random, sets = np.random.default_rng(1), list(people.values())
    for _ in range(count):
        first, second = (sets[n][random.integers(5)] for n in random.choice(len(sets), 2, False))
        first, second = first.cut(Span(0, 2.6)), second.cut(Span(second.seconds - 2.6, 99))
        yield joined([first, second.scaled(first.rms / second.rms)])


def measure(voice, language, sized):
    people = list(enrolment_sets(language).items())
    people = dict(people[: max(2, sized(len(people)))])
    mixtures = (voice.check(audio).code for audio in half_and_half(people, sized(100)))
    column = {
        "Sets that pass": share(voice.check(a).ok for own in people.values() for a in own),
        "Speakers who enrol": share(not code_of(voice, *person) for person in people.items()),
        "One set by someone else, caught": share(impostor_sets_caught(voice, people)),
        "Half one voice and half another, caught": share(
            code is Rejection.MULTIPLE_SPEAKERS for code in mixtures
        ),
    }
    again = (code_of(voice, f"{name} 2", own[::-1]) is not None for name, own in people.items())
    print_row("Refused under a second name", share(again))
    pairs = (pair for own in people.values() for pair in combinations(own, 2))
    print_row("Correlation of honest sets", f"{max(waveform_correlation(*p) for p in pairs):.2f}")
    return column


def main(sized):
    columns, noises, passed = {}, clips("noise", "noise")[: sized(1000)], set()
    for model, title in MODELS.items():
        with TemporaryDirectory() as home, Voxken(home, settings={"speaker_model": model}) as voice:
            for language, folder in FOLDERS.items():
                columns[f"{title}, {folder.title()}"] = measure(voice, language, sized)
            passed |= {clip for clip in noises if voice.check(audio_of(clip)).ok}
    rows = [(row, *(own[row] for own in columns.values())) for row in columns["CAM++, English"]]
    note = f"Of {len(noises)} noise clips, {len(passed)} pass."
    publish("enrolment", table(("", *columns), rows), note)


if __name__ == "__main__":
    main(size_and_parts(__doc__)[0])
