import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import Profile
from voxken.core.audio import Span, unit
from voxken.core.engines import Space
from voxken.speakers.calibration import UNCALIBRATED, Calibration, built_in_calibration
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.speakers.recent import NamedTurn, RecentTurns, voices_of
from voxken.speakers.references import lowest_pair_cosine

CAMPPLUS = Space("test", "campplus", family="campplus")
BUILT_IN = built_in_calibration("campplus")
# Directions that no voice of the cohort has, so that a test can choose every cosine.
AXES = np.linalg.svd(BUILT_IN.cohort.vectors)[2][::-1].astype(np.float32)


def roster_of(people, calibration=BUILT_IN, sounds_like=()):
    profiles = tuple(Profile(str(n), str(n), sounds_like=sounds_like) for n in range(people))
    return Roster(CAMPPLUS, profiles, AXES[:people], calibration)


def voice_with(scores, seconds=3, rest=-1):
    """`rest` chooses the direction of whatever is like nobody enrolled."""
    spare = np.sqrt(max(0, 1 - np.square(scores).sum())) * AXES[40 + rest]
    embedding = np.array(scores, np.float32) @ AXES[: len(scores)] + spare.astype(np.float32)
    return SpeakerCluster((Span(0, seconds),), seconds, 0.1, embedding)


def decide(scores, seconds=3, **options):
    return roster_of(len(scores), **options).identify(voice_with(scores, seconds))


def bar(scores, seconds=3, **options):
    return decide(scores, seconds, **options).explanation.required_score


def test_a_close_runner_up_means_unknown_and_a_lookalike_needs_a_wider_lead():
    assert decide([0.7, 0.67]).explanation.reason == "two_alike"
    assert decide([0.7, 0.67]).status == "unknown"
    assert decide([0.7, 0.63]).name == "0"
    assert decide([0.7, 0.63], sounds_like=("1",)).status == "unknown"


def test_a_voice_that_resembles_everyone_needs_more():
    assert decide([0.53, 0.05, 0.05, 0.05, 0.05]).name == "0"
    assert decide([0.53, 0.35, 0.35, 0.35, 0.35]).name is None


def test_two_voices_of_one_kind_need_more_than_two_that_share_nothing_else():
    typical, score = BUILT_IN.cohort.vectors[-1], 0.55
    reference, turn = (unit(score**0.5 * typical + (1 - score) ** 0.5 * own) for own in AXES[:2])
    roster = replace(roster_of(1), references=reference[None])
    alike = roster.identify(replace(voice_with([0]), embedding=turn))
    assert (alike.score, alike.name) == (pytest.approx(score, abs=0.01), None)
    assert decide([score]).name == "0"


def test_confidence_rises_with_the_score_and_is_shared_with_a_rival():
    low, middle, high = (decide([score, 0]) for score in (0.1, 0.35, 0.75))
    assert low.confidence < 0.1 < middle.confidence < 0.99 < high.confidence <= 1
    assert [each.basis for each in (low, high)] == [None, "voice"]
    assert high.confidence > high.explanation.required_confidence > low.confidence
    assert decide([0.7, 0.7]).confidence == pytest.approx(0.5, abs=0.05)


def test_the_explanation_is_given_only_when_asked_for():
    speaker = decide([0.1, bar([0.1, 0.4]) - 0.03])
    why = speaker.to_dict(explain=True)["explanation"]
    assert (why["reason"], [each["name"] for each in why["nearest"]]) == ("weak_match", ["1", "0"])
    assert "explanation" not in speaker.to_dict()
    assert "Match" not in repr(speaker)
    assert decide([0.9], seconds=0.3).explanation.reason == "too_little_speech"
    assert decide([0.1]).explanation.reason == "no_match"


def test_an_uncalibrated_model_says_so_and_starts_from_045():
    below, above = (decide([score], calibration=UNCALIBRATED) for score in (0.44, 0.46))
    assert (below.name, above.name, above.calibrated, above.confidence) == (None, "0", False, None)


def test_an_earlier_turn_helps_only_a_voice_that_is_near_and_sounds_like_it():
    roster, weak = roster_of(2), bar([0.35, 0], 1) - 0.05
    recent = {"0": voice_with([0.6, 0], rest=1).embedding}
    helped = roster.identify(voice_with([weak, 0], 1, rest=1), None, recent)
    assert (helped.name, helped.basis) == ("0", "conversation")
    assert helped.score == pytest.approx(weak, abs=1e-3)
    assert roster.identify(voice_with([weak, 0], 1, rest=2), None, recent).name is None
    assert roster.identify(voice_with([0.05, 0], 1, rest=1), None, recent).name is None
    assert roster.identify(voice_with([weak, weak + 0.01], 1, rest=1), None, recent).name is None


def test_earlier_turns_count_for_a_minute_and_in_their_own_space():
    turns = RecentTurns()
    turns.add(NamedTurn("space", "0", voice_with([0.6]), 10))
    assert list(voices_of(turns.before(69), "space")) == ["0"]
    assert voices_of(turns.before(71), "space") == voices_of(turns.before(11), "other") == {}


def test_two_parts_are_rejoined_only_if_both_are_near_the_same_person():
    roster, first = roster_of(2), voice_with([0.42, 0], 1.5, rest=1)
    (whole,) = roster.distinct([first, voice_with([0.42, 0], 1.5, rest=2)])
    assert roster.identify(whole).name == "0"
    for scores in ([0.15, 0], [0, 0.42]):
        assert len(roster.distinct([first, voice_with(scores, 1.5, rest=2)])) == 2


@given(st.floats(0.4, 30), st.floats(0, 30), st.floats(0.001, 0.2), st.floats(0.01, 1))
def test_the_bar_never_falls_with_more_speech_or_a_lower_rate(seconds, longer, far, share):
    before = bar([0.5, 0.1], seconds, calibration=BUILT_IN.at_rate(far))
    after = bar([0.5, 0.1], seconds + longer, calibration=BUILT_IN.at_rate(far * share))
    assert after >= before - 1e-5


def test_a_calibration_survives_storage():
    own = BUILT_IN.at_rate(0.002)
    assert Calibration.from_json(own.to_json(), BUILT_IN) == own


@pytest.mark.parametrize("far", [0.001, 0.05])
def test_a_calibration_in_the_first_released_form_keeps_its_rate(far):
    rows = [
        {"seconds": seconds, "mean": 0.1, "alone": [centre, 0.1], "in_household": [centre, 0.1]}
        for seconds, centre in ((1, 0.1), (3, 0.2))
    ]
    text = json.dumps({"far": far, "languages": {"en": rows}})
    assert Calibration.from_json(text, BUILT_IN) == BUILT_IN.at_rate(far)
    # For a model of the user's own, the stored curves are all that is known.
    own = Calibration.from_json(text, UNCALIBRATED)
    best_of_five = np.random.default_rng(0).normal(0.2, 0.1, (200_000, 5)).max(axis=1)
    assert np.mean(best_of_five >= bar([0.5] * 5, calibration=own)) == pytest.approx(far, rel=0.2)


@pytest.mark.parametrize("bad", [np.ones(3), np.zeros(4), np.full(4, np.nan), np.full(4, np.inf)])
def test_a_malformed_embedding_passes_no_limit(bad):
    assert lowest_pair_cosine([np.ones(4), np.ones(4)]) == pytest.approx(1)
    assert not lowest_pair_cosine([np.ones(4), bad]) >= -1
