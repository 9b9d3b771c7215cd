import os
from operator import attrgetter

import pytest

from voxken import InvalidInput, Settings, settings


@pytest.mark.parametrize(
    ("quota", "threads"),
    [("max 100000", 64), ("200000 100000", 2), ("50000 100000", 1), ("9900000 100000", 64)],
)
def test_the_default_threads_keep_to_a_containers_quota(quota, threads, tmp_path, monkeypatch):
    (path := tmp_path / "cpu.max").write_text(f"{quota}\n")
    monkeypatch.setattr(settings, "CPU_QUOTA", path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert Settings(home=tmp_path).threads == threads


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_read_as_windows_saves_it(encoding, tmp_path):
    (tmp_path / "settings.toml").write_bytes('vocabulary = ["민아"]\r\n'.encode(encoding))
    assert Settings(home=tmp_path).vocabulary == ("민아",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"model = small", r"settings\.toml: .*line 1"),
        ('vocabulary = ["민아"]'.encode("cp949"), r"settings\.toml: save it as UTF-8"),
        (b"[listen]\npaus = 1", r"'listen\.paus' in .*settings\.toml .*no such setting"),
        (b"[listen]\npause = 0", r"'listen' in .*settings\.toml is wrong: the pause"),
        (b"[serve]\nport = 99999", "port must be"),
        (b"[enrolment]\nsets = 0", "sets must be"),
        (b"models = 'absent'", "no folder .*absent"),
    ],
)
def test_a_fault_in_the_file_is_named(content, cause, tmp_path, monkeypatch):
    monkeypatch.delenv("VOXKEN_MODELS")
    (tmp_path / "settings.toml").write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        Settings(home=tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "setting", "value"),
    [
        ("LISTEN_ONLY_ENROLLED", "1", "listen.only_enrolled", True),
        ("SERVE_TOKEN", "[a,b]", "serve.token", "[a,b]"),
        ("SERVE__HOSTS", "a.lan, b.lan", "serve.hosts", ("a.lan", "b.lan")),
        ("SERVE__HOSTS", '["a.lan"]', "serve.hosts", ("a.lan",)),
        ("SERVE_HOST", "a.lan", "serve.host", "a.lan"),
        ("LANGUAGES", "en,ko", "languages", ("en", "ko")),
        ("NPU_BUNDLE", "/bundle", "npu_bundle.name", "bundle"),
        ("NPU_COMPANION", "no", "npu.companion", False),
        ("SPEECH__XTTS__PYTHON", "/python", "speech.xtts.python.name", "python"),
        ("SPEECH__ROUTES__KO", "xtts,piper", "speech.routes", {"ko": ("xtts", "piper")}),
        ("SPEECH__VOICES", '{"en": "af_sky"}', "speech.voices", {"en": "af_sky"}),
        ("LISTEN", '{"pause": 1}', "listen.pause", 1),
        ("BEAM", "", "beam", 1),
    ],
)
def test_a_variable_is_read_as_people_write_it(name, text, setting, value, monkeypatch):
    monkeypatch.setenv(f"VOXKEN_{name}", text)
    assert attrgetter(setting)(Settings()) == value


def test_arguments_come_before_variables_and_those_before_the_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("[serve]\nport = 1\nhost = 'file'\ntoken = 'file'")
    for name, text in {"SERVE__PORT": "2", "SERVE__HOST": "two", "SERVE_HOST": "one"}.items():
        monkeypatch.setenv(f"VOXKEN_{name}", text)
    serve = Settings(home=tmp_path, serve={"port": 3}).serve
    assert (serve.port, serve.host, serve.token) == (3, "two", "file")


def test_a_misspelt_variable_is_not_ignored_in_silence(monkeypatch, caplog):
    monkeypatch.setenv("VOXKEN_SERVE_TOKN", "secret")
    Settings()
    assert "did you mean VOXKEN_SERVE__TOKEN?" in caplog.text
    assert "secret" not in caplog.text
    monkeypatch.setenv("VOXKEN_LISTEN__PAUS", "1")
    with pytest.raises(InvalidInput, match="did you mean VOXKEN_LISTEN__PAUSE"):
        Settings()


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Korean_Korea", "ko"),
        ("English_United States", "en"),
        ("Chinese (Simplified)_China", "zh"),
        ("ko_KR", "ko"),
        (None, "en"),
    ],
)
def test_the_systems_language_is_a_code_on_windows_too(name, code, monkeypatch):
    for variable in ("LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("locale.getlocale", lambda: (name, "949"))
    assert settings.system_language() == code
