import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sounds import turn_of

from voxken import CancelToken, ModelError
from voxken.core.errors import ModelUnavailable
from voxken.engines.speaker.loading import load_embedder
from voxken.engines.speaker.probe import check_embedder
from voxken.engines.vad.loading import load_detector
from voxken.runtime import cache as module
from voxken.runtime.cache import Cache
from voxken.speakers.references import ReferenceMaker

WEIGHTS = np.random.default_rng(0).bytes(1 << 21)


def build(folder):
    (folder / "weights").write_bytes(WEIGHTS)


def refuse(_):
    raise ModelUnavailable("no network")


def zero_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def flip_a_byte(path):
    path.write_bytes(WEIGHTS[:999] + bytes([WEIGHTS[999] ^ 1]) + WEIGHTS[1000:])
    os.utime(path, (0, 0))  # or it could fall in the same tick of the clock as the build


@pytest.fixture
def silent_disk(monkeypatch):
    """Damage leaves no mark on a file's times."""
    real = os.fstat
    times = {"st_mtime_ns": 0, "st_ctime_ns": 0}
    monkeypatch.setattr(os, "fstat", lambda file: os.stat_result(real(file), times))


def test_a_failed_build_leaves_nothing_and_can_be_retried(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise OSError("disk full")

    with pytest.raises(ModelError, match="disk full"):
        Cache(tmp_path).built("graphs", interrupted)
    folder = Cache(tmp_path).built("graphs", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]


def test_concurrent_first_runs_build_once(tmp_path):
    builds = []
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: Cache(tmp_path).built("graphs", builds.append), range(8)))
    assert (len(builds), len(folders)) == (1, 1)


@pytest.mark.parametrize(
    "harm",
    [
        zero_second_half,
        flip_a_byte,
        os.remove,
        lambda path: os.truncate(path, 1000),
        lambda path: path.parent.with_suffix(".sha256").write_bytes(bytes(40)),
    ],
)
def test_a_damaged_folder_is_never_given_out_and_is_built_again(tmp_path, harm):
    harm(Cache(tmp_path).built("graphs", build) / "weights")
    with pytest.raises(ModelUnavailable):
        Cache(tmp_path).built("graphs", refuse)
    assert (Cache(tmp_path).built("graphs", build) / "weights").read_bytes() == WEIGHTS


def test_damage_that_leaves_the_times_alone_is_found(tmp_path, silent_disk):
    cache = Cache(tmp_path)
    zero_second_half(path := cache.built("graphs", build) / "weights")
    assert cache.damaged_files("graphs") == [path]
    flip_a_byte(cache.built("graphs", build) / "weights")
    assert cache.damaged_files("graphs", afresh=True) == cache.damaged_files("graphs") == [path]


def test_a_whole_folder_is_not_hashed_at_each_start(tmp_path, monkeypatch):
    folder = Cache(tmp_path).built("graphs", build)
    monkeypatch.delattr(module, "sha256_of")
    assert Cache(tmp_path).built("graphs", refuse) == folder


def test_files_reach_the_disk_before_their_folder_appears(tmp_path, monkeypatch):
    synced = {}
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: folder.exists()})
    )
    folder = tmp_path / "graphs"
    Cache(tmp_path).built("graphs", build)
    paths = (folder / "weights", tmp_path / "graphs.sha256")
    assert [synced[path.stat().st_ino] for path in paths] == [False, False]


def test_a_folder_from_before_the_hashes_is_built_again_when_that_is_possible(tmp_path):
    (old := tmp_path / "graphs/weights").parent.mkdir()
    old.write_bytes(b"old")
    assert (Cache(tmp_path).built("graphs", refuse) / "weights").read_bytes() == b"old"
    assert (Cache(tmp_path).built("graphs", build) / "weights").read_bytes() == WEIGHTS


def test_a_speaker_model_that_fails_its_probe_makes_no_reference(sources, tmp_path, monkeypatch):
    for name in ("ge2e", "campplus"):
        check_embedder(embedder := load_embedder(name, sources), CancelToken())
    folder = max(sources.cache.root.glob(f"campplus-{embedder.space.id[:16]}-cpu-?"))
    detector = load_detector(sources)
    zero_second_half(shutil.copytree(folder, tmp_path / "copy") / "body.weights")
    monkeypatch.setattr(Cache, "built", lambda *_: tmp_path / "copy")  # as if it decayed in memory
    maker = ReferenceMaker(load_embedder("campplus", sources), detector, 1)
    with pytest.raises(ModelError, match="wrong answer"):
        maker.reference([turn_of("linda")], CancelToken())
