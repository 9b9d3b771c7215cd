"""What recordings added with `enroll --add` do to the rates, in the room that they came from."""

from collections import defaultdict
from tempfile import TemporaryDirectory

import numpy as np
from corpus import by_speaker, clips, seconds_of, size_and_parts
from figures import publish
from speaker_trials import KINDS, SCENES, gathered, place_of

from voxken import EnrollmentRejected, Voxken
from voxken.evaluation.trials import Condition


def household(voxken, kind, scene, trials, outcomes):
    inspector, far = voxken.inspector(), Condition(None, *place_of(scene))
    heard = {trial.clip for trial in trials}
    enrolled, tests = by_speaker(clips(kind, "enrol")), by_speaker(clips(kind, "test"))
    speakers = sorted({trial.clip.speaker for trial in trials} & enrolled.keys())
    speakers = list(np.random.default_rng(scene).permutation(speakers)[:5])
    spare = {
        name: sorted(
            (c for c in tests.get(name, ()) if c not in heard), key=seconds_of, reverse=True
        )[:2]
        for name in speakers
    }
    home = {name: voxken.enroll(name, [c.path for c in enrolled[name]]) for name in speakers}

    def score(when):
        roster = inspector.roster()
        for trial in trials:
            name, is_owner = roster.identify_main(trial.voices).name, trial.clip.speaker in home
            what = "owners missed" if is_owner else "strangers named"
            outcomes[f"{when}: {what}"].append((name is None) == is_owner)

    score("before")
    for name in home:
        try:
            voxken.enroll(name, [far.applied(clip, inspector) for clip in spare[name]], add=True)
        except EnrollmentRejected:
            outcomes["accepted"].append(False)
        else:
            outcomes["accepted"].append(True)
    score("after")


def main(sized):
    data, outcomes = gathered("campplus"), defaultdict(list)
    for kind in KINDS[: sized(len(KINDS))]:
        for scene in range(0, sized(SCENES), 2):
            with (
                TemporaryDirectory() as home,
                Voxken(home, settings={"speaker_model": "campplus"}) as voxken,
            ):
                trials = [trial for trial in data.scenes[scene] if trial.group == kind]
                household(voxken, kind, scene, trials, outcomes)
    missed = (100 * np.mean(outcomes[f"{when}: owners missed"]) for when in ("before", "after"))
    before, after = (outcomes[f"{when}: strangers named"] for when in ("before", "after"))
    publish(
        "additions",
        f"The additions are accepted for {sum(outcomes['accepted'])} of "
        f"{len(outcomes['accepted'])} people. Their misses in that room, on turns of 1 and 3 s, "
        "go from {:.0f}% to {:.0f}%. ".format(*missed)
        + f"Of {len(before)} strangers' turns there, {sum(before)} are named before and "
        f"{sum(after)} after.",
    )


if __name__ == "__main__":
    main(size_and_parts(__doc__)[0])
