import os
import time
from dataclasses import replace
from types import SimpleNamespace

import httpx2
import huggingface_hub
import pytest

from voxken.core.errors import ModelUnavailable
from voxken.engines.speaker.loading import load_embedder
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources


@pytest.fixture
def hub(monkeypatch):
    """It fails with `hub.status`, or with no answer at all if that is None."""
    hub = SimpleNamespace(asked=[], status=403)

    def refuse(repository, *_, **__):
        hub.asked.append(repository)
        if hub.status is None:
            raise ConnectionError("no route")
        httpx2.Response(hub.status, request=httpx2.Request("GET", "/")).raise_for_status()

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", refuse)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    return hub


def test_the_users_folder_comes_before_the_hub(tmp_path, hub):
    (own := tmp_path / "campplus.onnx").touch()
    assert ModelSources.at(tmp_path, tmp_path).get(CATALOGUE["campplus"]) == own
    assert not hub.asked


def test_a_download_with_the_wrong_hash_is_refused(tmp_path):
    entry = replace(CATALOGUE["tiny"], files={"config.json": "0" * 64})
    with pytest.raises(ModelUnavailable, match="SHA-256"):
        ModelSources.at(None, tmp_path).get(entry)


def test_silero_is_the_release_that_is_tested_and_is_repaired(tmp_path, hub):
    sources, entry = ModelSources.at(None, tmp_path), CATALOGUE["silero"]
    content = (path := sources.get(entry)).read_bytes()
    assert (sources.get(entry), hub.asked) == (path, [])
    path.write_bytes(content[:-1])
    assert sources.damaged_files(entry) == [path]
    assert sources.get(entry).read_bytes() == content


def test_a_refused_model_is_asked_for_once_a_day(tmp_path, hub):
    def ask():
        with pytest.raises(ModelUnavailable, match="VOXKEN_MODELS"):
            ModelSources.at(None, tmp_path).get_unless_refused_today(CATALOGUE["campplus"])
        return len(hub.asked)

    assert [ask(), ask()] == [1, 1]
    os.utime(tmp_path / "notes/refused-campplus", (0, time.time() - 25 * 3600))
    assert ask() == 2


@pytest.mark.parametrize("status", [None, 408, 429, 500, 503])
def test_a_passing_fault_is_not_taken_for_a_refusal(tmp_path, hub, status):
    hub.status = status
    for _ in range(2):
        with pytest.raises(ModelUnavailable, match="the download failed"):
            ModelSources.at(None, tmp_path).get_unless_refused_today(CATALOGUE["campplus"])
    download, quick_request = hub.asked
    assert download in quick_request
    hub.status = 403  # it is back
    with pytest.raises(ModelUnavailable, match="refused"):
        ModelSources.at(None, tmp_path).get_unless_refused_today(CATALOGUE["campplus"])
    assert hub.asked[2:] == [quick_request, download]


def test_a_mirror_is_asked_when_the_first_repository_refuses(tmp_path, hub, monkeypatch):
    (copy := tmp_path / "tts.json").touch()
    mirror = replace(CATALOGUE["supertonic"].mirror, files={"tts.json": ""})
    entry = replace(CATALOGUE["supertonic"], files=mirror.files, mirror=mirror)
    sources = ModelSources.at(None, tmp_path)
    with pytest.raises(ModelUnavailable):
        sources.get(entry)
    assert hub.asked == [entry.repository, mirror.repository]
    cached = {mirror.repository: str(copy)}
    monkeypatch.setattr(
        huggingface_hub, "try_to_load_from_cache", lambda r, *_, **__: cached.get(r)
    )
    assert sources.present(entry) == copy


def test_the_standby_is_announced_and_only_used_unasked(tmp_path, hub, caplog):
    sources = ModelSources.at(None, tmp_path)
    assert load_embedder("auto", sources).space.model == "ge2e"
    assert caplog.text.count("standby") == 1
    with pytest.raises(ModelUnavailable):
        load_embedder("campplus", sources)
