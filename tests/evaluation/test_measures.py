import numpy as np
import pytest

from voxken.core.audio import Span
from voxken.evaluation.diarization_error import wrong_and_spoken_seconds
from voxken.evaluation.rates import equal_error_threshold, rate
from voxken.evaluation.text_errors import errors_and_length


@pytest.mark.parametrize(
    ("reference", "heard", "language", "expected"),
    [
        ("MISTER BROWN'S TWENTY ONE DOGS", "Mr. Brown's 21 dogs!", "en", (0, 5)),
        ("turn it off", "turn of now please", "en", (3, 3)),
        ("불을 꺼 주세요", "불을 켜주세요.", "ko", (1, 6)),
        ("yes", "", "en", (1, 1)),
    ],
)
def test_text_errors(reference, heard, language, expected):
    assert errors_and_length(reference, heard, language) == expected


def test_no_errors_in_few_trials_is_not_reported_as_certain():
    assert rate([("a", 0, 10), ("b", 0, 10)]).high > 0.15


def test_errors_from_one_speaker_widen_the_interval():
    spread = rate((str(n), 5, 100) for n in range(10))
    bunched = rate((str(n), 50 * (n == 0), 100) for n in range(10))
    assert spread.value == bunched.value == 0.05
    assert bunched.high > 2 * spread.high


def test_the_equal_error_point_of_two_normal_curves_is_midway():
    random = np.random.default_rng(0)
    owners, strangers = random.normal(0.6, 0.1, 5000), random.normal(0.2, 0.1, 5000)
    assert equal_error_threshold(owners, strangers) == pytest.approx(0.4, abs=0.01)


def test_diarization_error_counts_misses_false_alarms_and_confusions():
    truth = [(Span(0, 6), "ann"), (Span(5, 10), "bob")]
    found = [(Span(0, 8), "1"), (Span(8, 12), "2")]
    assert wrong_and_spoken_seconds(truth, found) == pytest.approx((1 + 2 + 2, 11))
    assert wrong_and_spoken_seconds(truth, []) == (11, 11)
