import shutil

import pytest

from voxken import ModelError, Voxken
from voxken.engines.tts.kokoro import phonemes
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelRefused, ModelSources

GERMAN = "de_DE-thorsten-medium"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """A machine with only the models in `tmp_path`, whose downloads are all refused."""

    def refuse(self, entry):
        raise ModelRefused(f"'{entry.name}' was refused")

    monkeypatch.setattr(ModelSources, "present", ModelSources.in_folder)
    monkeypatch.setattr(ModelSources, "download", refuse)

    def opened(**speech):
        settings = {"models": tmp_path, "cache": tmp_path / "cache", "speech": speech}
        return Voxken(tmp_path / "home", settings=settings)

    return opened


def engines_of(voxken):
    return {(voice.engine, voice.installed) for voice in voxken.voices()}


def test_before_any_download_only_the_usual_engine_is_offered(fresh):
    with fresh() as voxken:
        assert engines_of(voxken) == {("kokoro", False)}
        assert list(voxken._wiring().synthesizer().languages()) == ["kokoro"]
        assert voxken.speech_route("ko") == ["supertonic", "kokoro"]
        assert voxken.speech_route("en") == ["kokoro", "piper", "supertonic"]


def test_what_has_failed_to_load_is_no_longer_offered(fresh):
    with fresh() as voxken:
        with pytest.raises(ModelError, match="refused"):
            list(voxken.say("Hello there."))
        assert (voxken.voices(), voxken.speech_route("en")) == ([], [])
    with fresh() as voxken:  # the hub's refusals outlast the process
        assert voxken.speech_route("en") == ["piper"]
        assert engines_of(voxken) == {("piper", False)}


def test_a_piper_voice_is_offered_once_it_is_configured_or_installed(fresh, tmp_path):
    def offered(**speech):
        with fresh(**speech) as voxken:
            return {v.name: v.installed for v in voxken.voices() if v.engine == "piper"}

    assert offered() == {}
    assert offered(voices={"de": GERMAN}) == {GERMAN: False}
    (folder := tmp_path / "piper" / GERMAN).mkdir(parents=True)
    (folder / f"{GERMAN}.onnx").touch()
    assert offered() == {GERMAN: True}


def test_kokoro_offers_only_voices_that_have_a_file_and_a_phonemiser(
    tmp_path, sources, monkeypatch
):
    for name in ("af_heart", "bm_lewis", "jf_alpha"):
        shutil.copy(sources.get(CATALOGUE["kokoro-voices"]) / f"{name}.bin", tmp_path)
    monkeypatch.setitem(phonemes._PACKAGES, "ja", ("not_installed",))
    with Voxken(tmp_path / "home", settings={"speech": {"kokoro": {"voices": tmp_path}}}) as voxken:
        assert [v.name for v in voxken.voices() if v.engine == "kokoro"] == ["af_heart", "bm_lewis"]
        assert voxken._wiring().synthesizer().languages()["kokoro"] == ["en"]


def test_a_sidecar_without_its_interpreter_is_not_offered(fresh):
    with fresh(korean="melotts", xtts={"python": "/nowhere/python"}) as voxken:
        assert not {"melotts", "xtts"} & set(voxken._wiring().synthesizer().languages())
        assert "melotts" not in voxken.speech_route("ko")
