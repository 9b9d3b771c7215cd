from pathlib import Path

import numpy as np
import pytest

from voxken.core.audio import unit
from voxken.core.engines import Space
from voxken.evaluation.calibrate import fitted
from voxken.evaluation.manifest import Clip
from voxken.evaluation.trials import Member, Trial, roster_of
from voxken.speakers.calibration import UNCALIBRATED
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster


def people(count, seed):
    """Voices of an unknown model, which all share a microphone."""
    random, members, trials = np.random.default_rng(seed), [], []
    for number in range(count):
        own = unit(random.standard_normal(48) + 0.9)
        members.append(Member(name := f"{seed}-{number}", "en", own))
        for seconds in (1, 3) * 5:
            heard = unit(own + random.standard_normal(48) * 0.2 / seconds**0.5)
            voices = (SpeakerCluster((), seconds, 0.1, heard),)
            trials.append(Trial(Clip(Path(), name), f"{seconds} s", "en", seconds, voices))
    return members, trials


def test_a_fitted_decision_keeps_its_rate_and_its_confidence_on_other_people():
    calibration, bars = fitted(*people(40, 0), 0.05, UNCALIBRATED)
    assert bars["en"][1] < bars["en"][3]
    members, trials = people(40, 1)
    like, outcomes = Roster(Space("test", "own"), (), np.zeros(0), calibration), []
    for first in range(0, 40, 5):
        roster = roster_of(members[first : first + 5], like)
        own = {profile.name for profile in roster.profiles}
        for trial in trials:
            speaker = roster.identify(trial.voices[0])
            outcomes.append((trial.clip.speaker in own, bool(speaker.name), speaker.confidence))
    is_owner, is_named, confidence = np.array(outcomes).T
    owners, strangers = is_owner == 1, is_owner == 0
    assert 0.01 < is_named[strangers].mean() < 0.05
    assert is_named[owners].mean() > 0.6
    # With owners and strangers equally likely, the mean confidence is the share of owners.
    assert confidence[owners].mean() + confidence[strangers].mean() == pytest.approx(1, abs=0.1)
