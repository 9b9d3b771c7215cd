"""What the enrolment gates let through, and what they refuse."""

import time
from itertools import combinations
from tempfile import TemporaryDirectory

import numpy as np
from corpus import FOLDERS, audio_of, clips, enrolment_sets, print_row

from voxken import CancelToken, EnrollmentRejected, Rejection, Voxken
from voxken.core.audio import Span, joined
from voxken.enrolment.duplicates import waveform_correlation
from voxken.speakers.references import lowest_pair_cosine

MIXTURES = 100


def share(outcomes):
    outcomes = list(outcomes)
    return f"{100 * np.mean(outcomes):.1f}% of {len(outcomes)}"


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


def half_and_half(people):
    random, sets = np.random.default_rng(1), list(people.values())
    for _ in range(MIXTURES):
        first, second = (sets[n][random.integers(5)] for n in random.choice(len(sets), 2, False))
        first, second = first.cut(Span(0, 2.6)), second.cut(Span(second.seconds - 2.6, 99))
        yield joined([first, second.scaled(first.rms / second.rms)])


def measure(voice, language):
    people = enrolment_sets(language)
    sets = [audio for own in people.values() for audio in own]
    start = time.perf_counter()
    passed = [voice.check(audio).ok for audio in sets]
    cost = (time.perf_counter() - start) / sum(audio.seconds for audio in sets)
    pairs = (pair for own in people.values() for pair in combinations(own, 2))
    return {
        "sets that pass": share(passed),
        "speakers who enrol": share(not code_of(voice, *person) for person in people.items()),
        "the same again, under another name, refused": share(
            code_of(voice, f"{name} 2", own[::-1]) is not None for name, own in people.items()
        ),
        "one set by someone else, caught": share(impostor_sets_caught(voice, people)),
        "half one voice and half another, caught": share(
            voice.check(audio).code is Rejection.MULTIPLE_SPEAKERS
            for audio in half_and_half(people)
        ),
        "correlation of honest sets": f"{max(waveform_correlation(*p) for p in pairs):.2f}",
        "time to check, over length": f"{cost:.3f}",
    }


def main(model):
    with TemporaryDirectory() as home, Voxken(home, settings={"speaker_model": model}) as voice:
        voice.warm()
        results = [measure(voice, language) for language in FOLDERS]
        print_row(model, *FOLDERS.values())
        for measure_name in results[0]:
            print_row(measure_name, *(result[measure_name] for result in results))
        noises = clips("noise", "noise")
        print_row("noise refused", share(not voice.check(audio_of(c)).ok for c in noises))


if __name__ == "__main__":
    main("campplus")
    main("ge2e")
