"""One person speaks 0.1 to 0.4 s after another: does each sentence stay whole, under its name?

Each corpus's speakers are split in two. Rules are tuned on `--half tuning`, and reported on the
rest. Every second handover is heard through a real room's response.

"Nameable" counts the handovers whose two sentences are both named when each is heard alone, and
"split" those whose second sentence, heard alone, comes out in pieces.
"""

import argparse
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from tempfile import TemporaryDirectory

import jiwer
import numpy as np
from corpus import audio_of, clips, print_row, trimmed

from voxken import HeardTurn, Voxken
from voxken.core.audio import SAMPLE_RATE, Audio, Span, joined
from voxken.evaluation.text_errors import units
from voxken.speakers.augment import reverberated, with_noise

CORPORA = "english", "korean", "accents", "children"
PEOPLE, LONGEST, EDGE = 6, 6.0, 0.5
LOST = object()
COLUMNS = "n", "right", "no name", "wrong name", "lost start", "nameable", "right of those", "split"


@dataclass(frozen=True)
class Handover:
    audio: Audio
    names: tuple[str, str]
    spans: tuple[Span, Span]
    alone: tuple[Audio, Audio]  # each sentence in the same room and noise
    language: str


@contextmanager
def household(folder, half):
    sets = defaultdict(list)
    for clip in clips(folder, "enrol"):
        sets[clip.speaker].append(clip)
    short = Counter(clip.speaker for clip in sentences(folder))
    names = [name for name in sorted(sets) if short[name] >= 4][half == "report" :: 2]
    with TemporaryDirectory() as home, Voxken(home) as voice:
        for name in names[:: max(1, len(names) // PEOPLE)][:PEOPLE]:
            voice.enroll(name, [audio_of(clip) for clip in sets[name]])
        yield voice


def sentences(folder):
    return [clip for clip in clips(folder, "test") if audio_of(clip).seconds < LONGEST]


def tight(voice, audio):
    """From the first sound to the last, so that the gap between two is as long as it claims."""
    audio = trimmed(voice, audio)
    levels = audio.samples[: len(audio.samples) // 160 * 160].reshape(-1, 160).std(axis=1)
    loud = np.flatnonzero(levels > 0.04 * levels.max())
    return audio.cut(Span(loud[0] / 100, (loud[-1] + 1) / 100))


def silence(seconds):
    return Audio(np.zeros(int(seconds * SAMPLE_RATE), np.float32))


def handovers(voice, folder, count):
    random, own = np.random.default_rng(0), defaultdict(list)
    enrolled = sorted(profile.name for profile in voice.profiles.list())
    for clip in sentences(folder):
        own[clip.speaker].append(clip)
    rooms = [audio_of(clip).samples for clip in clips("rooms", "room")]
    for number in range(count):
        names = tuple(map(str, random.choice(enrolled, 2, replace=False)))
        chosen = [own[name][random.integers(len(own[name]))] for name in names]
        first, second = (tight(voice, audio_of(clip)) for clip in chosen)
        first, second = (
            a.scaled(0.05 / a.rms * 10 ** random.uniform(-0.15, 0.15)) for a in (first, second)
        )
        gap, room = random.uniform(0.1, 0.4), rooms[random.integers(len(rooms))]
        noise = random.standard_normal(5 * SAMPLE_RATE, np.float32)

        def heard(*parts, room=room if number % 2 else None, noise=noise):
            audio = joined([silence(EDGE), *parts, silence(EDGE)])
            if room is not None:
                audio = reverberated(audio, room[np.abs(room).argmax() :])
            return with_noise(audio, noise, 30)

        yield Handover(
            heard(first, silence(gap), second),
            names,
            (
                Span(0, first.seconds).shifted(EDGE),
                Span(0, second.seconds).shifted(EDGE + first.seconds + gap),
            ),
            (heard(first), heard(second)),
            chosen[0].language,
        )


def by_turn(voice, audio):
    """Each stretch of text, with its name or None."""
    turn = voice.turn(audio)
    if not turn.segments:
        return [(turn.speaker.name, turn.text)]
    return [(segment.voice_id and segment.speaker, segment.text) for segment in turn.segments]


def by_listening(voice, audio):
    with voice.stream(realtime=False, partials=False) as stream:
        stream.push(joined([audio, silence(2)]).samples)
        stream.end()
        turns = [event.turn for event in stream if isinstance(event, HeardTurn)]
    return [(turn.speaker.name, turn.text) for turn in turns]


def outcome(handover, references, said):
    """The words are aligned with what the recognizer makes of each sentence alone."""
    expected = [units(text, handover.language) for text in references]
    found = [(name, unit) for name, text in said for unit in units(text, handover.language)]
    if not (found and all(expected)):
        return "no name"
    texts = " ".join(expected[0] + expected[1]), " ".join(unit for _, unit in found)
    given = []  # for each expected word: the name that it went under, and how it was heard
    for run in jiwer.process_words(*texts).alignments[0]:
        for n in range(run.ref_end_idx - run.ref_start_idx):
            is_lost = run.type == "delete"
            given.append((LOST if is_lost else found[run.hyp_start_idx + n][0], run.type))
    under = given[: len(expected[0])], given[len(expected[0]) :]
    faults = {fault(*each, found) for each in zip(handover.names, under, expected, strict=True)}
    return next(
        (kind for kind in ("wrong name", "lost start", "no name") if kind in faults), "right"
    )


def fault(name, given, expected, found):
    def are_enough(words):  # a misheard word can be aligned with either sentence
        return len(words) > 1 or any(kind == "equal" for _, kind in words)

    if are_enough([word for word in given if word[0] not in (name, None, LOST)]):
        return "wrong name"
    if name not in dict(given):
        return "no name"
    start = list(takewhile(lambda word: word[0] != name, given))
    own = [unit for under, unit in found if under == name]
    is_dropped = start and own[0] != expected[0] and own[0] in expected[1:4]
    if is_dropped or are_enough([word for word in start if word[0] is None]):
        return "lost start"
    return "no name" if are_enough([word for word in given if word[0] is None]) else None


def measure(folder, half, count, ways):
    counts = {way: Counter() for way in ways}
    with household(folder, half) as voice:
        for handover in handovers(voice, folder, count):
            apart = [voice.turn(audio) for audio in handover.alone]
            references = [turn.every_word for turn in apart]
            is_nameable = tuple(turn.speaker.name for turn in apart) == handover.names
            for way, tally in counts.items():
                result = outcome(handover, references, WAYS[way](voice, handover.audio))
                tally.update(["n", result] + ["nameable"] * is_nameable)
                tally["right of those"] += is_nameable and result == "right"
                tally["split"] += len(WAYS[way](voice, handover.alone[1])) > 1
    for way, tally in counts.items():
        print_row(folder, way, *(tally[column] for column in COLUMNS))


WAYS = {"turn": by_turn, "listen": by_listening}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("tuning", "report"), default="report")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--count", type=int, default=50, help="handovers from each corpus")
    arguments = parser.parse_args()
    print_row("Speech", "By", *(column.capitalize() for column in COLUMNS))
    for corpus in arguments.corpora:
        measure(corpus, arguments.half, arguments.count, arguments.ways)
