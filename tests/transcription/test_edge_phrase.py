from dataclasses import replace

import numpy as np
import pytest
from sounds import RATE, hiss

from voxken import Profile
from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Span, unit
from voxken.core.engines import Cuts, Space
from voxken.speakers.calibration import UNCALIBRATED
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.transcription.edge_phrase import split_off_phrase

ROSTER = Roster(Space("test", "test"), (Profile("0", "0"),), np.float32([[1, 0]]), UNCALIBRATED)


def scoring(score):
    return unit(np.float32([score, np.sqrt(1 - score**2)]))


def split(at, score, *, has_pause=True, has_cuts=True):
    """4 s that score 0.8, but `score` on the shorter side of `at`. Also gives what was measured."""
    samples, measured = hiss(4, 0.1).samples.copy(), []
    gap = Span(at - 0.1, at + 0.1) if has_pause else Span(0, 0)
    samples[int(gap.start * RATE) : int(gap.end * RATE)] = 0  # as behind a noise gate
    speech = DetectedSpeech.of(Audio(samples), None)
    speech.probabilities[int(gap.start / speech.step) : int(gap.end / speech.step)] = 0
    sides = [scoring(score)[None], scoring(0.8)[None]][:: 1 if at < 2 else -1]
    cuts = Cuts(np.float32([at]), *sides) if has_cuts else None
    voice = SpeakerCluster((Span(0, 4),), 4, 0.1, scoring(0.7))

    def measure(span):
        measured.append(span)
        return SpeakerCluster((span,), span.seconds, 0.1, scoring(score - 0.1))

    return split_off_phrase(speech, voice, [replace(voice, cuts=cuts)], ROSTER, measure), measured


@pytest.mark.parametrize(("at", "own", "other"), [(1, (1, 4), (0, 1)), (3, (0, 3), (3, 4))])
def test_a_phrase_beyond_a_pause_that_scores_far_lower_is_another_voice(at, own, other):
    voices, _ = split(at, 0.5)
    assert [ROSTER.identify(voice).name for voice in voices] == ["0", None]
    times = [(span.start, span.end) for voice in voices for span in voice.spans]
    assert np.allclose(times, [own, other], atol=0.11)


@pytest.mark.parametrize(
    ("score", "options"), [(0.62, {}), (0.5, {"has_pause": False}), (0.1, {"has_cuts": False})]
)
def test_with_less_evidence_the_turn_stays_whole_and_no_model_runs(score, options):
    voices, measured = split(3, score, **options)
    assert (len(voices), measured) == (1, [])
