import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import silence, turn_of

from voxken.engines.loading import load_detector
from voxken.engines.vad.silero import Silero
from voxken.runtime.cache import Cache
from voxken.runtime.catalogue import CATALOGUE, Release
from voxken.runtime.sources import extract

SPEECH = turn_of("john").samples


@pytest.fixture(scope="module")
def detector(sources):
    return load_detector(sources)


def test_speech_scores_high_and_silence_low(detector):
    assert np.median(detector.probabilities(turn_of("john"))) > 0.9
    assert detector.probabilities(silence(1)).max() < 0.2


@given(st.lists(st.integers(0, len(SPEECH)), max_size=8))
def test_any_chunking_gives_the_same_chances_and_streams_do_not_mix(detector, cuts):
    stream, other, probabilities = detector.stream(), detector.stream(), []
    for piece in np.split(SPEECH, sorted(cuts)):
        other.push(SPEECH[9000:12000])
        probabilities.append(stream.push(piece))
    other.reset()
    assert np.allclose(np.concatenate(probabilities), other.push(SPEECH), atol=1e-4)


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """The hub's file takes one window a call, and the makers' release has both forms."""
    folder, sequence = tmp_path_factory.mktemp("silero"), CATALOGUE["silero"].release
    digest = "f6f4407b41e05e277e7f5cfd9b9ae957b1dfe763c6076a934734c0b448e09b31"
    extract(sequence, folder / "sequence.onnx")
    window = Release(sequence.requirement, "silero_vad/data/silero_vad.onnx", digest)
    extract(window, folder / "window.onnx")
    return folder


@pytest.mark.parametrize("form", ["sequence.onnx", "window.onnx"])
def test_either_form_converts_and_gives_the_same_chances(forms, form, tmp_path):
    expected = Silero(forms / "sequence.onnx").stream().push(SPEECH)
    for detector in (Silero(forms / form), Silero.converted(forms / form, Cache(tmp_path))):
        assert np.allclose(detector.stream().push(SPEECH), expected, atol=1e-3)
    assert list(tmp_path.glob("*/silero.weights"))


def test_a_release_that_converts_wrongly_runs_as_it_is(forms, tmp_path):
    model = onnx.load(forms / "sequence.onnx")
    next(node for node in model.graph.node if node.op_type == "Sqrt").op_type = "Abs"
    onnx.save(model, other := tmp_path / "other.onnx")
    converted = Silero.converted(other, Cache(tmp_path))
    assert np.array_equal(converted.stream().push(SPEECH), Silero(other).stream().push(SPEECH))
