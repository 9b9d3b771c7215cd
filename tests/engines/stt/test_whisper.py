import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from faster_whisper.feature_extractor import FeatureExtractor
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from sounds import load, spoken, turn_of
from tokenizers import Tokenizer

from voxken import CancelToken, InvalidInput, ModelError
from voxken.audio.spectrum import MelBank
from voxken.core.audio import Audio, Span, joined
from voxken.core.engines import Hints
from voxken.engines.stt.registry import load_recognizer
from voxken.engines.stt.whisper import loading, recognizer
from voxken.engines.stt.whisper.conversion.convert import FLOAT, convert
from voxken.engines.stt.whisper.decoding import Decoding
from voxken.engines.stt.whisper.loading import converted
from voxken.engines.stt.whisper.loops import Repeat, closing_repeat
from voxken.engines.stt.whisper.network import Network
from voxken.engines.stt.whisper.padding import Padding
from voxken.engines.stt.whisper.tokens import Tokens
from voxken.runtime import session
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources

REFERENCE = np.load(Path(__file__).with_name("whisper_reference.npz"))
LIGHTS = "turn off the lights in the living room"
NAMES = ("Mina", "Roomba", "Zigbee")
FULL_STOP = 13


def heard(whisper, audio=None, **hints):
    return whisper.transcribe(audio or turn_of("linda"), Hints(**hints), CancelToken())


def states(folder, tokens, pooled):
    decoding = Decoding(Network(folder, 2), turn_of("linda"), CancelToken(), pooled=pooled)
    begun = decoding.begun(tokens[:-1], [Span(0, 1), Span(1, 2)])  # which must change nothing
    return np.concatenate([begun.states, begun.after(tokens[-1]).states])  # through the cache


@pytest.mark.parametrize("bins", [80, 128])
def test_the_front_end_matches_faster_whisper(bins):
    speech = turn_of("linda").samples
    theirs = FeatureExtractor(feature_size=bins)(np.pad(speech, (0, 480_000 - len(speech))))
    ours = Padding(MelBank(bins, kaldi=False), np.full(1500, -1)).log_mel(speech, 3000)
    assert np.abs(ours - theirs.T[:3000]).max() < 1e-3


@pytest.mark.parametrize("name", ["tiny", "tiny.en"])
def test_the_graphs_match_hugging_face(name, sources, tmp_path):
    tokens, expected = REFERENCE[f"{name} tokens"].tolist(), REFERENCE[f"{name} states"]
    convert(sources.get(CATALOGUE[name]), tmp_path, FLOAT)
    assert np.abs(states(tmp_path, tokens, pooled=False) - expected).max() < 0.01
    fast = states(converted(name, sources), tokens, pooled=True)
    table = np.load(tmp_path / "tokens.npy").astype(np.float32)
    ours, theirs = ((each[-5:] @ table.T).argmax(axis=1).tolist() for each in (fast, expected))
    assert ours == theirs  # int8 and pooling move the states, but not the words


@pytest.mark.parametrize("name", ["tiny", "small", "tiny.en", "openai/whisper-base"])
def test_each_size_hears_the_sample(name, sources):
    transcript = heard(load_recognizer(name, sources, 2))
    assert LIGHTS in transcript.text.lower()
    assert transcript.language == "en"


def test_a_128_mel_sharded_half_precision_folder_works(sources, tmp_path):
    """tiny, with its first layer spread from 80 bands over 128, saved as fine-tunes are."""
    source, folder = sources.get(CATALOGUE["tiny"]), tmp_path / "mine"
    folder.mkdir()
    weights = load_file(source / "model.safetensors")
    spread = np.array(
        [np.interp(np.linspace(0, 79, 128), np.arange(80), row) for row in np.eye(80)]
    )
    first = "model.encoder.conv1.weight"
    weights[first] = np.einsum("oik,ij->ojk", weights[first], spread / spread.sum(1, keepdims=True))
    for shard in (0, 1):
        part = {k: np.ascontiguousarray(v, np.float16) for k, v in list(weights.items())[shard::2]}
        save_file(part, folder / f"model-0000{shard + 1}-of-00002.safetensors")
    config = json.loads((source / "config.json").read_text()) | {"num_mel_bins": 128}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.model.save(str(folder))
    added = {token.content: n for n, token in tokenizer.get_added_tokens_decoder().items()}
    (folder / "added_tokens.json").write_text(json.dumps(added))
    whisper = load_recognizer(str(folder), ModelSources.at(None, tmp_path / "cache"), 2)
    assert LIGHTS in heard(whisper, vocabulary=("Mina",)).text.lower()


def test_a_folder_that_is_no_whisper_raises(sources, tmp_path):
    with pytest.raises(ModelError, match="not a Whisper"):
        load_recognizer(str(tmp_path), ModelSources.at(None, tmp_path / "cache"), 2)


def test_a_damaged_conversion_is_made_again(sources, tmp_path):
    folder = converted("tiny", sources)
    weights = shutil.copytree(folder, tmp_path / folder.name) / "decoder.weights"
    weights.write_bytes(bytes(weights.stat().st_size))
    assert LIGHTS in heard(load_recognizer("tiny", ModelSources.at(None, tmp_path), 2)).text.lower()


def test_the_path_for_processors_without_vnni_hears_the_same(base, sources, monkeypatch):
    monkeypatch.setattr(session, "signed_int8_saturates", lambda _: True)
    assert heard(load_recognizer("base", sources, 2)).text == heard(base).text


def test_a_processor_without_blockwise_kernels_gets_graphs_of_its_own(sources, monkeypatch):
    monkeypatch.setattr(loading, "has_blockwise_kernels", lambda: False)
    for graph in converted("tiny", sources).glob("*.onnx"):
        assert b"MatMulNBits" not in graph.read_bytes()
    assert LIGHTS in heard(load_recognizer("tiny", sources, 2)).text.lower()


def test_language_and_text_share_one_encoder_pass(base, corpus, monkeypatch):
    encoder, runs = base._network.encoder, []
    run = encoder.run
    monkeypatch.setattr(encoder, "run", lambda *arguments: runs.append(1) or run(*arguments))
    assert heard(base, load(corpus("korean", "test")[0].path)).language == "ko"
    assert len(runs) == 1


def test_a_loop_is_heard_again_through_the_full_window(base, monkeypatch):
    class Looping(Decoding):
        def __init__(self, *arguments, pooled):
            super().__init__(*arguments, pooled=pooled)
            if pooled:
                self.likeliest = lambda *_: [(293, -0.1)]

    monkeypatch.setattr(recognizer, "Decoding", Looping)
    assert LIGHTS in heard(base).text.lower()


def test_real_repeats_stay(base):
    assert heard(base, spoken("No, no, no, no, no, no.")).text.lower().count("no") >= 5


def test_the_vocabulary_sets_the_spelling_and_invents_nothing(base):
    audio, names = spoken("Please call Katelyn on the phone."), ("Kaytlin", "Roomba")
    assert "Kaytlin" not in heard(base, audio).text
    assert "Kaytlin" in heard(base, audio, vocabulary=names).text
    assert LIGHTS in heard(base, vocabulary=names).text.lower()
    with pytest.raises(InvalidInput, match="limit"):
        heard(base, vocabulary=names * 200)


@pytest.mark.parametrize("hint", [{"vocabulary": NAMES}, {"prompt": ", ".join(NAMES)}], ids=str)
def test_the_vocabulary_is_not_copied_for_sounds_that_make_no_sense(base, corpus, hint):
    stems = ("096110015", "096140019", "096490013")  # backwards, Whisper hears the list in each
    paths = [clip.path for clip in corpus("accents", "test") if clip.path.stem in stems]
    clips = [load(path).cut(Span(0.3, 2.3)) for path in paths]
    texts = [heard(base, Audio(clip.samples[::-1].copy()), **hint).text for clip in clips]
    assert [any(name in text for name in NAMES) for text in texts] == [False] * 3


def test_a_list_that_is_really_said_stays(base):
    assert (
        "Mina, Roomba, Zigbee"
        in heard(base, spoken("Mina, Roomba, Zigbee."), vocabulary=NAMES).text
    )


def test_speech_after_an_early_end_is_heard_too(base, monkeypatch):
    searches, search = [], recognizer.parallel_search

    def stopping_at_the_first_sentence(*arguments):
        searches.append(draft := search(*arguments))
        if len(searches) > 1:
            return draft
        count = draft.tokens.index(FULL_STOP) + 1
        return replace(draft, tokens=draft.tokens[:count])

    monkeypatch.setattr(recognizer, "parallel_search", stopping_at_the_first_sentence)
    text = heard(base, joined([spoken("It is cold today."), turn_of("linda")])).text.lower()
    assert (text.count("cold"), text.count(LIGHTS)) == (1, 1)


@pytest.mark.parametrize("place", [0, 1])
def test_a_skipped_sentence_is_heard_too(base, monkeypatch, place):
    parts = [spoken("It is cold today."), turn_of("linda")]
    start = sum(part.seconds for part in parts[:place])
    parts.insert(place, spoken("Never unlock the front door for anybody at all."))
    audio, hear, end = joined(parts), base._hear, start + parts[place].seconds

    def skipping(clip, *arguments):
        transcript, evidence = hear(clip, *arguments)
        if clip.speech.audio.seconds < audio.seconds:
            return transcript, evidence
        kept = [word for word in transcript.words if not start < word.span.end < end]
        return replace(transcript, words=tuple(kept)), evidence

    monkeypatch.setattr(base, "_hear", skipping)
    text = heard(base, audio).text.lower()
    assert [text.count(each) for each in ("cold", "never unlock", LIGHTS)] == [1, 1, 1]


def test_a_long_number_is_not_taken_for_a_skip(base, monkeypatch):
    encoder, runs = base._network.encoder, []
    run = encoder.run
    monkeypatch.setattr(encoder, "run", lambda *arguments: runs.append(1) or run(*arguments))
    audio = spoken("Call four one five five five five two six seven one.")
    assert "".join(filter(str.isdigit, heard(base, audio).text)) == "4155552671"
    assert len(runs) == 1


def test_speech_that_makes_no_sense_gives_no_endless_loop(household, corpus):
    clips = (clip for role in ("enrol", "test", "stranger") for clip in corpus("accents", role))
    clip = next(clip for clip in clips if clip.path.stem == "070010015")
    assert len(household.turn(clip.path, language="en").text.split()) < 60


def test_words_are_timed_where_they_are_spoken(base):
    words = heard(base).words
    assert [word.span for word in words] == sorted(word.span for word in words)
    tail = turn_of("linda").cut(Span(words[-2].span.start, 9))
    assert heard(base, tail, languages=("en",)).text.lower().strip(".") == "living room"


@given(st.text(max_size=30))
def test_pieces_spell_what_the_tokenizer_encoded(base, text):
    tokens: Tokens = base._tokens
    text += "<|ko|>"
    assert b"".join(map(tokens.piece, tokens.encode(text))).decode() == text


@given(st.lists(st.integers(0, 99), unique=True, min_size=1, max_size=20), st.integers(2, 9))
def test_a_closing_repeat_is_measured(phrase, times):
    assert closing_repeat([100, *phrase]) is None
    assert closing_repeat([100, *phrase * times]) == Repeat(len(phrase), times)
