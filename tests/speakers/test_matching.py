import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import Profile
from voxken.core.engines import Space
from voxken.speakers.matching import Roster
from voxken.speakers.references import lowest_pair_cosine
from voxken.speakers.thresholds import Thresholds
from voxken.speakers.tuning import built_in_thresholds

CAMPPLUS = Space("test", "campplus", family="campplus")
THRESHOLDS = built_in_thresholds(CAMPPLUS)
NOBODY = np.zeros(0, np.float32)


def decide(scores, language="en", seconds=3, space=CAMPPLUS, sounds_like=()):
    profiles = tuple(Profile(str(n), str(n), sounds_like=sounds_like) for n in range(len(scores)))
    roster = Roster(space, profiles, np.eye(len(scores), dtype="f"), built_in_thresholds(space))
    return roster.identify(np.array(scores, np.float32), seconds, language)


def test_the_bar_depends_on_language_and_is_strictest_when_that_is_unknown():
    assert [decide([0.46], language).name for language in ("en", "ko", "de", None)] == [
        "0",
        *[None] * 3,
    ]


def test_a_close_runner_up_means_unknown_and_a_lookalike_needs_a_wider_lead():
    assert decide([0.8, 0.77]).status == "unknown"
    assert decide([0.8, 0.73]).name == "0"
    assert decide([0.8, 0.73], sounds_like=("1",)).status == "unknown"


def test_a_voice_that_resembles_everyone_needs_more():
    assert decide([0.47, 0.05, 0.05, 0.05]).name == "0"
    assert decide([0.47, 0.35, 0.35, 0.35]).name is None


def test_an_uncalibrated_model_says_so_and_starts_from_045():
    other = Space("test", "other")
    assert [decide([score], space=other).name for score in (0.44, 0.46)] == [None, "0"]
    assert not decide([0.46], space=other).calibrated


@given(st.floats(0.4, 30), st.floats(0, 30), st.integers(1, 5000), st.integers(0, 5000))
def test_the_bar_never_falls_with_more_speech_or_more_people(seconds, longer, people, more):
    bar = THRESHOLDS.required("ko", seconds, NOBODY, people)
    assert THRESHOLDS.required("ko", seconds + longer, NOBODY, people + more) >= bar - 1e-6


def test_thresholds_survive_storage():
    assert Thresholds.from_json(THRESHOLDS.to_json()) == THRESHOLDS


@pytest.mark.parametrize("bad", [np.ones(3), np.zeros(4), np.full(4, np.nan), np.full(4, np.inf)])
def test_a_malformed_embedding_passes_no_limit(bad):
    assert lowest_pair_cosine([np.ones(4), np.ones(4)]) == pytest.approx(1)
    assert not lowest_pair_cosine([np.ones(4), bad]) >= -1
