"""Strangers named and owners missed, with the decision fitted on other speakers."""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from corpus import print_row
from figures import bullets, publish, publish_inline, table
from fit_speakers import answers, fitted, twins_in
from speaker_trials import CHANNELS, FAR, KINDS, channel_of, gathered

from voxken.evaluation.trials import roster_of
from voxken.speakers.calibration import built_in_calibration

HELD_OUT = 0.4
COLUMNS = ("3 s", "1 s", f"3 s{FAR}", f"1 s{FAR}")
TURNS_EACH = 300  # of strangers, in each cell of each round
HEADER = "3 s", "1 s", "Far, 3 s", "Far, 1 s"
VOICES = dict(zip(KINDS, ("English", "Korean", "With an accent", "Children"), strict=True))
LINES = [f"{kind} {channel}" for kind in KINDS for channel in CHANNELS if channel]
LEFT_OUT = "left out"
# Each row shows the worst of these groups, in households of these sizes.
HOUSEHOLDS = {
    "Five, English": (["english"], [5]),
    "Five, Korean": (["korean"], [5]),
    "Five, with an accent": (["accents"], [5]),
    "Five, children": (["children"], [5]),
    "Five, mixed": (["mixed"], [5]),
    "Five, English, gentle telephone filter": (["english butterworth"], [5]),
    "Five, English, 8 kHz": (["english 8kHz"], [5]),
    "Five, English, sharp telephone filter": (["english brick-wall"], [5]),
    "Five, English, G.711": (["english G.711"], [5]),
    "Five, worst kind on any line": (LINES, [5]),
    "One or two, worst kind": (KINDS, [1, 2]),
    "One or two, worst kind on any line": (LINES, [1, 2]),
    "Twenty, mixed": (["mixed"], [20]),
    "Twenty children": (["children"], [20]),
    "Five of a kind left out of the fit, worst": (KINDS, [LEFT_OUT]),
    "Five, on a line left out of the fit, worst": (LINES, [LEFT_OUT]),
}


class Tally:
    def __init__(self, data):
        self.data, self.random = data, np.random.default_rng(0)
        self.outcomes = defaultdict(list)
        self.confidences = []
        self.short_answers = defaultdict(list)
        self.twins = twins_in(data)

    def add(self, row, calibration, members, trials, size):
        """Each turn in households drawn from `members`: as a stranger, and as its speaker's own."""
        like = replace(self.data.roster, calibration=calibration)
        for column in COLUMNS:
            heard = [trial for trial in trials if trial.condition == column]
            for number, trial in enumerate(heard * -(-TURNS_EACH // max(1, len(heard)))):
                speaker = trial.clip.speaker
                own = [m for m in members if m.speaker == speaker]
                pool = [m for m in members if m.speaker != speaker]
                others = [pool[n] for n in self.random.permutation(len(pool))[:size]]
                if len(others) == size:
                    result = roster_of(others, like).identify_main(trial.voices)
                    self.outcomes[row, column, "named"].append(bool(result.name))
                    if not any(other.speaker in self.twins.get(speaker, ()) for other in others):
                        self.outcomes[row, column, "distinct"].append(bool(result.name))
                    self.confidences += [(result.confidence, 0)] * (size == 5 and bool(own))
                if own and len(others) >= size - 1 and number < 2 * len(heard):
                    result = roster_of(own + others[: size - 1], like).identify_main(trial.voices)
                    self.outcomes[row, column, "missed"].append(result.name is None)
                    self.outcomes[row, column, "confused"].append(
                        result.name not in (None, speaker)
                    )
                    self.confidences += [(result.confidence, 1)] * (size == 5)

    def worst(self, outcome, groups, sizes, columns=COLUMNS):
        """The highest percentage among these cells, or NaN if none of them has a turn."""
        cells = (self.outcomes[row, c, outcome] for row in product(groups, sizes) for c in columns)
        return max((100 * np.mean(cell) for cell in cells if cell), default=np.nan)

    def cells(self, groups, sizes):
        for column in COLUMNS:
            named, missed = (self.worst(o, groups, sizes, [column]) for o in ("named", "missed"))
            yield f"{named:.1f} / {missed:.0f}"

    def confused(self, groups, sizes):
        rows = (
            [each for column in COLUMNS for each in self.outcomes[row, column, "confused"]]
            for row in product(groups, sizes)
        )
        return max(100 * np.mean(row or [0]) for row in rows)


def held_out(data, random):
    """The same share of each kind's enrolled people, and of its other speakers."""
    enrolled, held = {member.speaker for member in data.members}, set()
    for kind in KINDS:
        speakers = {trial.clip.speaker for trial in data.trials if trial.group == kind}
        for own in map(sorted, (speakers & enrolled, speakers - enrolled)):
            held |= set(random.permutation(own)[: round(HELD_OUT * len(own))])
    return held


def of(items, groups, speakers=None):
    def speaker_of(item):
        return item.speaker if hasattr(item, "speaker") else item.clip.speaker

    return [x for x in items if x.group in groups and (not speakers or speaker_of(x) in speakers)]


def measure(data, rounds, left_outs):
    tally, random = Tally(data), np.random.default_rng(1)
    groups = dict.fromkeys(member.group for member in data.members)
    lines = {name: [g for g in groups if channel_of(g) == name] for name in CHANNELS if name}
    for _ in range(rounds):
        held = held_out(data, random)
        calibration = fitted(data, lambda speaker, _, held=held: speaker not in held)
        rows = [(group, [group], size) for size in (5, 1, 2) for group in groups]
        rows += [(kind, [kind], 20) for kind in KINDS[2:]] + [("mixed", KINDS, n) for n in (5, 20)]
        for name, own, size in rows:
            members, trials = of(data.members, own, held), of(data.trials, own, held)
            tally.add((name, size), calibration, members, trials, size)
        scenes = [of(scene, KINDS, held) for scene in data.scenes]
        roster = replace(data.roster, calibration=calibration)
        for group, is_own, alone, both in answers(
            of(data.members, KINDS, held), scenes, roster, {}
        ):
            tally.short_answers[group, is_own].append(
                (alone >= 0, max(alone, both - (calibration.conversation or 0)) >= 0)
            )
    for left_out in left_outs:
        calibration = fitted(data, lambda _, group, left_out=left_out: left_out not in group)
        for group in lines.get(left_out, [left_out]):
            members, trials = of(data.members, [group]), of(data.trials, [group])
            tally.add((group, LEFT_OUT), calibration, members, trials, 5)
    for group, size in dict.fromkeys(key[0] for key in list(tally.outcomes)):
        print_row(group, size, *tally.cells([group], [size]))
    return tally


def misses_in_rooms(data):
    member, trials = data.rooms  # she is in no fit, so the built-in decision judges her
    home = roster_of([member, *of(data.members, ["korean"])[:4]], data.roster)
    home = replace(home, calibration=built_in_calibration(data.roster.space.family))
    for room in dict.fromkeys(trial.clip.cells["session"] for trial in trials):
        names = [
            home.identify_main(t.voices).name for t in trials if t.clip.cells["session"] == room
        ]
        yield f"{names.count(None)} of {len(names)}"


def publish_names(tally):
    rows = [(label, *tally.cells(*own)) for label, own in HOUSEHOLDS.items()]
    every = [*KINDS, *LINES, "mixed"]
    five, twenty = (tally.worst("distinct", ["children"], [size]) for size in (5, 20))
    notes = bullets(
        f"Without the look-alike pairs, strangers among children are named in at most {five:.1f}% "
        f"of turns with five enrolled, and {twenty:.1f}% with twenty.",
        f"A member was named as another in at most {tally.confused(every, [2, 5, 20]):.2f}% of "
        f"turns, or {tally.confused(KINDS, [LEFT_OUT]):.2f}% for a kind that was left out.",
        "The speaker of `korean_rooms` is in no fit, and enrols in one room. In the three rooms "
        f"she is missed in {', '.join(misses_in_rooms(tally.data))} turns.",
    )
    publish("names", table(("Households", *HEADER), rows), notes)


def publish_confidence(tally):
    confidence, is_owner = np.array([row for row in tally.confidences if row[0] is not None]).T
    weights, rows = 1 / np.bincount(is_owner.astype(int))[is_owner.astype(int)], []
    for low, high in pairwise((0, 0.1, 0.5, 0.9, 0.99, 0.999, 1)):
        if (inside := (low < confidence) & (confidence <= high)).any():
            means = (np.average(x[inside], 0, weights[inside]) for x in (confidence, is_owner))
            rows.append((f"{low} to {high}", *(f"{mean:.3f}" for mean in means)))
    publish("confidence", table(("Confidence", "Its mean", "The nearest person did speak"), rows))


def publish_short_answers(tally):
    def percents(is_own):
        named = (tally.short_answers[kind, is_own] or [(np.nan, np.nan)] for kind in KINDS)
        return 100 * np.transpose([np.mean(each, axis=0) for each in named])

    (alone, helped), (_, taken) = 100 - percents(True), percents(False)
    rows = [
        ("Missed alone", *(f"{each:.0f}" for each in alone)),
        ("Missed with the turn before", *(f"{each:.0f}" for each in helped)),
        ("Other voices taken for that person", *(f"{each:.1f}" for each in taken)),
    ]
    publish("short-answers", table(("Percent", *VOICES.values()), rows))


def publish_headlines(tally):
    def row(label, groups):
        named = [tally.worst("named", groups, [5], [column]) for column in COLUMNS]
        missed = (f"{tally.worst('missed', groups, [5], [column]):.0f}%" for column in COLUMNS)
        return label, f"{min(named):.1f} to {max(named):.1f}%", *missed

    rows = [row(label, [kind]) for kind, label in VOICES.items()]
    rows.append(row("Telephone lines, the worst kind", LINES))
    header = "Voices", "Strangers named", "Missed: 3 s", "1 s", "Across a room, 3 s"
    publish("names-headline", table((*header, "Across a room, 1 s"), rows))
    for name, own in {
        "korean": (["korean"], [5]),
        "twenty-children": (["children"], [20]),
        "few-on-a-line": (LINES, [1, 2]),
        "unseen-kind": (KINDS, [LEFT_OUT]),
    }.items():
        publish_inline(f"strangers-{name}", f"{tally.worst('named', *own):.1f}")


def publish_in_brief(model, share=0.5, rounds=2):
    """For the standby, or for an NPU bundle's speaker.onnx."""
    tally = measure(gathered(model, share), rounds, ())
    name, title = ("quantised", "W8A16") if Path(model).suffix else (model, model.upper())
    rows = [(label, *tally.cells([kind], [5])) for kind, label in VOICES.items()]
    worst = tally.worst("named", [*KINDS, *LINES, "mixed"], [1, 2, 5, 20])
    note = (
        f"Over all sizes of household and all lines, at most {worst:.1f}% of strangers are named."
    )
    publish(f"names-{name}", table((title, *HEADER), rows), note)


def main(arguments):
    given = {name: value for name in ("share", "rounds") if (value := getattr(arguments, name))}
    for model in arguments.models:
        if model != "campplus":
            publish_in_brief(model, **given)
            continue
        data = gathered(model, given.get("share", 1))
        tally = measure(data, given.get("rounds", 4), arguments.left_out)
        for report in (publish_names, publish_confidence, publish_short_answers, publish_headlines):
            report(tally)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="+", default=["campplus", "ge2e"], help="or an NPU bundle's speaker.onnx"
    )
    parser.add_argument("--share", type=float, help="of each speaker's clips")
    parser.add_argument("--rounds", type=int, help="each holds out other speakers")
    parser.add_argument(
        "--left-out", nargs="*", default=[*KINDS, "brick-wall"], help="kinds or lines"
    )
    main(parser.parse_args())
