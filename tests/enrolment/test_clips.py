"""Enrolment from the files that people really have."""

import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import encoded, fan, sets_of, silence, spoken, turn_of
from typer.testing import CliRunner

from voxken import EnrollmentRejected, InvalidInput
from voxken.core.audio import Span, joined, unit
from voxken.enrolment import registrar
from voxken.enrolment.consistency import largest_agreeing
from voxken.interfaces.cli.main import app
from voxken.speakers.augment import from_afar

LINDA, JOHN = sets_of("linda"), sets_of("john")
COMMAND = Span(0.2, 1.2)


def stored_seconds(voice):
    [profile] = voice.profiles.list()
    return [audio.seconds for audio in voice.store.recordings(profile.voice_id).sets]


def reasons(skipped):
    return [(each.index, each.code) for each in skipped]


def test_a_short_file_is_joined_and_unusable_ones_are_skipped_and_listed(voice):
    short = turn_of("linda").cut(Span(0, 2))
    files = [short, b"not audio", *LINDA[:2], fan(5), JOHN[0], *LINDA[2:], LINDA[0]]
    profile = voice.enroll("Linda", files)
    assert reasons(profile.skipped) == [
        (1, "INVALID_AUDIO"),
        (4, "NO_SPEECH"),
        (5, "INCONSISTENT_SPEAKER"),
        (9, "DUPLICATE_RECORDING"),
    ]
    assert "not audio" in profile.skipped[0].detail
    assert len(stored_seconds(voice)) == 5
    assert sum(stored_seconds(voice)) == pytest.approx(joined([short, *LINDA]).seconds, abs=0.3)
    assert profile == voice.profiles.get("Linda")


def test_short_files_alone_make_a_profile_without_the_one_by_someone_else(voice):
    halves = [audio.cut(half) for audio in LINDA for half in (Span(0, 2), Span(2, 4.5))]
    profile = voice.enroll("Linda", [*halves[:3], JOHN[0].cut(Span(0, 2)), *halves[3:]])
    assert reasons(profile.skipped) == [(3, "INCONSISTENT_SPEAKER")]
    assert voice.turn(turn_of("linda")).speaker.name == "Linda"


def test_too_few_short_files_ask_for_more_speech_not_for_the_skipped_one(voice):
    with pytest.raises(EnrollmentRejected, match="TOO_FEW_SETS: 1 of 5") as caught:
        voice.enroll("Linda", [b"", *(audio.cut(Span(0, 2)) for audio in LINDA[:2])])
    assert reasons(caught.value.skipped) == [(0, "INVALID_AUDIO")]


def test_two_peoples_files_enrol_neither(voice):
    with pytest.raises(EnrollmentRejected, match=r"INCONSISTENT_SPEAKER.*more than one person"):
        voice.enroll("Pat", [*LINDA, *JOHN[:3]])
    assert voice.profiles.list() == []


def test_add_takes_a_soft_far_command_but_not_someone_elses(voice, monkeypatch):
    voice.enroll("Linda", LINDA)
    own, other = (from_afar(turn_of(name).cut(COMMAND), 1) for name in ("linda", "john"))
    for files, code in (
        ([other], "INCONSISTENT_SPEAKER"),
        ([own, other], "INCONSISTENT_SPEAKER"),
        ([fan(1)], "NO_SPEECH"),
        ([silence(1)], "TOO_QUIET"),
    ):
        with pytest.raises(EnrollmentRejected, match=code):
            voice.enroll("Linda", files, add=True)
    profile = voice.enroll("Linda", [fan(1), own.scaled(0.002 / own.rms)], add=True)
    assert (reasons(profile.skipped), len(stored_seconds(voice))) == ([(0, "NO_SPEECH")], 6)

    # A long file with one sentence in it; and then no room for more.
    late = joined([silence(31), spoken("Please close the garage door.")])
    voice.enroll("Linda", late, add=True)
    assert len(stored_seconds(voice)) == 7
    monkeypatch.setattr(registrar, "MOST_SETS", 7)
    with pytest.raises(InvalidInput, match="at most 7 sets"):
        voice.enroll("Linda", turn_of("linda").cut(Span(1.3, 2.4)), add=True)


def test_the_command_lists_what_it_skipped_whether_or_not_it_enrols(tmp_path):
    paths = [tmp_path / f"{number}.wav" for number in range(6)]
    for path, audio in zip(paths, [fan(5), *LINDA], strict=True):
        path.write_bytes(encoded(audio, "wav", "pcm_s16le"))
    for files, is_enrolled in ((paths[:5], False), (paths, True)):
        command = ["enroll", "Linda", *map(str, files), "--json"]
        done = CliRunner().invoke(app, command, env={"VOXKEN_HOME": str(tmp_path)})
        answer = json.loads(done.stdout)
        assert (answer["ok"], done.exit_code) == (is_enrolled, int(not is_enrolled))
        assert answer["skipped"] == [
            {"index": 0, "file": str(paths[0]), "code": "NO_SPEECH", "detail": ""}
        ]
        assert f"skipped {paths[0]}: NO_SPEECH" in done.stderr


@given(st.lists(st.integers(0, 3), max_size=12))
def test_the_largest_group_is_the_person_with_most_sets(people):
    random = np.random.default_rng(0)
    sets = [unit(np.eye(8)[person] + 0.05 * random.standard_normal(8)) for person in people]
    group = largest_agreeing(sets, 0.6)
    assert all(people[a] == people[b] for a, b in combinations(group, 2))
    assert len(group) == max(map(people.count, people), default=0)
