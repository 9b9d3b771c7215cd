import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import huggingface_hub
import pytest

from voxken import ModelError
from voxken.core.errors import ModelUnavailable
from voxken.engines.speaker.loading import load_embedder
from voxken.runtime.cache import Cache
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources


@pytest.fixture
def refusing_hub(monkeypatch):
    asked = []

    def refuse(repository, *_, **__):
        asked.append(repository)
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    return asked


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


def test_the_users_folder_comes_before_the_hub(tmp_path, refusing_hub):
    (own := tmp_path / "campplus.onnx").touch()
    assert ModelSources.at(tmp_path, tmp_path).get(CATALOGUE["campplus"]) == own
    assert not refusing_hub


def test_a_download_with_the_wrong_hash_is_refused(tmp_path):
    entry = replace(CATALOGUE["tiny"], files={"config.json": "0" * 64})
    with pytest.raises(ModelUnavailable, match="SHA-256"):
        ModelSources.at(None, tmp_path).get(entry)


def test_the_makers_release_stands_in_and_is_repaired(tmp_path, refusing_hub):
    sources, entry = ModelSources.at(None, tmp_path), CATALOGUE["silero"]
    content = (path := sources.get(entry)).read_bytes()
    assert (sources.get(entry), len(refusing_hub)) == (path, 1)
    path.write_bytes(content[:-1])
    assert sources.damaged_files(entry) == [path]
    assert sources.get(entry).read_bytes() == content


def test_a_refused_model_is_asked_for_once_a_day(tmp_path, refusing_hub):
    def ask():
        with pytest.raises(ModelUnavailable, match="VOXKEN_MODELS"):
            ModelSources.at(None, tmp_path).get_unless_refused_today(CATALOGUE["campplus"])
        return len(refusing_hub)

    assert [ask(), ask()] == [1, 1]
    os.utime(tmp_path / "notes/refused-campplus", (0, time.time() - 25 * 3600))
    assert ask() == 2


def test_the_standby_is_announced_and_only_used_unasked(tmp_path, refusing_hub, caplog):
    sources = ModelSources.at(None, tmp_path)
    assert load_embedder("auto", sources).space.model == "ge2e"
    assert caplog.text.count("standby") == 1
    with pytest.raises(ModelUnavailable):
        load_embedder("campplus", sources)
