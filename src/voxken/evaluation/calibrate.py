"""Fitting the decision to the user's own recordings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxken.core.errors import InvalidInput
from voxken.evaluation.evaluate import Track, has_known_speaker, spoken_clips
from voxken.evaluation.fitting import Setting, fit
from voxken.evaluation.manifest import Clip
from voxken.evaluation.pairs import Scores
from voxken.evaluation.trials import Condition, Member, Trial, members_of, run_speaker_trial
from voxken.speakers.calibration import HOUSEHOLD, Calibration
from voxken.speakers.matching import SHORTEST_SECONDS
from voxken.transcription.inspector import Inspector

_CUTS = (0.6, 1.0, 2.0, 3.0, 6.0)
_ESSENTIAL_CUT = Condition(3.0).name  # strangers' scores go on rising until about here
_FEWEST_SPEAKERS = 8
_FEWEST_SCORES = 300
_SIZES = (1, 2, HOUSEHOLD, 20)
_BUILT_IN_SPEAKERS = 20.0  # about how many of the user's speakers the built-in weights are worth
_FIRST_GUESS = {"constant": 0.4, "length": 0.03, "people": 0.03}  # for a model of the user's own

Bars = dict[str, dict[float, float]]  # the median in a household, by language and seconds


def calibrate(inspector: Inspector, clips: Sequence[Clip], far: float, track: Track) -> Bars:
    """Fit, and store for the speaker model in use."""
    if not 0 < far <= 0.2:
        raise InvalidInput("the false-accept rate must be above 0 and at most 0.2; 1% is 0.01")
    members = members_of(inspector, clips)
    ran = (
        run_speaker_trial(inspector, clip, condition)
        for condition in (map(Condition, _CUTS) if len(members) >= HOUSEHOLD else ())
        for clip in track(spoken_clips(clips), condition.name)
    )
    trials = [trial for trial in ran if trial and has_known_speaker(trial)]
    calibration, bars = fitted(members, trials, far, inspector.built_in_calibration())
    inspector.store_calibration(calibration)
    return bars


def fitted(
    members: Sequence[Member], trials: Sequence[Trial], far: float, built_in: Calibration
) -> tuple[Calibration, Bars]:
    """A language with too little data is left out."""
    trials = [t for t in trials if t.voices and t.voices[0].seconds >= SHORTEST_SECONDS]
    fewest = max(_FEWEST_SCORES, round(3 / far))
    groups = [
        g for g in sorted({t.group for t in trials}) if _is_enough(g, members, trials, fewest)
    ]
    if not groups:
        raise InvalidInput(
            f"too little data for a rate of {far:g}: one language needs {HOUSEHOLD} enrolled "
            f"people, clips of 3 s from {_FEWEST_SPEAKERS} speakers, and {fewest} pairs of such a "
            "clip and another person's enrolment"
        )
    scores, settings = Scores(trials, members, np.inf), list[Setting]()
    conditions = np.unique([trial.condition for trial in trials], return_inverse=True)[1]
    for group in groups:
        own = np.flatnonzero([trial.group == group for trial in trials])
        pool = np.flatnonzero([_may_share(member, group) for member in members])
        for size in _SIZES:
            if not (pairs := scores.households(own, pool, size)).is_owner.all():
                terms = scores.terms(pairs, built_in.cohort)
                settings.append(Setting(group, pairs, terms, conditions[pairs.trial]))
    speakers = len({trial.clip.speaker for trial in trials if trial.group in groups})
    start = built_in if built_in.far else replace(built_in, weights=_FIRST_GUESS)
    calibration = fit(settings, far, start, _BUILT_IN_SPEAKERS / speakers)
    return calibration, _bars(calibration, settings, scores)


def _may_share(member: Member, group: str) -> bool:
    return not group or member.group in ("", group)


def _is_enough(group: str, members: Sequence[Member], trials: Sequence[Trial], fewest: int) -> bool:
    enrolled = {member.speaker for member in members if _may_share(member, group)}
    heard = [t.clip.speaker for t in trials if (t.group, t.condition) == (group, _ESSENTIAL_CUT)]
    pairs = sum(len(enrolled - {speaker}) for speaker in heard)
    return len(enrolled) >= HOUSEHOLD and len(set(heard)) >= _FEWEST_SPEAKERS and pairs >= fewest


def _bars(calibration: Calibration, settings: Sequence[Setting], scores: Scores) -> Bars:
    result: Bars = {}
    for setting in settings:
        if setting.pairs.people[0] <= HOUSEHOLD:  # the largest such setting comes last
            bars = setting.terms @ [*calibration.weights.values()]
            seconds = scores.seconds[setting.pairs.trial]
            each = (setting.conditions == condition for condition in np.unique(setting.conditions))
            medians = ((np.median(seconds[own]), np.median(bars[own])) for own in each)
            result[setting.name] = {round(float(s), 2): round(float(b), 3) for s, b in medians}
    return result
