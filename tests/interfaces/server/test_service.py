"""The routes in this process, where faults can be injected and settings changed."""

import errno
import json
from base64 import b64encode
from dataclasses import replace
from pathlib import Path

import pytest
from serving import wav
from sounds import eventually, turn_of
from starlette.testclient import TestClient

from voxken import InvalidInput, ModelError, PcmEncoder
from voxken.audio import decode
from voxken.core.errors import ProfileNotFound
from voxken.core.serve_options import ServeOptions
from voxken.interfaces.server.failures import failure_of
from voxken.interfaces.server.http.access import Access, token_of
from voxken.interfaces.server.http.app import make_app
from voxken.interfaces.server.service import Service
from voxken.runtime.session import Session

JOHN = {"file": wav(turn_of("john"))}
SECRET = "/srv/Mina Kim/models/body.onnx"


def client_of(voxken, **options):
    (service := Service(voxken)).is_warm = True
    app = make_app(service, Access(ServeOptions(**options), "token"))
    return TestClient(app, "http://localhost", raise_server_exceptions=False)


@pytest.fixture
def http(household):
    with client_of(household, origins=("https://app.test",)) as client:
        yield client


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize(("lane", "graph"), [("stt", "encoder"), ("speaker", "body")])
def test_health_tells_of_a_broken_lane_and_of_its_recovery(http, monkeypatch, lane, graph):
    assert http.get("/health").json() == {"status": "ok"}
    run, broken = Session.run, failing(ModelError(f"cannot load {SECRET}: damaged"))
    with monkeypatch.context() as patch:
        patch.setattr(Session, "run", lambda s, *a: (broken if graph in s._name else run)(s, *a))
        errors = http.post("/v1/turns", files=JOHN).json()["errors"]
        assert errors == [{"lane": lane, "message": "cannot load [a file on the server]"}]
        health = http.get("/health")
        assert (health.status_code, health.json()["status"]) == (503, "failed")
        assert health.json()["error"]["message"] == f"the {lane} lane fails"
    eventually(lambda: http.get("/health").status_code == 200)


@pytest.mark.parametrize("path", ["/v1/turns", "/v1/audio/transcriptions"])
def test_a_model_without_memory_gives_503(http, monkeypatch, path):
    run = Session.run

    def starved(session, *arguments):
        with monkeypatch.context() as patch:
            if "encoder" in session._name:
                patch.setattr(session._session, "run", failing(RuntimeError("std::bad_alloc")))
            return run(session, *arguments)

    monkeypatch.setattr(Session, "run", starved)
    answer = http.post(path, files=JOHN)
    assert (answer.status_code, answer.json()["error"]["code"]) == (503, "out_of_memory")


def test_a_bug_gives_json_and_its_place_is_logged(http, household, monkeypatch, caplog):
    monkeypatch.setattr(household, "turn", failing(KeyError("what was said")))
    answer = http.post("/v1/turns", files=JOHN)
    assert (answer.status_code, answer.json()["error"]["type"]) == (500, "server_error")
    assert "KeyError at voxken/interfaces/server/service.py" in caplog.text
    assert "what was said" not in caplog.text + answer.text


@pytest.mark.parametrize("form", ["audio", "sse"])
def test_speech_that_breaks_off_is_logged(http, monkeypatch, caplog, form):
    from voxken.audio.encode import Encoder

    monkeypatch.setattr(Encoder, "close", failing(KeyError("what was said")))
    asked = {"input": "Hello.", "voice": "en_US-ljspeech-medium", "stream_format": form}
    answer = http.post("/v1/audio/speech", json=asked)
    assert "an answer broke off: KeyError at voxken/" in caplog.text
    if form == "sse":
        assert json.loads(answer.text.split("data: ")[-1])["error"]["type"] == "server_error"


def test_a_transcript_that_breaks_off_is_logged(http, household, monkeypatch, caplog):
    def transcribe(*_, on_text, **__):
        on_text("Hello")
        raise ModelError(f"cannot load {SECRET}")

    monkeypatch.setattr(household, "transcribe", transcribe)
    answer = http.post("/v1/audio/transcriptions", files=JOHN, data={"stream": "true"})
    error = json.loads(answer.text.split("data: ")[-1])["error"]
    assert error["message"] == "cannot load [a file on the server]"
    assert "an answer broke off: ModelError" in caplog.text
    assert SECRET in caplog.text


def test_errors_of_the_framework_are_json(http):
    preflight = {"Origin": "https://other.test", "Access-Control-Request-Method": "POST"}
    for status, method, path, headers in (
        (404, "GET", "/nowhere", {}),
        (404, "GET", "/static/nothing.js", {}),
        (416, "GET", "/", {"Range": "bytes=99999999-"}),
        (403, "OPTIONS", "/v1/turns", preflight),
        (405, "PUT", "/v1/profiles/John", {"Authorization": "Bearer token"}),
    ):
        answer = http.request(method, path, headers=headers)
        assert answer.status_code == status
        assert set(answer.json()["error"]) == {"message", "type", "param", "code"}
    assert answer.headers["allow"] == "GET, PATCH, DELETE"


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (ModelError(r"cannot load C:\Users\Mina Kim\a.onnx"), "cannot load [a file on the server]"),
        (ModelError("cannot read models/a.onnx: bad"), "cannot read [a file on the server]"),
        (InvalidInput(f"the clip '{SECRET}' is empty"), "the clip '[a file on the server]"),
        (InvalidInput("~/clip.wav: not audio"), "[a file on the server]"),
        (ProfileNotFound("nobody is called 'a/b'"), "nobody is called 'a/b'"),
    ],
)
def test_no_message_shows_a_path(error, told):
    assert failure_of(error).message == told


def test_a_voice_that_is_not_installed_is_not_downloaded(http, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *a, **k: pytest.fail("fetched"))
    answer = http.post("/v1/audio/speech", json={"input": "Hej.", "voice": "sv_SE-nst-medium"})
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "invalid_value")
    listed = http.get("/v1/audio/voices").json()
    assert {"af_heart", "en_US-ljspeech-medium"} <= {voice["id"] for voice in listed["voices"]}


def test_korean_stays_korean_although_a_stock_client_asks_for_english(
    household, corpus, monkeypatch
):
    korean = max(corpus("korean", "test")[:5], key=lambda clip: len(clip.text)).path.read_bytes()

    def languages(content, **fields):
        answer = http.post(
            "/v1/audio/transcriptions", files={"file": content}, data={"language": "en", **fields}
        )
        return [each["code"] for each in answer.json()["languages"]]

    with client_of(household) as http:
        assert languages(korean) == ["en"]
    both = household.settings.model_copy(update={"languages": ("en", "ko")})
    monkeypatch.setattr(household, "settings", both)
    with client_of(household) as http:
        assert languages(JOHN["file"]) == ["en"]
        assert languages(korean) == languages(korean, response_format="diarized_json") == ["ko"]
        with http.websocket_connect("ws://localhost/v1/realtime") as socket:
            own = {"format": {"rate": 16_000}, "transcription": {"language": "en"}}
            samples = PcmEncoder(16_000, 16_000).push(decode.load(korean, None, 30).samples)
            socket.send_json({"type": "session.update", "session": {"audio": {"input": own}}})
            socket.send_json(
                {"type": "input_audio_buffer.append", "audio": b64encode(samples).decode()}
            )
            socket.send_json({"type": "input_audio_buffer.commit"})
            completed = next(e for e in iter(socket.receive_json, None) if "transcript" in e)
            assert completed["languages"] == [{"code": "ko"}]


def test_the_settings_map_stock_voices(household, monkeypatch):
    def configure(**voices):
        serve = replace(household.settings.serve, voices=voices)
        monkeypatch.setattr(
            household, "settings", household.settings.model_copy(update={"serve": serve})
        )

    configure(Alloy="en_US-ljspeech-medium")
    with client_of(household) as http:
        answer = http.post("/v1/audio/speech", json={"input": "Hi.", "voice": "alloy"})
    assert answer.headers["x-voxken-engine"] == "piper"
    configure(alloy="nobody")
    with pytest.raises(InvalidInput, match=r"serve\.voices.*nobody"):
        Service(household).voices.check_settings()


@pytest.mark.parametrize(
    ("name", "on_loopback", "off_loopback"),
    [
        ("host.docker.internal", 200, 200),
        ("voxken", 403, 200),
        ("voxken.default.svc.cluster.local", 403, 200),
        ("voxken.internal.example.com", 403, 403),
    ],
)
def test_the_names_that_containers_use(household, name, on_loopback, off_loopback):
    headers = {"Host": f"{name}:8000", "Authorization": "Bearer token"}
    statuses = [
        client_of(household, host=host).get("/metrics", headers=headers).status_code
        for host in ("127.0.0.1", "0.0.0.0")
    ]
    assert statuses == [on_loopback, off_loopback]


def test_a_read_only_home_gives_its_token_or_one_for_this_run(tmp_path, monkeypatch, caplog):
    kept = token_of(tmp_path / "used")
    for method in ("chmod", "mkdir"):
        monkeypatch.setattr(Path, method, failing(OSError(errno.EROFS, "Read-only file system")))
    assert (token_of(tmp_path / "used"), caplog.text) == (kept, "")
    assert len({token_of(tmp_path / "new"), token_of(tmp_path / "new")}) == 2
    assert "VOXKEN_SERVE__TOKEN" in caplog.text
