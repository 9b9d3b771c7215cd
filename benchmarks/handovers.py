"""One person speaks 0.1 to 0.4 s after another: does each sentence stay whole, under its name?

Each corpus's speakers are split in two. Rules are tuned on `--half tuning`, and reported on the
rest. Half of the pairs are heard through a real room's response.

These speakers are in the built-in cohort, which raises their bar as no user's is raised. So the
cohort is made again without them, and the weights stay as they are.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product, takewhile
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from unittest.mock import patch

import jiwer
import numpy as np
from corpus import audio_of, by_speaker, clips, dev_other, spread, trimmed
from figures import publish, publish_inline, table
from fit_speakers import cohort_of
from sounds import silence

from voxken import HeardTurn, Voxken
from voxken.core.audio import SAMPLE_RATE, Audio, Span, joined
from voxken.core.cancel import CancelToken
from voxken.evaluation.text_errors import units
from voxken.evaluation.trials import Trial
from voxken.speakers.augment import reverberated, with_noise
from voxken.speakers.calibration import built_in_calibration
from voxken.speakers.cohort import KINDS

PEOPLE, LONGEST, EDGE = 6, 6.0, 0.5
SOUND, WORD = 0.05, 0.4  # seconds
PHRASE = Span(0.7, 1.4)  # a short phrase ends in the best pause between these
MEMBERS, GUEST, GUEST_PHRASE = "Two members", "A guest's sentence", "A guest's short phrase"
PAIRINGS = MEMBERS, MEMBERS, GUEST, GUEST_PHRASE
LOST = object()


@dataclass(frozen=True)
class Handover:
    audio: Audio
    names: tuple[str | None, str | None]  # None for a guest
    spans: tuple[Span, Span]
    alone: tuple[Audio, Audio]  # each sentence in the same room and noise
    language: str
    is_far: bool
    pairing: str


@dataclass(frozen=True)
class Result:
    kind: str
    pairing: str
    is_far: bool
    is_nameable: bool  # heard alone, a member's sentence is named and a guest's is not
    outcomes: list[str]  # by `turn`, and by `listen`


def cohort_trials():
    """A few of the trials that the built-in cohort is made from: enough to give the same bars."""
    random, trials = np.random.default_rng(0), []
    places = [[audio_of(c).samples for c in clips(*x)] for x in (("rooms", "room"), ("noise",) * 2)]
    unseen = {clip.speaker for clip in dev_other()}
    with TemporaryDirectory() as home, Voxken(home) as voice:
        diarizer = voice._wiring().backend().diarizer
        for kind in KINDS:
            people = by_speaker(
                c for c in clips(kind, "test", "stranger") if c.speaker not in unseen
            )
            for clip in (clip for own in people.values() for clip in spread(own, 2)):
                speech = trimmed(voice, audio_of(clip))
                for span, is_far in product((Span(0, 3), Span(0, 1)), (False, True)):
                    audio = speech.cut(span)
                    if is_far:
                        room, noise = (each[random.integers(len(each))] for each in places)
                        audio = with_noise(reverberated(audio, room), noise, 15)
                    heard = diarizer.as_one_voice(audio, span, CancelToken())
                    trials.append(Trial(clip, "", kind, audio.seconds, (heard,)))
    return trials


def cast(folder, half):
    """Those who enrol, and their guests."""
    own, enrolling = by_speaker(sentences(folder)), by_speaker(clips(folder, "enrol"))
    side = slice(half == "report", None, 2)
    names = [name for name in sorted(enrolling) if len(own.get(name, ())) >= 4][side]
    members = names[:: max(1, len(names) // PEOPLE)][:PEOPLE]
    others = [name for name in names if name not in members]
    return members, others[:3] or [name for name in sorted(own) if name not in enrolling][side]


@contextmanager
def household(folder, members, guests, trials):
    built_in, sets = built_in_calibration("campplus"), by_speaker(clips(folder, "enrol"))
    others = cohort_of([t for t in trials if t.clip.speaker not in (*members, *guests)])
    fair = replace(built_in, cohort=replace(built_in.cohort, vectors=others.vectors))
    with (
        patch("voxken.speakers.roster_cache.built_in_calibration", return_value=fair),
        TemporaryDirectory() as home,
        Voxken(home, settings={"threads": 1}) as voice,
    ):
        for name in members:
            voice.enroll(name, [audio_of(clip) for clip in sets[name]], different_person=True)
        yield voice


def sentences(folder):
    return [
        clip for clip in clips(folder, "test", "stranger") if float(clip.cells["seconds"]) < LONGEST
    ]


def tight(voice, audio):
    """From the first sound to the last, so that the gap between two is as long as it claims."""
    audio = trimmed(voice, audio)
    levels = audio.samples[: len(audio.samples) // 160 * 160].reshape(-1, 160).std(axis=1)
    loud = np.flatnonzero(levels > 0.04 * levels.max())
    return audio.cut(Span(loud[0] / 100, (loud[-1] + 1) / 100))


def handovers(voice, folder, members, guests, count, seed=0):
    random, own = np.random.default_rng(seed), by_speaker(sentences(folder))
    rooms = [audio_of(clip).samples for clip in clips("rooms", "room")]
    for number in range(count):
        pairing, is_far, guest = PAIRINGS[number % 4], bool(number // 4 % 2), number // 8 % 2
        names = [*map(str, random.choice(members, 2, replace=False))]
        if pairing != MEMBERS:
            names[guest] = str(random.choice(guests))
        chosen = [own[name][random.integers(len(own[name]))] for name in names]
        said = [tight(voice, audio_of(clip)) for clip in chosen]
        if pairing == GUEST_PHRASE and said[guest].seconds > PHRASE.end + 0.1:
            end = voice.inspector().detect_speech(said[guest]).pause_in(PHRASE)
            said[guest] = said[guest].cut(Span(0, end))
        first, second = (a.scaled(0.05 / a.rms * 10 ** random.uniform(-0.15, 0.15)) for a in said)
        gap, room = random.uniform(0.1, 0.4), rooms[random.integers(len(rooms))]
        noise = random.standard_normal(5 * SAMPLE_RATE, np.float32)

        def heard(*parts, room=room if is_far else None, noise=noise):
            audio = joined([silence(EDGE), *parts, silence(EDGE)])
            if room is not None:
                audio = reverberated(audio, room[np.abs(room).argmax() :])
            return with_noise(audio, noise, 30)

        yield Handover(
            heard(first, silence(gap), second),
            tuple(name if name in members else None for name in names),
            (
                Span(0, first.seconds).shifted(EDGE),
                Span(0, second.seconds).shifted(EDGE + first.seconds + gap),
            ),
            (heard(first), heard(second)),
            chosen[0].language,
            is_far,
            pairing,
        )


def by_turn(voice, audio):
    """Each stretch of text, with its name or None, and its time."""
    turn = voice.turn(audio)
    if not turn.segments:
        return [(turn.speaker.name, turn.text, Span(0, turn.duration))]
    return [(s.voice_id and s.speaker, s.text, Span(s.start, s.end)) for s in turn.segments]


def by_listening(voice, audio):
    with voice.stream(realtime=False, partials=False) as stream:
        stream.push(joined([audio, silence(2)]).samples)
        stream.end()
        turns = [event for event in stream if isinstance(event, HeardTurn)]
    return [(h.turn.speaker.name, h.turn.text, Span(h.start, h.end)) for h in turns]


def outcome(handover, references, said):
    """The words are aligned with what the recognizer makes of each sentence alone.

    Misheard words align with anything, so the times count too: a stretch that holds no sound of
    one sentence has none of its words, and in one that holds much of it, a single word is enough.
    """
    expected = [units(text, handover.language) for text in references]
    found = [(name, unit) for name, text, _ in said for unit in units(text, handover.language)]
    under = aligned(expected[0] + expected[1], found)
    sides, faults = (under[: len(expected[0])], under[len(expected[0]) :]), set()
    for name, span, given, words in zip(
        handover.names, handover.spans, sides, expected, strict=True
    ):
        seconds = {who: sum(at.overlap(span) for n, _, at in said if n == who) for who, *_ in said}
        if any(who not in (name, None) and seconds.get(who, 0) > WORD for who, _ in given):
            return "wrong name"
        possible = [(who if seconds.get(who, 0) > SOUND else LOST, how) for who, how in given]
        faults.add(fault(name, possible, words, found))
    return next(filter(faults.__contains__, ("wrong name", "lost start", "no name")), "right")


def aligned(expected, found):
    """For each expected word: the name that it went under, and how it was heard."""
    if not (expected and found):
        return [(LOST, "delete")] * len(expected)
    texts = " ".join(expected), " ".join(unit for _, unit in found)
    return [
        (LOST if run.type == "delete" else found[run.hyp_start_idx + n][0], run.type)
        for run in jiwer.process_words(*texts).alignments[0]
        for n in range(run.ref_end_idx - run.ref_start_idx)
    ]


def fault(name, given, expected, found):
    def are_enough(words):  # a misheard word can be aligned with either sentence
        return len(words) > 1 or any(kind == "equal" for _, kind in words)

    if are_enough([word for word in given if word[0] not in (name, None, LOST)]):
        return "wrong name"
    if name is None:
        return None
    if name not in dict(given):
        return "no name"
    start = list(takewhile(lambda word: word[0] != name, given))
    own = [unit for under, unit in found if under == name]
    is_dropped = start and own[0] != expected[0] and own[0] in expected[1:4]
    if is_dropped or are_enough([word for word in start if word[0] is None]):
        return "lost start"
    return "no name" if are_enough([word for word in given if word[0] is None]) else None


def measure(folder, half, count, trials):
    members, guests = cast(folder, half)
    results = []
    with household(folder, members, guests, trials) as voice:
        for handover in handovers(voice, folder, members, guests, count):
            apart = [voice.turn(audio) for audio in handover.alone]
            names, references = [t.speaker.name for t in apart], [t.every_word for t in apart]
            outcomes = [
                outcome(handover, references, way(voice, handover.audio))
                for way in (by_turn, by_listening)
            ]
            is_nameable = tuple(names) == handover.names
            results.append(Result(folder, handover.pairing, handover.is_far, is_nameable, outcomes))
    return results


def row(label, is_far, results):
    def count(kind, among):
        return ", ".join(str(sum(r.outcomes[way] == kind for r in among)) for way in (0, 1))

    results = [result for result in results if result.is_far == is_far]
    nameable = [result for result in results if result.is_nameable]
    return (
        f"{label}, {'room' if is_far else 'near'}",
        len(results),
        count("right", results),
        f"{count('right', nameable)} of {len(nameable)}",
        count("wrong name", results),
        count("lost start", results),
    )


def report(results):
    groups = {
        kind.title(): [r for r in results if (r.kind, r.pairing) == (kind, MEMBERS)]
        for kind in KINDS
    }
    groups |= {name: [r for r in results if r.pairing == name] for name in PAIRINGS}
    header = (
        "", "Pairs", "Whole and rightly named", "The same, of the nameable pairs",
        "A word under the wrong name", "A named sentence lost its start",
    )  # fmt: skip
    rows = [row(name, is_far, own) for name, own in groups.items() for is_far in (False, True)]
    publish("handovers", table(header, rows))
    outcomes = [outcome for result in results for outcome in result.outcomes]
    publish_inline("wrong-name-pairs", f"{outcomes.count('wrong name')} of {len(outcomes)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("tuning", "report"), default="report")
    parser.add_argument("--count", type=int, default=80, help="pairs from each corpus")
    arguments = parser.parse_args()
    each = partial(measure, half=arguments.half, count=arguments.count, trials=cohort_trials())
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        report([result for results in pool.map(each, KINDS) for result in results])


if __name__ == "__main__":
    from handovers import (
        main,
    )  # the pool's processes find `measure` by that name, however this was started

    main()
