import re

import numpy as np
import pytest
from sounds import RATE, encoded, error_rate, fan, hiss, load, sets_of, silence, spoken, turn_of

from voxken import AudioTooLong, InvalidInput, Voxken
from voxken.audio import samples
from voxken.core.audio import Span, joined
from voxken.evaluation.text_errors import errors_and_length
from voxken.speakers.augment import reverberated
from voxken.transcription import identification

LINDA, JOHN, CORI = map(turn_of, ("linda", "john", "cori"))


def test_owners_are_named_and_a_stranger_is_not(household):
    turns = [household.turn(audio) for audio in (LINDA, JOHN, CORI)]
    assert [turn.speaker.name for turn in turns] == ["Linda", "John", None]
    assert turns[2].speaker.status == "unknown"
    assert "door" in turns[2].text
    assert not any(turn.segments for turn in turns)


def test_without_profiles_the_words_still_come(voice):
    turn = voice.turn(LINDA)
    assert (turn.speaker.status, "lights" in turn.text) == ("no_profiles", True)


def test_only_a_candidate_is_named(household):
    linda, john = (household.profiles.get(name).voice_id for name in ("Linda", "John"))
    assert household.turn(LINDA, candidates=[linda]).speaker.name == "Linda"
    assert household.turn(LINDA, candidates=[john]).speaker.status == "unknown"
    assert household.turn(LINDA, candidates=[]).speaker.status == "no_profiles"


@pytest.mark.parametrize("language", [None, "en", "ko"])
@pytest.mark.parametrize("audio", [silence(3), silence(0), hiss(3, 0.001), hiss(3, 0.1), fan(3)])
def test_no_speech_gives_no_text(household, audio, language):
    turn = household.turn(audio, language=language)
    assert (turn.text, turn.speaker.status) == ("", "no_speech")


def test_a_spoken_thank_you_gets_through(household):
    assert household.turn(spoken("Thank you.")).text.lower().startswith("thank you")


def test_a_sentence_35_db_too_quiet_is_heard(household):
    turn = household.turn(LINDA.scaled(10 ** (-35 / 20)))
    assert (turn.speaker.name, "lights in the living room" in turn.text) == ("Linda", True)


@pytest.mark.parametrize("seconds", [0.01, 0.1, 0.4, 0.9])
def test_a_scrap_of_speech_gets_a_finite_score_or_none(household, seconds):
    turn = household.turn(JOHN.cut(Span(0.3, 0.3 + seconds)))
    assert not turn.errors
    assert turn.speaker.name in (None, "John")
    assert turn.speaker.status in ("too_short", "no_speech") or np.isfinite(turn.speaker.score)
    assert turn.text or seconds < 0.4


def test_speech_on_one_channel_of_two_gives_the_clean_result(household):
    file = encoded(
        [np.zeros_like(LINDA.samples), LINDA.samples], "wav", "pcm_s16le", 48_000, "stereo"
    )
    turn = household.turn(file)
    assert (turn.text, turn.speaker.name) == (household.turn(LINDA).text, "Linda")


def test_a_turn_past_the_limit_points_to_transcribe(household):
    with pytest.raises(AudioTooLong, match=r"300 s.*transcribe"):
        household.turn(np.zeros(301 * RATE, np.int16), RATE)


def test_language_tags_are_understood_or_refused(household):
    assert household.turn(LINDA, language="EN-us").language == "en"
    with pytest.raises(InvalidInput, match="klingon"):
        household.turn(LINDA, language="klingon")


@pytest.mark.parametrize("order", [1, -1])
def test_a_softer_strangers_words_stay_out_of_the_owners_text(household, order):
    owner, other = LINDA.cut(Span(0.2, 2.2)), CORI.cut(Span(0.2, 9))
    parts = [owner, silence(0.2), other.scaled(owner.rms / other.rms * 10**-0.5)]
    turn = household.turn(joined(parts[::order]))
    assert turn.speaker.name == "Linda"
    assert "lights" in turn.text
    assert "door" not in turn.text
    said = {segment.speaker: segment.text for segment in turn.segments}
    assert (said["Linda"], "door" in said["Speaker 1"]) == (turn.text, True)


def test_a_stranger_as_the_main_voice_keeps_every_word_and_gets_no_name(household):
    turn = household.turn(joined([CORI, JOHN.scaled(0.25)]))
    assert turn.speaker.status == "unknown"
    assert all(word in turn.text for word in ("door", "weather"))
    assert [segment.speaker for segment in turn.segments] == ["Speaker 1", "John"]


def test_references_are_made_again_for_another_model(tmp_path):
    with Voxken(tmp_path, settings={"speaker_model": "ge2e"}) as voice:
        voice.enroll("Linda", sets_of("linda"))
        assert [voice.turn(audio).speaker.name for audio in (LINDA, CORI)] == ["Linda", None]
    with Voxken(tmp_path, settings={"speaker_model": "campplus"}) as voice:
        speaker = voice.turn(LINDA).speaker
        assert (speaker.name, speaker.model) == ("Linda", "campplus")


def test_a_change_by_another_process_shows_in_the_next_turn(voice):
    voice.enroll("Linda", samples.enrolment("linda"))
    assert voice.turn(LINDA).speaker.attributes == {}
    with Voxken(voice.settings.home) as other:
        other.profiles.update("linda", attributes={"role": "owner"})
        assert voice.turn(LINDA).to_dict()["speaker"]["attributes"] == {"role": "owner"}
        other.profiles.forget("linda")
        assert voice.turn(LINDA).speaker.status == "no_profiles"


@pytest.mark.parametrize(("folder", "most_errors"), [("english", 0.16), ("korean", 0.16)])
def test_real_speech_is_heard_and_named(real_household, corpus, folder, most_errors):
    enrolled = {profile.name for profile in real_household.profiles.list()}
    clips = [c for c in corpus(folder, "test")[:240:3] if c.text and 2 < load(c.path).seconds < 8]
    turns = [real_household.turn(clip.path) for clip in clips]
    assert error_rate(clips, [turn.text for turn in turns]) < most_errors
    assert {turn.language for turn in turns} == {clips[0].language}
    names = [(clip.speaker, turn.speaker.name) for clip, turn in zip(clips, turns, strict=True)]
    assert all(name in (None, speaker) for speaker, name in names)
    assert np.mean([name == speaker for speaker, name in names if speaker in enrolled]) > 0.7


def test_the_owner_is_known_across_a_room_and_through_opus(real_household, corpus):
    room = load(corpus("rooms", "room")[2].path).samples
    clips = [clip for clip in corpus("english", "test")[:60] if 3 < load(clip.path).seconds < 6]
    files = (encoded(reverberated(load(c.path), room), "ogg", "libopus") for c in clips)
    names = [real_household.turn(file).speaker.name for file in files]
    assert np.mean([name == clip.speaker for name, clip in zip(names, clips, strict=True)]) > 0.7


def test_real_noise_gives_no_text(real_household, corpus):
    assert sum(bool(real_household.turn(clip.path).text) for clip in corpus("noise", "noise")) <= 1


def test_other_languages_are_recognised_unless_ruled_out(real_household, corpus, tmp_path):
    clips = {clip.language: clip for clip in corpus("languages", "test")}
    for language, clip in clips.items():
        assert real_household.turn(load(clip.path).cut(Span(0, 6))).language == language
    with Voxken(tmp_path, settings={"languages": "en,ko"}) as voice:
        assert voice.turn(load(clips["de"].path).cut(Span(0, 6))).language in ("en", "ko")


def test_an_accent_that_passes_for_another_language_is_heard_again(real_household, corpus):
    names = ("3663-172528-0026", "3663-172528-0028", "3663-172528-0048")  # detected as Malay
    english = corpus("english", "enrol") + corpus("english", "test")
    clips = [clip for clip in english if clip.path.stem in names]
    turns = [real_household.turn(clip.path) for clip in clips]
    assert [turn.language for turn in turns] == ["en"] * 3
    assert error_rate(clips, [turn.text for turn in turns]) < 0.2


def test_an_unclear_stretch_of_a_split_turn_keeps_the_turns_language(
    real_household, corpus, monkeypatch
):
    monkeypatch.setattr(identification, "without_scraps", lambda runs, *_: runs)
    english = corpus("english", "enrol") + corpus("english", "test")
    (clip,) = [clip for clip in english if clip.path.stem == "2136-5147-0014"]
    assert {part.language for part in real_household.turn(clip.path).segments} == {"en"}


def test_another_language_in_noise_is_not_turned_into_english(real_household, corpus):
    french = [load(clip.path) for clip in corpus("languages", "test") if clip.language == "fr"][-1]
    noisy = (
        french.samples + hiss(french.seconds + 1, 0.6 * french.rms).samples[: len(french.samples)]
    )
    assert real_household.turn(noisy, RATE).language == "fr"


def test_single_words_resolve_to_a_configured_language_and_its_script(real_household, corpus):
    words = [load(clip.path) for clip in corpus("commands", "test")[::4]]
    scraps = [load(clip.path).cut(Span(0, 0.7)) for clip in corpus("korean", "test")[::8]]
    for turn in filter(lambda turn: turn.text, map(real_household.turn, words + scraps)):
        assert turn.language in ("en", "ko")
        assert not re.search("[가-힣]" if turn.language == "en" else "[A-Za-z]{3}", turn.text)


def test_a_turn_over_30_s_loses_no_words(real_household, corpus):
    clips = [clip for clip in corpus("english", "test") if clip.speaker == "ls116"][:12]
    turn = real_household.turn(joined(load(clip.path) for clip in clips))
    assert turn.duration > 60
    assert turn.speaker.name == "ls116"
    apart = error_rate(clips, [real_household.turn(clip.path).text for clip in clips])
    errors, length = errors_and_length(" ".join(clip.text for clip in clips), turn.text, "en")
    assert errors / length < apart + 0.03
