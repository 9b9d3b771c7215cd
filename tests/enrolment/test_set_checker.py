import logging

import numpy as np
import pytest
from sounds import RATE, encoded, fan, hiss, load, sets_of, silence, spoken

from voxken import InvalidInput, Voxken
from voxken.audio import decode
from voxken.core.audio import Audio, Span, joined
from voxken.enrolment.duplicates import waveform_correlation
from voxken.runtime.graph import Graph
from voxken.speakers.augment import from_afar, with_noise

GOOD, OTHER = sets_of("linda")[0], sets_of("john")[1]

CASES = [
    (None, GOOD.samples),
    (None, from_afar(GOOD, 0).scaled(0.007 / GOOD.rms).samples),
    (None, with_noise(GOOD, fan(5).samples, 12).samples),
    ("INVALID_AUDIO", np.append(GOOD.samples, np.nan)),
    ("INVALID_AUDIO", np.append(GOOD.samples, np.inf)),
    ("TOO_SHORT", GOOD.cut(Span(0, 2.9)).samples),
    ("TOO_SHORT", np.zeros(0)),
    ("TOO_QUIET", GOOD.scaled(0.004 / GOOD.rms).samples),
    ("TOO_LOUD", GOOD.scaled(20).samples.clip(-1, 1)),
    ("AUDIO_BIAS", GOOD.samples + 0.06),
    ("NO_SPEECH", fan(5).samples),
    ("INSUFFICIENT_SPEECH", joined([GOOD.cut(Span(0, 1.2)), silence(4)]).samples),
    ("TOO_NOISY", with_noise(GOOD, hiss(5, 1).samples, 1).samples),
    ("TOO_NOISY", with_noise(GOOD, hiss(5, 1).samples, -6).samples),  # it hides most of the speech
    ("MULTIPLE_SPEAKERS", joined([GOOD.cut(Span(0, 2.6)), OTHER.cut(Span(0.3, 2.9))]).samples),
    ("MULTIPLE_SPEAKERS", with_noise(GOOD, OTHER.samples, 0).samples),
]


@pytest.mark.parametrize(("code", "samples"), CASES, ids=[str(code) for code, _ in CASES])
def test_each_fault_gets_its_own_code(household, code, samples):
    assert household.check(samples, RATE).code == code


def test_limits_are_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXKEN_GATES__MIN_SECONDS", "10")
    with Voxken(tmp_path) as voice:
        assert voice.check(GOOD).code == "TOO_SHORT"


@pytest.mark.parametrize(
    ("group", "name", "value"),
    [
        ("enrolment", "sets", 0),
        ("enrolment", "set_seconds", -1),
        ("enrolment", "challenge_tries", 0),
        ("gates", "min_rms", float("nan")),
        ("gates", "min_pair_cosine", 45),
    ],
)
def test_a_limit_that_cannot_work_is_named(tmp_path, group, name, value):
    with pytest.raises(InvalidInput, match=f"{name} must be"):
        Voxken(tmp_path, settings={group: {name: value}})


def test_logs_hold_only_levels_and_codes(voice, caplog):
    with caplog.at_level(logging.DEBUG, "voxken"):
        voice.enroll("Linda", sets_of("linda"))
        voice.turn(GOOD)
    assert "snr_db" in caplog.text
    assert not any(private in caplog.text for private in ("Linda", "train", "array"))


def test_a_countermeasure_with_aasists_tensors_is_obeyed(tmp_path):
    """A generated model that calls loud audio a spoof."""
    graph = Graph()
    level = graph.op("ReduceMean", graph.op("Abs", graph.input("x", [1, 64_600])), [1])
    graph.output(level)
    logits = graph.op("MatMul", level, np.array([[500, 0]], np.float32))
    graph.output(graph.op("Add", logits, np.array([0, 10], np.float32)))
    graph.save(tmp_path / "spoof.onnx")
    with Voxken(tmp_path, settings={"spoof_model": tmp_path / "spoof.onnx"}) as voice:
        assert voice.check(GOOD.scaled(0.1 / GOOD.rms)).code == "SPOOF_SUSPECTED"
        assert voice.check(GOOD.scaled(0.01 / GOOD.rms)).ok


@pytest.mark.parametrize(
    "copy",
    [
        GOOD.scaled(-0.2),
        joined([silence(0.7371), GOOD.cut(Span(0.9, 9))]),
        Audio(GOOD.samples + hiss(GOOD.seconds + 1, 0.01).samples[: len(GOOD.samples)]),
        encoded(GOOD, "ogg", "libopus", 8_000),
        encoded(GOOD, "mp3", "libmp3lame", 44_100),
        encoded(GOOD, "ipod", "aac", 48_000),
    ],
    ids=["level", "cut and moved", "hiss", "opus", "mp3", "aac"],
)
def test_a_disguised_copy_is_a_duplicate(copy):
    assert waveform_correlation(GOOD, decode.load(copy, None, 30)) > 0.6


def test_the_same_sentence_said_again_is_no_duplicate():
    again = spoken("The morning train was late again, so we walked along the river.")
    assert waveform_correlation(GOOD, again) < 0.5


def test_real_sets_pass_and_real_noise_does_not(household, corpus):
    for folder in ("english", "korean"):
        assert (
            np.mean([household.check(load(c.path)).ok for c in corpus(folder, "enrol")[::2]])
            >= 0.95
        )
    assert not any(household.check(clip.path).ok for clip in corpus("noise", "noise"))
