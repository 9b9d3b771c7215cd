import pytest
from sounds import error_rate, load, turn_of
from standins import tiny_sensevoice

from voxken import InvalidInput, ModelError, Voxken
from voxken.core.errors import ModelUnavailable
from voxken.runtime.catalogue import CATALOGUE

JOHN = turn_of("john")


def test_sensevoice_runs_through_the_real_library_beside_the_speaker_lane(tmp_path, household):
    folder = tiny_sensevoice.make(tmp_path / "tiny")
    with Voxken(household.settings.home, settings={"model": str(folder)}) as voice:
        turns = [voice.turn(JOHN, language=asked) for asked in (None, "en", "ko", "ko,en")]
        words = voice.transcribe(JOHN, language="en").segments[0].words
        with pytest.raises(InvalidInput, match="no language 'fr'"):
            voice.turn(JOHN, language="fr")
        with pytest.raises(InvalidInput, match="cannot translate"):
            voice.turn(JOHN, translate=True)
    assert [turn.language for turn in turns] == ["zh", "en", "ko", "ko"]
    assert [turn.text[:2] for turn in turns] == ["你好", "He", "안녕", "안녕"]
    assert {turn.speaker.name for turn in turns} == {"John"}
    assert [word.text for word in words[:2]] == [" Hello", " there."]


@pytest.mark.parametrize(
    "fault",
    [{"neg_mean": None}, {"inv_stddev": "1,2"}, {"lang_ko": "x"}, {"vocab_size": 5},
     {"lfr_window_shift": 0}, "model.onnx", "tokens.txt"],
    ids=str,
)  # fmt: skip
def test_a_bad_model_is_an_error_and_not_the_end_of_the_process(tmp_path, fault):
    folder = tiny_sensevoice.make(
        tmp_path / "sensevoice", **(fault if isinstance(fault, dict) else {})
    )
    if isinstance(fault, str):
        (folder / fault).write_bytes((folder / fault).read_bytes()[:60])
    voice = Voxken(tmp_path / "home", settings={"model": "sensevoice", "models": tmp_path})
    with voice, pytest.raises(ModelError, match=r"model\.onnx"):
        voice.turn(JOHN)


def test_real_sensevoice_hears_korean(tmp_path, sources, corpus):
    try:
        sources.get_unless_refused_today(CATALOGUE["sensevoice"])
    except ModelUnavailable as refusal:
        pytest.skip(str(refusal).partition(". ")[0])
    clips = corpus("korean", "test")[::25]
    with Voxken(tmp_path, settings={"model": "sensevoice"}) as voice:
        assert error_rate(clips, [voice.turn(load(clip.path)).text for clip in clips]) < 0.25
