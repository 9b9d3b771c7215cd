"""What recordings added with `enroll --add` do to the rates, in the room that they came from."""

from collections import defaultdict
from tempfile import TemporaryDirectory

import numpy as np
from corpus import clips, print_row
from speaker_trials import KINDS, SCENES, gathered, place_of

from voxken import EnrollmentRejected, Voxken
from voxken.evaluation.trials import Condition


def household(voxken, kind, scene, trials, outcomes):
    inspector, far = voxken.inspector(), Condition(None, *place_of(scene))
    heard = {trial.clip for trial in trials}
    enrolled = {clip.speaker for clip in clips(kind, "enrol")}
    speakers = sorted({trial.clip.speaker for trial in trials} & enrolled)
    speakers = list(np.random.default_rng(scene).permutation(speakers)[:5])
    spare = {
        speaker: sorted(
            (c for c in clips(kind, "test") if c.speaker == speaker and c not in heard),
            key=lambda clip: -float(clip.cells["seconds"]),
        )[:2]
        for speaker in speakers
    }
    home = {
        name: voxken.enroll(name, [c.path for c in clips(kind, "enrol") if c.speaker == name])
        for name in speakers
    }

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
            outcomes["two from the room: accepted"].append(False)
        else:
            outcomes["two from the room: accepted"].append(True)
    score("after everyone adds those")


def main():
    data, outcomes = gathered("campplus"), defaultdict(list)
    for kind in KINDS:
        for scene in range(0, SCENES, 2):
            with (
                TemporaryDirectory() as home,
                Voxken(home, settings={"speaker_model": "campplus"}) as voxken,
            ):
                trials = [trial for trial in data.scenes[scene] if trial.group == kind]
                household(voxken, kind, scene, trials, outcomes)
    for name, own in outcomes.items():
        print_row(name, f"{sum(own)} of {len(own)}", f"{100 * np.mean(own):.1f}%")


if __name__ == "__main__":
    main()
