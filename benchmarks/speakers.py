"""Strangers named and owners missed, with the decision fitted on other speakers."""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from corpus import print_row
from fit_speakers import answers, fitted, twins_in
from speaker_trials import CHANNELS, FAR, KINDS, channel_of, gathered

from voxken.evaluation.trials import roster_of
from voxken.speakers.calibration import built_in_calibration

HELD_OUT = 0.4
COLUMNS = ("3 s", "1 s", f"3 s{FAR}", f"1 s{FAR}")
TURNS_EACH = 300  # of strangers, in each cell of each round


class Tally:
    def __init__(self, data):
        self.data, self.random = data, np.random.default_rng(0)
        self.outcomes = defaultdict(list)
        self.confidences = []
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

    def percent(self, *key):
        return f"{100 * np.mean(self.outcomes[key]):.1f}" if self.outcomes[key] else "-"

    def report(self):
        print("Each cell: strangers named (without look-alike pairs) / owners missed, in percent")
        print_row("Households", *COLUMNS, "Confused")
        for row in dict.fromkeys(key[0] for key in list(self.outcomes)):
            cells = (
                "{} ({}) / {}".format(
                    *(self.percent(row, c, k) for k in ("named", "distinct", "missed"))
                )
                for c in COLUMNS
            )
            confused = [x for c in COLUMNS for x in self.outcomes[row, c, "confused"]]
            print_row(row, *cells, f"{100 * np.mean(confused or [0]):.2f}")
        confidence, is_owner = np.array([row for row in self.confidences if row[0] is not None]).T
        weights = 1 / np.bincount(is_owner.astype(int))[is_owner.astype(int)]
        for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 0.99), (0.99, 0.999), (0.999, 1)):
            if (inside := (low < confidence) & (confidence <= high)).any():
                said, true = (
                    np.average(x[inside], 0, weights[inside]) for x in (confidence, is_owner)
                )
                print_row(f"Confidence {low} to {high}", f"says {said:.4f}", f"right {true:.4f}")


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


def main(data, rounds, left_outs):
    tally, random, helped = Tally(data), np.random.default_rng(1), defaultdict(list)
    groups = dict.fromkeys(member.group for member in data.members)
    lines = {name: [g for g in groups if channel_of(g) == name] for name in CHANNELS if name}
    for _ in range(rounds):
        held = held_out(data, random)
        calibration = fitted(data, lambda speaker, _, held=held: speaker not in held)
        rows = [(group, [group], size) for size in (5, 1, 2) for group in groups]
        rows += [(kind, [kind], 20) for kind in KINDS[2:]] + [("mixed", KINDS, n) for n in (5, 20)]
        for name, own, size in rows:
            members, trials = of(data.members, own, held), of(data.trials, own, held)
            tally.add(f"{name}, {size}", calibration, members, trials, size)
        scenes = [of(scene, KINDS, held) for scene in data.scenes]
        roster = replace(data.roster, calibration=calibration)
        for group, is_own, alone, both in answers(
            of(data.members, KINDS, held), scenes, roster, {}
        ):
            helped[group, is_own].append(
                (alone >= 0, max(alone, both - (calibration.conversation or 0)) >= 0)
            )
    for left_out in left_outs:
        calibration = fitted(data, lambda _, group, left_out=left_out: left_out not in group)
        for group in lines.get(left_out, [left_out]):
            members, trials = of(data.members, [group]), of(data.trials, [group])
            tally.add(f"{group}, 5, left out", calibration, members, trials, 5)
    tally.report()
    print_row("A far 1 s answer", "Missed alone", "After a named turn", "Others taken for them")
    for kind in (kind for kind in KINDS if helped[kind, True]):
        missed, taken = (
            1 - np.mean(helped[kind, True], axis=0),
            np.mean(helped[kind, False], axis=0),
        )
        print_row(kind, *(f"{100 * share:.1f}" for share in (*missed, taken[1])))
    member, trials = data.rooms  # she is in no fit, so the built-in decision judges her
    home = roster_of([member, *of(data.members, ["korean"])[:4]], data.roster)
    home = replace(home, calibration=built_in_calibration(data.roster.space.family))
    for room in dict.fromkeys(trial.clip.cells["session"] for trial in trials):
        names = [
            home.identify_main(t.voices).name for t in trials if t.clip.cells["session"] == room
        ]
        print_row("korean_rooms", room, f"missed {names.count(None)} of {len(names)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="+", default=["campplus", "ge2e"], help="or an NPU bundle's speaker.onnx"
    )
    parser.add_argument("--share", type=float, default=1, help="of each speaker's clips")
    parser.add_argument("--rounds", type=int, default=3, help="each holds out other speakers")
    parser.add_argument(
        "--left-out", nargs="*", default=[*KINDS, "brick-wall"], help="kinds or lines"
    )
    arguments = parser.parse_args()
    for model in arguments.models:
        print(model)
        main(gathered(model, arguments.share), arguments.rounds, arguments.left_out)
