"""Fitting thresholds to how strangers score on the user's own recordings."""

from collections.abc import Iterable, Sequence

import numpy as np

from voxken.app import Voxken
from voxken.core.errors import InvalidInput
from voxken.evaluation.evaluate import Track, has_known_speaker, spoken_clips
from voxken.evaluation.manifest import Clip
from voxken.evaluation.trials import Condition, Member, Trial, members_of, run_trial
from voxken.speakers.thresholds import HOUSEHOLD, StrangerScores, Thresholds, crowding, fit_tail

CUTS = (0.5, 1.0, 2.0, 3.0, 6.0)

_ESSENTIAL_CUT = 3.0  # strangers' scores go on rising until about here
_FEWEST_SPEAKERS = 8
_FEWEST_SCORES = 300
_CROWDS = 10  # households drawn for each score


def calibrate(voxken: Voxken, clips: Sequence[Clip], far: float, track: Track) -> Thresholds:
    """Fit, and store for the active embedding space."""
    if not 0 < far <= 0.2:
        raise InvalidInput("the false-accept rate must be above 0 and at most 0.2; 1% is 0.01")
    members = members_of(voxken, clips)
    thresholds = fit(members, cut_trials(voxken, clips, track) if members else {}, far)
    voxken.inspector().store_calibration(thresholds.to_json())
    return thresholds


def cut_trials(voxken: Voxken, clips: Sequence[Clip], track: Track) -> dict[float, list[Trial]]:
    trials = {}
    for condition in map(Condition, CUTS):
        ran = (run_trial(voxken, c, condition) for c in track(spoken_clips(clips), condition.name))
        trials[condition.cut or 0] = [trial for trial in ran if trial]
    return trials


def fit(
    members: Sequence[Member], trials: dict[float, list[Trial]], far: float, fewest: int = 0
) -> Thresholds:
    """A language or a duration with too little data is left out."""
    fewest = fewest or max(_FEWEST_SCORES, round(3 / far))
    languages = {}
    for language in sorted({trial.language for own in trials.values() for trial in own} - {""}):
        speakers = [member for member in members if member.language in ("", language)]
        rows = {
            cut: _stranger_scores(speakers, (t for t in own if t.language == language), fewest)
            for cut, own in trials.items()
        }
        if rows.get(_ESSENTIAL_CUT):
            languages[language] = tuple(
                sorted(filter(None, rows.values()), key=lambda r: r.seconds)
            )
    if not languages:
        raise InvalidInput(
            f"too little data for a rate of {far:g}: one language needs {HOUSEHOLD} enrolled "
            f"people, clips of 3 s from {_FEWEST_SPEAKERS} speakers, and {fewest} pairs of such a "
            "clip and another person's enrolment"
        )
    return Thresholds(far, languages)


def _stranger_scores(
    members: Sequence[Member], trials: Iterable[Trial], fewest: int
) -> StrangerScores | None:
    heard = [(t.clip.speaker, t.voice) for t in filter(has_known_speaker, trials) if t.voice]
    if len(members) < HOUSEHOLD or len({speaker for speaker, _ in heard}) < _FEWEST_SPEAKERS:
        return None
    references = np.array([member.reference for member in members])
    claimed = np.array([member.speaker for member in members])
    each = [(references @ voice.embedding)[claimed != speaker] for speaker, voice in heard]
    if sum(map(len, each)) < fewest:
        return None
    mean, random, lowered = float(np.concatenate(each).mean()), np.random.default_rng(0), []
    for scores in each:
        count = min(HOUSEHOLD, len(scores)) - 1
        for _ in range(_CROWDS):  # as matching would, among random others of a household
            order = random.permutation(scores)
            others = sum(np.roll(order, shift) for shift in range(1, count + 1))
            lowered.append(order - crowding(others, count, mean))
    seconds = round(float(np.median([voice.seconds for _, voice in heard])), 2)
    tails = (fit_tail(np.concatenate(scores)) for scores in (each, lowered))
    return StrangerScores(seconds, round(mean, 4), *tails)
