import os

import pytest

from voxken import Settings, settings


@pytest.mark.parametrize(
    ("quota", "threads"),
    [("max 100000", 64), ("200000 100000", 2), ("50000 100000", 1), ("9900000 100000", 64)],
)
def test_the_default_threads_keep_to_a_containers_quota(quota, threads, tmp_path, monkeypatch):
    (path := tmp_path / "cpu.max").write_text(f"{quota}\n")
    monkeypatch.setattr(settings, "CPU_QUOTA", path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert Settings(home=tmp_path).threads == threads
