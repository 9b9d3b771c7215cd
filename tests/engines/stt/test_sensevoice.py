import pytest
from sounds import error_rate, load, turn_of
from standins import tiny_sensevoice

from voxken import InvalidInput, ModelError, Voxken
from voxken.core.audio import Span
from voxken.core.engines import Transcript, Word
from voxken.core.errors import ModelUnavailable
from voxken.engines.stt.spacing import respaced
from voxken.engines.stt.words import joined_words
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


@pytest.mark.parametrize(
    ("language", "tokens", "text"),
    [
        (
            "ko",
            "조| 금|만| 생각| |을| 하| 면서| 살| 면| 훨|씬| 편|할| 거야|.",
            "조금만 생각을 하면서 살면 훨씬 편할 거야.",
        ),
        (
            "ko",
            "거실| 불| 좀| 꺼| 줘|.| Wi|-|Fi| 비밀|번호| 는|?",
            "거실 불 좀 꺼 줘. Wi-Fi 비밀번호는?",
        ),
        ("ja", "持|っ| て|いけ|ない", "持っていけない"),
        ("en", " a| long| way", "a long way"),
    ],
)
def test_spaces_inside_words_are_removed(language, tokens, text):
    pieces = [Word(token, Span(n, n + 1)) for n, token in enumerate(tokens.split("|"))]
    words = respaced([word for word, _ in joined_words(pieces, language)], language)
    assert Transcript(words).text == text
    assert [word.span for word in words] == sorted(word.span for word in words)


def test_real_sensevoice_hears_korean(tmp_path, sources, corpus):
    try:
        sources.get_unless_refused_today(CATALOGUE["sensevoice"])
    except ModelUnavailable as refusal:
        pytest.skip(str(refusal).partition(". ")[0])
    clips = corpus("korean", "test")[::25]
    with Voxken(tmp_path, settings={"model": "sensevoice"}) as voice:
        assert error_rate(clips, [voice.turn(load(clip.path)).text for clip in clips]) < 0.25
