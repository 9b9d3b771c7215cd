import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from standins import tiny_supertonic

from voxken import Cancelled, CancelToken, ModelError, Phrase, Voxken
from voxken.audio import decode, samples
from voxken.audio.spectrum import MelBank
from voxken.core.errors import ModelUnavailable
from voxken.engines.tts.espeak import ipa, marked_up
from voxken.engines.tts.kokoro.engine import within_limit
from voxken.engines.tts.kokoro.network import WholeKokoro, pooled_silence
from voxken.evaluation.text_errors import errors_and_length
from voxken.runtime.catalogue import CATALOGUE

STANDINS = Path(__file__).parents[2] / "standins"
TONE = {"command": [sys.executable, str(STANDINS / "tone_sidecar.py")], "language": "ko"}


def synthesizer(folder, **speech):
    return Voxken(folder / "home", settings={"speech": speech})


@pytest.fixture
def humming(tmp_path):
    with synthesizer(tmp_path, korean="tone", commands={"tone": TONE}, sidecar_timeout=2) as voxken:
        yield voxken


@pytest.fixture(scope="module")
def kokoro(household):
    list(household.say("Hello."))
    return household._wiring().synthesizer().engines["kokoro"]


def test_fast_kokoro_sounds_like_the_original(kokoro, sources):
    (ids,) = kokoro.batches("The next train leaves at noon.", "en", "am_adam")
    feeds = [0, *ids, 0], kokoro._style("am_adam")[len(ids) - 1][None], 1.0, CancelToken()
    frames, counts = pooled_silence(kokoro._network.model.prosody(*feeds)[2][0])
    fast = kokoro._network.model.audio(*feeds).reshape(-1, 300)
    assert counts.sum() > len(frames) == len(fast)
    whole = WholeKokoro(sources.get(CATALOGUE["kokoro"]), 2).audio(*feeds).reshape(-1, 300)
    theirs, ours = (
        MelBank(80, kaldi=False).centred_power(decode.load(each.ravel(), 24_000, 60).samples)
        for each in (whole[frames], fast)
    )
    floor = theirs.max() * 1e-8
    assert np.abs(10 * np.log10(np.maximum(ours, floor) / np.maximum(theirs, floor))).mean() < 1.5


def test_every_kokoro_voice_makes_sound(kokoro):
    assert len(kokoro.voices) == 56
    for voice in kokoro.voices:
        (sound,) = kokoro.speak(Phrase("Ah.", "en", voice, 2.0), CancelToken())
        assert 0.005 < sound.samples.std() < 0.5, voice


def test_espeak_is_given_the_sound_of_what_it_would_misread():
    phrase = Phrase("An IV for Jihun's son, Jihun!", "en", pronunciations={"Jihun": "dʒˈiːhˌuːn"})
    sounds = ipa(marked_up(phrase), "en-us")
    assert " ˌaɪvˈiː " in sounds
    assert " dʒˈiːhˌuːnz " in sounds
    assert sounds.endswith(" dʒˈiːhˌuːn!")


@pytest.mark.parametrize(("count", "parts"), [(509, 1), (510, 1), (511, 2)])
def test_phonemes_at_the_limit_are_split_between_words(count, parts):
    phonemes = ("wʌnz " * 110)[: count - 1] + "d"
    assert len(within_limit(phonemes)) == parts
    assert " ".join(within_limit(phonemes)) == phonemes


def test_the_most_phonemes_can_be_spoken(kokoro):
    style = kokoro._style("af_heart")[509][None]
    ids = kokoro.batches("one day " * 50, "en", "af_heart")[0]
    assert (
        kokoro._network.model.audio([0, *(ids * 3)[:510], 0], style, 2.0, CancelToken()).std()
        > 0.01
    )


def test_two_scripts_are_joined_at_one_rate_and_level(humming):
    chunks = list(reply := humming.say("They say 안녕하세요 여러분 every morning."))
    assert [chunk.engine for chunk in chunks] == ["kokoro", "tone", "kokoro"]
    assert {chunk.sample_rate for chunk in chunks} == {24_000}
    assert chunks[1].seconds == pytest.approx(9 * 0.05, abs=0.1)
    levels = [chunk.samples.std() for chunk in chunks]
    assert max(levels) < 2 * min(levels)
    assert reply.to_dict()["engines"] == ["kokoro", "tone"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("죽어", "ended with status 3"),
        ("멈춰", "no answer in 2 s"),
        ("거짓", "protocol"),
        ("거절", "failed: no"),
    ],
)
def test_a_failing_sidecar_costs_one_request(humming, text, message):
    with pytest.raises(ModelError, match=message):
        list(humming.say(text))
    assert next(humming.say("다시 말해")).sample_rate == 44_100


def test_a_cancelled_sidecar_reply_is_not_given_to_the_next(humming):
    list(humming.say("준비"))
    engine, token = humming._wiring().synthesizer().engines["tone"], CancelToken()
    threading.Timer(0.2, token.set).start()
    with pytest.raises(Cancelled):
        list(engine.speak(Phrase("느려 " * 20, "ko"), token))
    assert next(humming.say("하나")).seconds == pytest.approx(0.1, abs=0.02)


def test_prewarm_starts_an_engine_before_its_first_use(tmp_path):
    with synthesizer(tmp_path, commands={"tone": TONE}, prewarm=["tone"]) as voxken:
        child = voxken._wiring().synthesizer().engines["tone"]._child
        assert child.pid is None
        voxken.warm()
        pid = child.pid
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_another_package_can_add_an_engine(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/guides/speech-engines.md").read_text()
    (tmp_path / "beeper.py").write_text(page.split("```python\n")[1].split("```")[0])
    (info := tmp_path / "beeper-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: beeper\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[voxken.speech_engines]\nbeeper = beeper:Beeper\n")
    monkeypatch.syspath_prepend(tmp_path)
    with synthesizer(tmp_path, routes={"en": ["beeper"]}) as voxken:
        assert {chunk.engine for chunk in voxken.say("Two words.")} == {"beeper"}


def test_supertonic_runs_through_its_makers_package(tmp_path):
    tiny_supertonic.make(tmp_path / "supertonic")
    with Voxken(tmp_path / "home", settings={"models": tmp_path}) as voxken:
        short, long = (list(voxken.say(text, voice="M1")) for text in ("책 3권 ‰", "가나다 " * 60))
    assert (short[0].engine, short[0].text, short[0].sample_rate) == (
        "supertonic",
        "책 세 권 ‰",
        44_100,
    )
    assert len(long) == 2
    assert long[0].seconds > 10 * short[0].seconds > 0


def korean_is_understood(voxken, household, engine):
    text = "오늘은 날씨가 맑고 따뜻합니다."
    chunks = list(voxken.say(text, engine=engine))
    turn = household.turn(np.concatenate([c.samples for c in chunks]), chunks[0].sample_rate)
    return np.divide(*errors_and_length(text, turn.text, "ko")) < 0.25


def test_real_supertonic_is_understood(household, sources):
    try:
        sources.get_unless_refused_today(CATALOGUE["supertonic"])
    except ModelUnavailable as refusal:
        pytest.skip(str(refusal).partition(". ")[0])
    assert korean_is_understood(household, household, "supertonic")


def interpreter(engine):
    if not (python := os.environ.get(name := f"VOXKEN_TEST_{engine.upper()}_PYTHON")):
        pytest.skip(f"{name} does not name an interpreter that has {engine}")
    return python


@pytest.mark.parametrize("engine", ["melotts", "xtts"])
def test_a_sidecar_engine_without_its_interpreter_names_the_setting(tmp_path, engine):
    with (
        synthesizer(tmp_path) as voxken,
        pytest.raises(ModelError, match=f"{engine.upper()}__PYTHON"),
    ):
        list(voxken.say("안녕", engine=engine))


@pytest.mark.parametrize(
    ("engine", "repository"), [("melotts", "myshell-ai/MeloTTS-Korean"), ("xtts", "coqui/XTTS-v2")]
)
def test_real_sidecar_weights_are_understood(tmp_path, household, engine, repository):
    python = interpreter(engine)
    if engine == "xtts" and os.environ.get("COQUI_TOS_AGREED") != "1":
        pytest.skip("COQUI_TOS_AGREED does not accept XTTS-v2's licence")
    try:
        hf_hub_download(repository, "config.json")
    except (HfHubHTTPError, LocalEntryNotFoundError):
        pytest.skip(f"the hub does not serve {repository}")
    with synthesizer(tmp_path, **{engine: {"python": python}}) as voxken:
        assert korean_is_understood(voxken, household, engine)


def test_melotts_runs_with_generated_weights(tmp_path, monkeypatch):
    for name in ("HF_HUB_CACHE", "TRANSFORMERS_CACHE"):  # its old transformers reads the second
        monkeypatch.setenv(name, str(tmp_path / "hub"))
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "nltk"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    subprocess.run([python := interpreter("melotts"), STANDINS / "tiny_melotts.py"], check=True)
    with synthesizer(tmp_path, korean="melotts", melotts={"python": python}) as voxken:
        chunk = next(voxken.say("책 3권을 샀어요."))
    assert (chunk.engine, chunk.sample_rate) == ("melotts", 44_100)


@pytest.mark.parametrize("reference", [None, samples.turn("linda")])
def test_xtts_runs_with_generated_weights(tmp_path, reference):
    subprocess.run([python := interpreter("xtts"), STANDINS / "tiny_xtts.py", tmp_path], check=True)
    own = {"python": python, "model": str(tmp_path), "reference": reference}
    with synthesizer(tmp_path, korean="xtts", xtts=own) as voxken:
        chunk = next(voxken.say("책 3권을 샀어요."))
    assert (chunk.engine, chunk.sample_rate) == ("xtts", 24_000)


def test_the_xtts_licence_is_left_to_the_user(tmp_path, monkeypatch, capfd):
    monkeypatch.delenv("COQUI_TOS_AGREED", raising=False)
    monkeypatch.setenv("TTS_HOME", str(tmp_path))
    with (
        synthesizer(tmp_path, xtts={"python": interpreter("xtts")}) as voxken,
        pytest.raises(ModelError),
    ):
        list(voxken.say("안녕", engine="xtts"))
    assert "If you accept that licence" in capfd.readouterr().err
    assert not list(tmp_path.rglob("tos_agreed.txt"))
