import contextlib
import json
import shutil
import stat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import turn_of

from voxken import EnrollmentRejected, InvalidInput, NameTaken, Voxken
from voxken.audio import samples
from voxken.store.exchange import read_export


def folder_of(root, name, files):
    (folder := root / name).mkdir()
    for file in files:
        shutil.copy(file, folder)
    return folder


def test_a_profile_moves_whole_to_a_machine_with_another_model(voice, tmp_path):
    voice.enroll('../"민아" 🎉', samples.enrolment("linda"))
    sent = voice.profiles.update('../"민아" 🎉', spoken_names={"en": None}, attributes={"age": 7})
    folder = voice.profiles.export(sent.voice_id, tmp_path / "out")
    assert folder == tmp_path / "out" / sent.voice_id
    assert np.linalg.norm(np.fromfile(folder / "reference_embedding.bin", "<f4")) == pytest.approx(
        1
    )
    assert not any(
        stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir())
    )
    with pytest.raises(InvalidInput, match="already exists"):
        voice.profiles.export(sent.voice_id, tmp_path / "out")

    with Voxken(tmp_path / "other", settings={"speaker_model": "ge2e"}) as other:
        assert other.profiles.import_(folder) == sent
        assert other.turn(turn_of("linda")).speaker.voice_id == sent.voice_id
        here, there = (each.store.recordings(sent.voice_id).sets for each in (voice, other))
        assert all(np.array_equal(a.samples, b.samples) for a, b in zip(here, there, strict=True))
        with pytest.raises(NameTaken):
            other.profiles.import_(folder)
        assert other.profiles.import_(folder, replace=True) == sent


def test_an_export_with_a_missing_set_is_refused(household, voice, tmp_path):
    folder = household.profiles.export("John", tmp_path)
    (folder / "set03.wav").unlink()
    with pytest.raises(InvalidInput, match=r"set03\.wav"):
        voice.profiles.import_(folder)


def test_a_folder_of_recordings_is_filled_in_and_goes_through_the_gates(voice, tmp_path):
    folder = folder_of(tmp_path, "민아", samples.enrolment("linda"))
    (folder / "._linda-set1.opus").write_bytes(b"a file manager's litter")
    assert voice.profiles.import_(folder).spoken_names == {"en": "Mina", "ko": "민아"}
    mixed = folder_of(
        tmp_path, "Pat", samples.enrolment("john")[:4] + samples.enrolment("linda")[:1]
    )
    with pytest.raises(EnrollmentRejected, match="INCONSISTENT"):
        voice.profiles.import_(mixed)


keys = st.sampled_from(
    ["format", "voice_id", "name", "spoken_names", "attributes", "sets", "sounds_like"]
)
values = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["a.wav", "../../b.wav", "/etc/x", "0123abcd"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("en"), inner),
    max_leaves=3,
)


def read(details):
    with TemporaryDirectory() as name:
        (Path(name) / "a.wav").touch()
        (Path(name) / "profile.json").write_text(json.dumps(details))
        export = read_export(Path(name))
        assert set(export.recordings) == {Path(name) / "a.wav"}
        return export


@given(st.dictionaries(keys, values, max_size=3) | values)
def test_any_details_file_is_read_within_its_folder_or_refused(details):
    with contextlib.suppress(InvalidInput):
        assert read(details).voice_id in (None, "0123abcd")


SOUND_DETAILS = {
    "format": 1, "voice_id": "0123abcd", "name": "Mina", "spoken_names": {"en": "Meena"},
    "attributes": {"role": "owner"}, "sets": ["a.wav"], "sounds_like": ["89abcdef"],
}  # fmt: skip


@given(st.sets(keys))
def test_sound_details_are_read_whichever_are_left_out(kept):
    export = read({key: SOUND_DETAILS[key] for key in kept})
    assert export.is_export == ({"format", "sets"} <= kept)
    for key in kept & {"voice_id", "name", "spoken_names", "attributes"}:
        assert getattr(export, key) == SOUND_DETAILS[key]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sets": ["../../b.wav"]}, "missing"),
        ({"sets": ["/etc/x"]}, "missing"),
        ({"sets": "a.wav"}, "wrong type"),
        ({"spoken_names": {"en": 1}}, "wrong type"),
        ({"format": 2}, "newer"),
    ],
)
def test_unsound_details_are_refused_with_their_cause(change, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(SOUND_DETAILS | change)
