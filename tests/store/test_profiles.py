import gzip
import os
import random
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import store_writer
from hypothesis import given
from hypothesis import strategies as st
from sounds import turn_of
from store_writer import enrol, reference_for, sets_for

from voxken import NameTaken, Profile, ProfileNotFound, StoreError, Voxken
from voxken.core.audio import Audio
from voxken.core.names import name_key
from voxken.speakers.calibration import UNCALIBRATED, Calibration
from voxken.store import schema
from voxken.store.profiles import ProfileStore


@pytest.fixture
def store(tmp_path):
    with closing(ProfileStore(tmp_path)) as opened:
        enrol(opened, 99)  # a bystander
        yield opened


def assert_whole(home):
    with closing(ProfileStore(home)) as store:
        first, second = store.snapshot("first"), store.snapshot("second")
        assert "person 99" in [profile.name for profile in first.profiles]
        assert first.references.keys() == {profile.voice_id for profile in first.profiles}
        assert second.references.keys() <= first.references.keys()
        for voice_id, reference in [*first.references.items(), *second.references.items()]:
            assert np.array_equal(reference, reference_for(voice_id))
            kept = [audio.samples for audio in store.recordings(voice_id).sets]
            assert np.array_equal(kept, [audio.samples for audio in sets_for(voice_id)])


def writer(home, seed, rounds):
    command = [sys.executable, store_writer.__file__, home, str(seed), str(rounds)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def unpacked(version, home):
    (path := home / "profiles/profiles.db").parent.mkdir()
    fixture = Path(__file__).parent / f"fixtures/format-{version}.db.gz"
    path.write_bytes(gzip.decompress(fixture.read_bytes()))


def test_only_the_owner_can_read_it(store):
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (store.path, store.path.parent)]
    assert modes == [0o600, 0o700]


def test_kills_leave_each_profile_whole_or_absent(store, tmp_path):
    probability = random.Random(0)
    for seed in range(int(os.environ.get("VOXKEN_TEST_KILLS", 50))):
        with writer(tmp_path, seed, 10**6) as process:
            assert process.stdout.readline()
            time.sleep(probability.uniform(0, 0.08))
            process.kill()
        assert_whole(tmp_path)


def test_two_processes_write_at_once_even_to_a_new_store(tmp_path):
    processes = [writer(tmp_path, seed, 150) for seed in range(2)]
    with closing(ProfileStore(tmp_path)) as store:
        enrol(store, 99)
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    assert_whole(tmp_path)


def test_a_full_disk_loses_nothing(store, tmp_path):
    enrol(store, 1)
    store._db.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size
    with pytest.raises(StoreError, match="full"):
        enrol(store, 2)
    longer = sets_for("00000063") * 3
    with pytest.raises(StoreError, match="full"):
        store.create(store.get("person 99"), longer, "first", reference_for("0"), replace=True)
    assert store.forget("person 1").name == "person 1"
    assert [profile.name for profile in store.profiles()] == ["person 99"]
    assert_whole(tmp_path)


def test_forget_leaves_no_byte_of_the_person(store, tmp_path):
    probability = np.random.default_rng(0)
    audio, reference = Audio(probability.random(50_000, "f")), probability.random(192, "f")
    profile = Profile("5ec2e7ed", "Zebedee", {"en": "Zebbydee"}, {"diet": "no walnuts"})
    store.create(profile, [audio], "first", reference)
    for number in range(100, 160):  # enough others to rebalance the pages
        store.create(Profile(f"{number:08x}", f"p{number}"), [], "first", reference_for("1"))
    store.change("Zebedee", lambda old: replace(old, name="Quincey"))
    store.forget("Quincey")
    everything = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    traces = [b"5ec2e7ed", b"ebedee", b"Zebbydee", b"uincey", b"walnuts", reference[:4].tobytes()]
    traces += [audio.samples[n : n + 4].tobytes() for n in range(0, 50_000, 500)]
    assert not [trace for trace in traces if trace in everything]


def test_nothing_stays_of_anyone_after_many_changes(tmp_path):
    """Each deletion moves other people's rows from page to page."""
    chance, traces = np.random.default_rng(3), {}  # a seed with which plain deletion leaves some
    with closing(ProfileStore(tmp_path)) as store:
        store._current().execute("PRAGMA synchronous = OFF")  # only to be quick
        for _ in range(150):
            voice_id, name = chance.bytes(4).hex(), chance.bytes(8).hex()
            sets = [Audio(chance.random(chance.integers(8, 400), "f")) for _ in range(2)]
            store.create(Profile(voice_id, name), sets, "first", vector := chance.random(192, "f"))
            starts = [vector[:4], *(audio.samples[:4] for audio in sets)]
            traces[voice_id] = [voice_id.encode(), name.encode(), *(s.tobytes() for s in starts)]
        for voice_id in chance.permutation(list(traces)).tolist():
            store.change(
                voice_id, lambda p: replace(p, attributes={"note": "x" * chance.integers(900)})
            )
        for voice_id in chance.permutation(list(traces)).tolist():
            content = store.path.read_bytes()
            assert all(trace in content for trace in traces[voice_id][:2])
            store.forget(voice_id)
            content = store.path.read_bytes()
            assert not [trace for trace in traces[voice_id] if trace in content]


def written_bytes():
    return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])


@pytest.mark.skipif(sys.platform != "linux", reason="it counts writes through /proc")
def test_forget_copies_nobody_elses_voice(store):
    for number in range(10):
        enrol(store, number)
    before = written_bytes()
    store.forget("person 3")
    one_voice = sum(audio.samples.nbytes for audio in sets_for("3"))
    assert written_bytes() - before < 2.5 * one_voice  # to the journal, and then as zeros


@pytest.mark.parametrize("put_back", [shutil.copyfile, os.replace])
def test_an_open_store_follows_a_backup_that_is_put_back(store, tmp_path, put_back):
    unpacked(1, (backup := tmp_path / "backup").mkdir() or backup)
    revision = store.revision()
    put_back(backup / "profiles/profiles.db", store.path)
    assert store.revision() != revision
    assert [profile.name for profile in store.profiles()] == ["Twin", "민아"]
    revision = store.revision()
    with closing(ProfileStore(tmp_path)) as command_line:
        command_line.forget("Twin")
    assert store.revision() != revision
    assert [profile.name for profile in store.snapshot("any").profiles] == ["민아"]


def test_an_open_store_names_nobody_from_a_file_that_is_gone(store, tmp_path):
    (junk := tmp_path / "junk").write_bytes(b"garbage" * 999)
    junk.replace(store.path)
    for _ in range(2):
        with pytest.raises(StoreError, match="damaged"):
            store.revision()
    store.path.unlink()
    assert store.profiles() == []


@pytest.mark.parametrize("version", [None, 1, 2])
def test_a_read_only_home_names_people_and_is_left_as_it_is(version, tmp_path, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    if version:
        unpacked(version, tmp_path)
    before, access = contents(), os.access
    # Permissions do not bind root, which runs the tests in a container.
    monkeypatch.setattr(os, "access", lambda p, m: str(tmp_path) not in str(p) and access(p, m))
    with Voxken(tmp_path, settings={"model": "tiny"}) as voice:
        if version == 1:  # its references are made again, in memory
            assert voice.turn(turn_of("linda")).speaker.name == "민아"
        assert len(voice.profiles.list()) == (2 if version else 0)
        with pytest.raises(StoreError, match="read-only"):
            enrol(voice.store, 1)
    assert contents() == before


def test_a_reference_made_from_replaced_sets_is_dropped(store):
    old = store.recordings("00000063")
    enrol(store, 99, replace=True)
    store.add_reference("00000063", "second", reference_for("1"), old.version)
    assert store.snapshot("second").references == {}


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (newer, "newer voxken"),
        (foreign, "not a voxken"),
        (lambda path: path.write_bytes(b"garbage" * 999), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:300_000]), "damaged"),
        (
            lambda path: path.write_bytes((b := path.read_bytes())[:4096] + bytes(4096) + b[8192:]),
            "damaged",
        ),
    ],
)
def test_a_newer_or_damaged_file_is_refused_and_untouched(store, tmp_path, harm, message):
    store.close()
    harm(store.path)
    before = store.path.read_bytes()
    with pytest.raises(StoreError, match=message):
        ProfileStore(tmp_path)
    assert store.path.read_bytes() == before


@pytest.mark.parametrize("version", range(1, len(schema.MIGRATIONS) + 1))
def test_every_stored_format_opens_whole(version, tmp_path):
    unpacked(version, tmp_path)
    with Voxken(tmp_path) as voice:
        mina, twin = voice.profiles.get("민아"), voice.profiles.get("Twin")
        assert mina.spoken_names == {"en": "Meena", "ko": "민아"}
        assert (mina.attributes, mina.sounds_like) == ({"role": "owner"}, (twin.voice_id,))
        stored = voice.store.calibration("old space")
        assert Calibration.from_json(stored, UNCALIBRATED).far == 0.01
        assert voice.turn(turn_of("linda")).speaker.voice_id == mina.voice_id


def test_a_migration_happens_whole_or_not_at_all(tmp_path, monkeypatch):
    unpacked(1, tmp_path)
    step, released = "ALTER TABLE profiles ADD COLUMN later", schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step, "not SQL")))
    with pytest.raises(StoreError):
        ProfileStore(tmp_path)
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step,)))
    with closing(ProfileStore(tmp_path)) as store:
        assert len(store.profiles()) == 2


names = st.sampled_from(
    ["Ann", "ANN", "민아", "'; DROP TABLE profiles; --", "../x", "%", "00000001"]
)


@given(
    st.lists(
        st.tuples(st.sampled_from(["create", "rename", "forget"]), st.integers(0, 2), names),
        max_size=15,
    )
)
def test_the_store_behaves_like_a_dictionary_with_unique_names(steps):
    with TemporaryDirectory() as home, closing(ProfileStore(Path(home))) as store:
        model = {}
        for action, number, name in steps:
            voice_id = f"{number:08x}"
            # A name may look like a free Voice ID, and that ID then finds the name's owner.
            owner = next((v for v, n in model.items() if voice_id in (v, n)), None)
            taken = {key for v, n in model.items() if v != owner for key in (v, name_key(n))}
            if action == "create":
                refusal = NameTaken if owner or name_key(name) in taken else None
            elif owner is None:
                refusal = ProfileNotFound
            else:
                refusal = NameTaken if action == "rename" and name_key(name) in taken else None
            with pytest.raises(refusal) if refusal else nullcontext():
                if action == "create":
                    store.create(Profile(voice_id, name), [], "first", reference_for("1"))
                    model[voice_id] = name
                elif action == "rename":
                    store.change(voice_id, lambda p, n=name: replace(p, name=n))
                    model[owner] = name
                else:
                    assert store.forget(voice_id).name == model.pop(owner)
            assert {profile.voice_id: profile.name for profile in store.profiles()} == model
            assert len(set(map(name_key, model.values()))) == len(model)
            assert all(
                store.get(n).voice_id == store.get(v).voice_id == v for v, n in model.items()
            )
