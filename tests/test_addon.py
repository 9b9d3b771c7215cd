"""The add-on's files. Only the Home Assistant Supervisor can run the add-on itself."""

import runpy
from importlib.metadata import version
from pathlib import Path

from voxken import Settings

ADDON = Path(__file__).parent.parent / "addon"


def test_its_options_become_settings(monkeypatch):
    options = {"model": "small", "languages": ["en", "ko"], "vocabulary": [], "port": 8001}
    for name, value in runpy.run_path(str(ADDON / "run.py"))["variables"](options).items():
        monkeypatch.setenv(name, value)
    settings = Settings()
    assert (settings.model, settings.languages, settings.vocabulary) == ("small", ("en", "ko"), ())
    assert (settings.serve.port, settings.serve.zeroconf) == (8001, True)


def test_it_has_voxkens_version():
    assert f"version: {version('voxken')}\n" in (ADDON / "config.yaml").read_text()
