import numpy as np
import pytest
from sounds import load, turn_of

from voxken import CancelToken
from voxken.audio.speech import find_speech, without_silence
from voxken.core.audio import Span, joined
from voxken.core.engines import Hints, Transcript, Word
from voxken.engines.stt.whisper.language import choose
from voxken.engines.stt.whisper.language_change import Change, likeliest_change
from voxken.engines.vad.loading import load_detector
from voxken.evaluation.text_errors import errors_and_length
from voxken.transcription.words import words_in

USUAL = Hints(preferred=("en", "ko"))
STOCK_CLIENT = Hints(("en", "ko"), ("en", "ko"), expected="en")


@pytest.fixture(scope="module")
def hear(base, sources):
    detector = load_detector(sources)
    return lambda audio, hints=USUAL: words_in(
        without_silence(find_speech(audio, detector)), base, hints, CancelToken()
    )


def test_a_head_start_settles_doubt_but_is_never_evidence():
    language = choose({"en": 5.0, "de": 5.3, "ko": 0.0}, USUAL, 4)
    assert (language.code, language.is_clear) == ("en", False)
    assert choose({"en": 7.0, "de": 5.3, "ko": 0.0}, USUAL, 4).is_clear


@pytest.mark.parametrize(("korean", "code"), [(1, "en"), (4, "ko")])
def test_only_a_clear_lead_overrules_the_expected_language(korean, code):
    assert choose({"en": 0.0, "ko": korean, "de": 9.0}, STOCK_CLIENT, 4).code == code


@pytest.mark.parametrize("folder", ["korean", "accents", "commands"])
def test_a_stock_clients_english_gives_way_only_to_clear_korean(hear, corpus, folder):
    clips = corpus(folder, "test")[::19][:8]
    heard = [hear(load(clip.path).cut(Span(0, 3.5)), STOCK_CLIENT) for clip in clips]
    assert {run.language for each in heard for run in each.by_language()} == {clips[0].language}


@pytest.mark.parametrize(
    ("leads", "change"),
    [
        ([-4, -5, -4], None),
        ([3, 3, 3], None),
        ([-4, 0.1, -4], None),
        ([-5, -5, 3], Change(0, 1, 2, 3)),
        ([3, -5, -5], Change(0, 1, 0, 1)),
        ([-5, 3, 3, -5, -5], Change(0, 1, 1, 3)),
    ],
)
def test_the_run_in_a_second_language_is_found(leads, change):
    logits = np.array([[0, lead] for lead in leads], np.float32)
    assert likeliest_change(logits, [True, True]) == change


@pytest.mark.parametrize("order", [("en", "ko"), ("ko", "en"), ("en", "es"), ("en", "ko", "en")])
def test_each_part_of_a_turn_comes_in_its_own_language(hear, corpus, order):
    spanish = next(clip for clip in corpus("languages", "test") if clip.language == "es")
    sounds = {
        "en": turn_of("linda"),
        "ko": load(corpus("korean", "test")[0].path),
        "es": load(spanish.path).cut(Span(0, 5)),
    }
    parts = [sounds[code].scaled(0.05 / sounds[code].rms) for code in order]
    runs = hear(joined(parts)).by_language()
    assert tuple(run.language for run in runs) == order
    for run, part in zip(runs, parts, strict=True):
        errors, length = errors_and_length(hear(part).text, run.text, run.language)
        assert errors / length <= 0.25


@pytest.mark.parametrize("stem", ["fleurs-de-000", "fleurs-fr-003"])
def test_a_turn_in_one_language_that_is_not_preferred_stays_whole(hear, corpus, stem):
    (clip,) = [clip for clip in corpus("languages", "test") if clip.path.stem == stem]
    assert [run.language for run in hear(load(clip.path)).by_language()] == [clip.language]


def test_a_given_language_is_kept_throughout(hear, corpus):
    both = joined([turn_of("linda"), load(corpus("korean", "test")[0].path)])
    assert [run.language for run in hear(both, Hints(("en",))).by_language()] == ["en"]


def test_joined_transcripts_keep_each_words_language():
    english = Transcript((Word(" Yes.", Span(0, 1)),), "en")
    japanese = Transcript((Word("は", Span(1, 2)), Word("い", Span(2, 4))), "ja")
    both = Transcript.joined([english, japanese])
    assert (both.text, both.language) == ("Yes. はい", "ja")
    again = Transcript.joined([both, english.shifted(4), english.shifted(5)])
    assert [(run.language, run.text) for run in again.by_language()] == [
        ("en", "Yes."),
        ("ja", "はい"),
        ("en", "Yes. Yes."),
    ]
