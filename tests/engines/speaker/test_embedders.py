import os
import pickle
import shutil
from dataclasses import replace

import kaldi_native_fbank as knf
import numpy as np
import onnx
import pytest
from sounds import sets_of, turn_of

from voxken import CancelToken, ModelError
from voxken.core.audio import Span, joined, unit
from voxken.engines.speaker.fbank.campplus import SplitCampplus
from voxken.engines.speaker.fbank.campplus_graph import convert
from voxken.engines.speaker.fbank.features import Filterbank
from voxken.engines.speaker.fbank.rounding import rounded
from voxken.engines.speaker.ge2e.convert import read_weights
from voxken.engines.speaker.loading import load_embedder
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.session import Session
from voxken.runtime.sources import ModelSources


def embed(embedder, audio):
    return embedder.voiceprint(audio, CancelToken()).embedding


@pytest.fixture(scope="module")
def campplus(sources):
    return load_embedder("campplus", sources)


@pytest.mark.parametrize(
    ("tensor", "window", "scale"), [("x", "povey", 1), ("feats", "hamming", 32768)]
)
def test_the_filterbank_matches_kaldi(tensor, window, scale):
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, window
    options.mel_opts.num_bins = 80
    speech, kaldi = turn_of("john").cut(Span(0.5, 2)).samples, knf.OnlineFbank(options)
    kaldi.accept_waveform(16_000, speech * scale)
    theirs = [kaldi.get_frame(n) for n in range(kaldi.num_frames_ready)]
    assert np.abs(Filterbank(tensor, {})(speech) - theirs).max() < 0.02


@pytest.mark.parametrize("name", ["campplus", "ge2e"])
def test_a_voice_is_nearer_itself_than_another(name, sources):
    embedder = load_embedder(name, sources)
    linda, again, john = (embed(embedder, a) for a in (*sets_of("linda")[:2], sets_of("john")[0]))
    assert linda @ again > linda @ john + 0.2


@pytest.fixture(scope="module")
def float_campplus(sources, tmp_path_factory):
    """As a GPU gets it."""
    folder = tmp_path_factory.mktemp("campplus")
    convert(sources.get(CATALOGUE["campplus"]), folder, int8=False)
    return SplitCampplus(folder)


@pytest.mark.parametrize(("seconds", "in_int8"), [(0.45, 0.99), (2.03, 0.996), (3.37, 0.996)])
def test_the_converted_campplus_equals_the_export_at_any_length(
    campplus, float_campplus, sources, seconds, in_int8
):
    audio = sets_of("john")[0].cut(Span(0.3, 0.3 + seconds))
    features = Filterbank("x", {})(audio.samples)
    whole = Session(sources.get(CATALOGUE["campplus"]))
    expected = unit(whole.run({"x": (features - features.mean(0))[None]}, CancelToken())[0][0])
    assert embed(replace(campplus, network=float_campplus), audio) @ expected > 0.9999
    assert embed(campplus, audio) @ expected > in_int8
    assert expected.min() < -0.05  # no ReLU at the end


def test_rounded_weights_cannot_clip_without_vnni_and_beat_plain_rounding():
    random = np.random.default_rng(0)
    weight = random.uniform(0.5, 1, (16, 64)).astype(np.float32)
    inputs = (random.normal(size=(500, 4)) @ random.normal(size=(4, 64))).astype(np.float32)
    levels, scales = rounded(weight, inputs)
    assert 255 * np.abs(levels[:, ::2] + levels[:, 1::2]).max() < 2**15
    exact = weight / scales[:, None]
    own, plain = (np.std(inputs @ (each - exact).T) for each in (levels, np.rint(exact)))
    assert own < plain / 1.5


def test_campplus_keeps_the_space_that_users_references_and_calibrations_are_in(campplus, sources):
    digest = sources.cache.digest(sources.get(CATALOGUE["campplus"]))
    assert campplus.space.id == f"{digest[:16]}-fbank1-cpu-f32"


def test_campplus_sees_where_the_voice_changes(campplus):
    linda, john = (sets_of(name)[0].cut(Span(0.3, 2.3)) for name in ("linda", "john"))
    change = campplus.voiceprint(joined([linda, john]), CancelToken()).possible_change
    assert change == pytest.approx(2, abs=0.4)


def test_thresholds_follow_the_network_and_not_the_file_name(sources, tmp_path):
    original, own = (
        sources.get(CATALOGUE["campplus"]),
        ModelSources.at(tmp_path, tmp_path / "cache"),
    )
    shutil.copy(original, tmp_path / "mine.onnx")
    assert load_embedder("mine", own).space.family == "campplus"

    model = onnx.load(original)
    model.graph.node.append(onnx.helper.make_node("Relu", ["embedding"], ["embs"]))
    model.graph.output[0].name = "embs"
    onnx.save(model, tmp_path / "campplus.onnx")
    other = load_embedder("campplus", own)
    assert other.space.family is None
    assert embed(other, turn_of("john")).min() == 0


@pytest.mark.parametrize("content", [b"", b"not a graph"])
def test_a_bad_speaker_file_raises(content, tmp_path):
    (path := tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(ModelError, match="cannot load"):
        load_embedder(str(path), ModelSources.at(None, tmp_path))


def test_the_standbys_pickle_must_be_the_makers_and_hold_only_tensors(tmp_path):
    (tmp_path / "ge2e.pt").write_bytes(content := pickle.dumps(os.getcwd))
    with pytest.raises(ModelError, match="SHA-256"):
        load_embedder("ge2e", ModelSources.at(tmp_path, tmp_path / "cache"))
    with pytest.raises(pickle.UnpicklingError, match="not a tensor"):
        read_weights(content)
