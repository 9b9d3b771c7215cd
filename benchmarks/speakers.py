"""Strangers named and owners missed, with thresholds fitted on other speakers than those scored."""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import FOLDERS, audio_of, clips, print_row

import voxken.speakers
from voxken import Voxken
from voxken.evaluation.calibrate import cut_trials, fit
from voxken.evaluation.households import Decisions, random_households
from voxken.evaluation.rates import equal_error_threshold
from voxken.evaluation.trials import Condition, members_of, run_trial
from voxken.speakers.thresholds import HOUSEHOLD

FAR = 0.007  # under the 1% promised, for the error of fitting on so few speakers
STORED_FAR = {"campplus-w8a16": 0.005}  # at FAR, it names 1.3% of Korean strangers in 1 s
HELD_OUT_STRANGERS = 0.2


def gather(voice, language):
    everything = clips(FOLDERS[language], "enrol", "test", "stranger")
    spoken = clips(FOLDERS[language], "test", "stranger")
    cuts = cut_trials(voice, everything, lambda items, _: items)
    rooms, noises = (
        [audio_of(c) for c in clips(*n)] for n in (("rooms", "room"), ("noise", "noise"))
    )

    def under(condition, chosen):
        return [trial for clip in chosen if (trial := run_trial(voice, clip, condition))]

    conditions = {
        "3 s or more": under(Condition(), [c for c in spoken if audio_of(c).seconds >= 3]),
        "3 s": cuts[3],
        "1 s": cuts[1],
        "3 s, room and noise": under(Condition(3, rooms, noises, 15), spoken),
    }
    return members_of(voice, everything), cuts, conditions


def similar_households(members, size):
    """Each person with the voices most like their own."""
    return [
        sorted(members, key=lambda other: -float(other.reference @ member.reference))[:size]
        for member in members
    ]


def cross_validate(members, cuts, conditions, households, roster):
    """A household and a share of its strangers are scored; everyone else fits the thresholds."""
    random, decisions = np.random.default_rng(0), Decisions()
    speakers = sorted({trial.clip.speaker for trial in cuts[1]})
    for household in households:
        inside = {member.speaker for member in household}
        outside = [speaker for speaker in speakers if speaker not in inside]
        while True:
            count = round(HELD_OUT_STRANGERS * len(outside))
            held = inside | set(random.choice(outside, count, replace=False))
            if len(others := [m for m in members if m.speaker not in held]) >= HOUSEHOLD:
                break
        rest = {cut: [t for t in own if t.clip.speaker not in held] for cut, own in cuts.items()}
        fitted = replace(roster, thresholds=fit(others, rest, FAR, fewest=200))
        for trials in conditions.values():
            decisions.add(household, [t for t in trials if t.clip.speaker in held], fitted)
    return decisions


def report(model, gathered, roster):
    for language, (members, cuts, conditions) in gathered.items():
        kinds = {
            "random": random_households(members, HOUSEHOLD),
            "most similar": similar_households(members, HOUSEHOLD) * 3,
        }
        for kind, households in kinds.items():
            decisions = cross_validate(members, cuts, conditions, households, roster)
            for name, trials in conditions.items():
                print_row(model, language, kind, name, *decisions.rates(trials).values())


def report_equal_errors(model, gathered):
    for language, (members, _, conditions) in gathered.items():
        references = np.array([member.reference for member in members])
        claimed, rates = np.array([member.speaker for member in members]), []
        for name, trials in conditions.items():
            heard = [trial for trial in trials if trial.voice]
            scores = np.array([references @ trial.voice.embedding for trial in heard])
            is_own = np.array([claimed == trial.clip.speaker for trial in heard])
            bar = equal_error_threshold(scores[is_own], scores[~is_own])
            missed, accepted = (scores[is_own] < bar).mean(), (scores[~is_own] >= bar).mean()
            rates.append(f"{name}: {50 * (missed + accepted):.2f}")
        print_row(model, language, "EER %", *rates)


def store(model, gathered):
    fitted = [
        fit(members, cuts, STORED_FAR.get(model, FAR)) for members, cuts, _ in gathered.values()
    ]
    path = Path(voxken.speakers.__file__).parent / "calibrations" / f"{model}.json"
    path.write_text(fitted[0].over(fitted[1]).to_json() + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="+", default=["campplus", "ge2e"], help="or an NPU bundle's speaker.onnx"
    )
    parser.add_argument("--store", action="store_true", help="refit the built-in thresholds on all")
    arguments = parser.parse_args()
    print_row("Model | Language | Households | Turns | Strangers named | Missed | Confused")
    for name in arguments.models:
        with TemporaryDirectory() as home, Voxken(home, settings={"speaker_model": name}) as voice:
            data = {language: gather(voice, language) for language in FOLDERS}
            roster = voice.inspector().roster()
        report(family := roster.space.family, data, roster)
        report_equal_errors(family, data)
        if arguments.store:
            store(family, data)
