"""Fit the built-in cohorts and calibrations; docs/guides/speakers.md has the method."""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import combinations_with_replacement, groupby
from pathlib import Path

import numpy as np
from corpus import dev_other
from speaker_trials import CHANNELS, KINDS, channel_of, gathered

import voxken.speakers
from voxken.core.audio import unit
from voxken.evaluation.fitting import Setting, fit
from voxken.evaluation.pairs import Scores
from voxken.evaluation.trials import roster_of
from voxken.speakers.calibration import TERMS, Calibration
from voxken.speakers.cohort import Cohort
from voxken.speakers.diarization import combined
from voxken.speakers.matching import HELPED, SHORTEST_SECONDS
from voxken.speakers.recent import SHORT_ANSWER

FOLDER = Path(voxken.speakers.__file__).parent / "calibrations"
FAR = 0.01
POOLED = 5  # people in each vector of the cohort
FOLDS = 7
ENOUGH = 30  # speakers of one kind
SIZES, MIXED_SIZES = (1, 2, 5, 20), (5, 20, 100)
CHILDREN_LEEWAY = 0.45  # their look-alikes, which no bar can stop, take the rest of their rate
UNSEEN_LEEWAY = 2.0  # for a kind of voice that the cohort lacks
MISTAKEN = 0.003  # of other voices' short answers may be taken for the person who just spoke
ONE_VOICE = {None: 0.75, "ge2e": 0.96}  # references this alike may be one person under two ids


def cohort_of(trials):
    """Each vector pools a voice with its nearest; there are too few to solve for any one person."""
    turns = np.array([trial.voices[0].embedding for trial in trials])
    vectors = []
    for channel in CHANNELS:
        voices = {}
        for trial, turn in zip(trials, turns, strict=True):
            if channel_of(trial.group) == channel:
                voices.setdefault(trial.clip.speaker, []).append(turn)
        if means := [unit(np.mean(own, axis=0)) for own in voices.values()]:
            means = np.array(means)
            nearest = np.argsort(-means[::2] @ means.T, axis=1)[:, :POOLED]
            vectors += map(unit, means[nearest].mean(axis=1))
    inputs = np.c_[turns, np.ones(len(turns), np.float32)]
    truths = np.array(
        [
            ("room" in t.condition, bool(channel_of(t.group)), *(t.group == kind for kind in KINDS))
            for t in trials
        ],
        np.float32,
    )
    ridge = 0.3 * np.eye(inputs.shape[1])
    probes = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ truths)
    return Cohort(np.array(vectors), probes.astype(np.float32))


def as_recordings(trials):
    """Each speaker's 3 s clips as one voice, as a long recording would give it."""

    def key(trial):
        return trial.group, trial.condition, trial.clip.speaker

    long = sorted((trial for trial in trials if trial.condition.startswith("3 s")), key=key)
    for _, (*own,) in groupby(long, key):
        for part in filter(lambda part: len(part) > 1, (own[:3], own)):
            voice = combined([trial.voices[0] for trial in part])
            yield replace(own[0], condition=f"joined {own[0].condition}", voices=(voice,))


def settings_of(members, trials, same_voice):
    """The cohort never holds the two people whom a row compares, as it will not for users."""
    turns, trials = trials, [*trials, *as_recordings(trials)]
    scores = Scores(trials, members, same_voice)
    conditions = np.unique([trial.condition for trial in trials], return_inverse=True)[1]
    speakers = dict.fromkeys(trial.clip.speaker for trial in trials)
    fold = {speaker: number % FOLDS for number, speaker in enumerate(speakers)}
    turn_folds = np.array([fold[trial.clip.speaker] for trial in trials])
    member_folds = np.array([fold.get(member.speaker, 0) for member in members])
    cohorts = {
        pair: cohort_of([t for t in turns if fold.get(t.clip.speaker) not in pair])
        for pair in combinations_with_replacement(range(FOLDS), 2)
    }

    def households(groups, size):
        own = np.flatnonzero([trial.group in groups for trial in trials])
        pool = np.flatnonzero([member.group in groups for member in members])
        return scores.households(own, pool, size) if len(pool) >= size + 5 else None

    def seen(name, pairs, weight=1):
        # A rate measured on few people is less certain, so they must keep further under it.
        leeway = min(1, (len({trials[n].clip.speaker for n in set(pairs.trial)}) / ENOUGH) ** 0.5)
        leeway *= CHILDREN_LEEWAY if name.startswith("children,") else 1
        terms = np.zeros((len(pairs.score), len(TERMS)), np.float32)
        folds = np.sort([turn_folds[pairs.trial], member_folds[pairs.member]], axis=0).T
        for pair, cohort in cohorts.items():
            if (rows := (folds == pair).all(axis=1)).any():
                terms[rows] = scores.terms(pairs.where(rows), cohort)
        return Setting(name, pairs, terms, conditions[pairs.trial], leeway, weight)

    for group in (groups := dict.fromkeys(member.group for member in members)):
        weight = 1 / len(CHANNELS) if channel_of(group) else 1  # most users have no line at all
        for size in SIZES:
            if pairs := households([group], size):
                yield seen(f"{group}, {size}", pairs, weight)
        lacking = group.split()[-1]
        rest = [trial for trial in turns if lacking not in trial.group]
        if pairs := households([group], 5):
            terms = scores.terms(pairs, cohort_of(rest))
            yield Setting(
                f"{group}, unseen", pairs, terms, conditions[pairs.trial], UNSEEN_LEEWAY, weight
            )
    for size in MIXED_SIZES:
        if pairs := households([kind for kind in KINDS if kind in groups], size):
            yield seen(f"mixed, {size}", pairs)


def answers(members, scenes, roster, twins):
    """Short answers that follow a named turn in the same place, each in a household of five.

    Gives the group, whether it is the same person, the margin alone, and the margin with that turn.
    """
    random = np.random.default_rng(0)
    for scene, member in ((scene, member) for scene in scenes for member in members):
        heard = [trial for trial in scene if trial.group == member.group and is_usable(trial)]
        own = (t for t in heard if t.clip.speaker == member.speaker and t.condition[0] == "3")
        if (first := next(own, None)) is None:
            continue
        pool = [other for other in members if other.group == member.group and other is not member]
        others = [pool[n] for n in random.permutation(len(pool))[:4]]
        home = roster_of([member, *others], roster)
        if home.identify(first.voices[0]).name != member.speaker:
            continue
        both = unit(member.reference + first.voices[0].embedding)
        for trial in heard:
            if trial.clip.speaker in twins.get(member.speaker, ()):
                continue
            voice, is_own = trial.voices[0], trial.clip.speaker == member.speaker
            if trial.condition[0] == "1" and trial.clip != first.clip:
                margin, scores = -np.inf, home.scores(voice.embedding)
                if scores.argmax() == 0 and voice.seconds < SHORT_ANSWER:
                    margin = home.margin(voice, 0)
                gain = float(voice.embedding @ both - scores[0]) if margin > -HELPED else -1
                yield member.group, is_own, margin, margin + gain


def conversation_rise(members, data, roster):
    """The least that is safe, across a room and near the microphone. None without enough data."""
    near = [t for t in data.trials if t.condition in ("3 s", "1 s") and t.group in KINDS]
    others = defaultdict(list)
    for place, scenes in enumerate((data.scenes, [near])):
        for group, is_own, _, helped in answers(members, scenes, roster, twins_in(data)):
            others[place, group] += [max(helped, -1)] * (not is_own)
    bars = [np.quantile(own, 1 - MISTAKEN) for own in others.values() if len(own) > 1 / MISTAKEN]
    return round(float(max(bars)), 3) if bars else None


def twins_in(data):
    """For each speaker, the others who sound like the same person under another id."""
    own = {m.speaker: m.reference for m in data.members if not channel_of(m.group)}
    alike = ONE_VOICE.get(data.roster.space.family, ONE_VOICE[None])
    return {a: {b for b in own if a != b and own[a] @ own[b] >= alike} for a in own}


def is_usable(trial):
    return bool(trial.voices) and trial.voices[0].seconds >= SHORTEST_SECONDS


def fitted(data, is_allowed=lambda speaker, group: True):
    members = [member for member in data.members if is_allowed(member.speaker, member.group)]
    trials = [t for t in data.trials if is_usable(t) and is_allowed(t.clip.speaker, t.group)]
    same_voice = ONE_VOICE.get(data.roster.space.family, ONE_VOICE[None])
    settings = list(settings_of(members, trials, same_voice))
    # The fit starts from the weights that best predict a stranger's score.
    strangers = [(s.terms[~s.pairs.is_owner], s.pairs.score[~s.pairs.is_owner]) for s in settings]
    first = np.linalg.lstsq(*(np.concatenate(part)[::5] for part in zip(*strangers, strict=True)))[
        0
    ]
    start = Calibration(None, dict(zip(TERMS, first.tolist(), strict=True)))
    calibration = fit(settings, FAR, replace(start, cohort=cohort_of(trials)), pull=0.001)
    roster = replace(data.roster, calibration=calibration)
    return replace(calibration, conversation=conversation_rise(members, data, roster))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="campplus, ge2e, or an NPU bundle's speaker.onnx")
    parser.add_argument("--share", type=float, default=1, help="of each speaker's clips")
    arguments = parser.parse_args()
    data = gathered(arguments.model, share=arguments.share)
    # The tests enrol these speakers, and a voice that is in the cohort meets a higher bar.
    unseen = {clip.speaker for clip in dev_other()}
    cohort = cohort_of([t for t in data.trials if is_usable(t) and t.clip.speaker not in unseen])
    calibration, space = replace(fitted(data), cohort=cohort), data.roster.space
    (FOLDER / f"{space.family}.json").write_text(calibration.to_json() + "\n")
    with (FOLDER / f"{space.family}.cohort").open("wb") as file:
        calibration.cohort.save(file)
    print(calibration.to_json())
