import re
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from serving import active, raw_request, served, wav
from sounds import encoded, eventually, sets_of, silence, spoken, turn_of

from voxken import Settings
from voxken.core.audio import Span, joined
from voxken.interfaces.server.server import link_to

JOHN, LINDA = wav(turn_of("john")), wav(turn_of("linda"))
UPLOADS = ["/v1/turns", "/v1/audio/transcriptions", "/v1/audio/translations"]


@cache
def minutes(count):
    return encoded(joined([*sets_of("linda") * 3 * count]).cut(Span(0, 60 * count)), "flac", "flac")


def test_the_docker_image_serves_both_its_ports_and_links_to_localhost(monkeypatch):
    dockerfile = (Path(__file__).parents[3] / "deploy/Dockerfile").read_text()
    for name, value in re.findall(r"(VOXKEN_SERVE__\w+)=(\S+)", dockerfile):
        monkeypatch.setenv(name, value)
    options = Settings().serve
    assert f"EXPOSE {options.port} {options.wyoming_port}\n" in dockerfile
    assert options.host == options.wyoming_host == "0.0.0.0"
    assert link_to(options.host, options.port, options) == "http://localhost:8000"


def test_a_turn_over_http_is_the_librarys_turn(server, household):
    theirs = server.http.post("/v1/turns", files={"file": JOHN}).json()
    ours = household.turn(JOHN).to_dict()
    assert theirs | {"timings_ms": None} == ours | {"timings_ms": None}
    assert server.http.get("/health").json() == {"status": "ok"}
    assert (
        'voxken_turns_total{provider="cpu",status="identified"}' in server.http.get("/metrics").text
    )
    assert not {"John", "weather"} & set("".join(server.log).split())


@pytest.mark.parametrize("path", UPLOADS)
def test_files_as_people_have_them_are_transcribed(server, path):
    webm = encoded(turn_of("john"), "webm", "libopus", 48_000, live="1")
    endless = JOHN[:4] + b"\xff" * 4 + JOHN[8:74] + b"\xff" * 4 + JOHN[78:]
    for name, content in (
        ("blob", webm),
        ("a.mp3", encoded(turn_of("john"), "ipod", "aac")),
        ("b", endless),
    ):
        assert "weather" in server.http.post(path, files={"file": (name, content)}).json()["text"]


@pytest.mark.parametrize("path", [*UPLOADS, "sets"])
def test_bad_files_get_400_with_their_name_and_cause(server, path, tmp_path):
    if path == "sets":
        started = server.http.post(
            "/v1/enrollments", json={"name": "New"}, headers=server.key
        ).json()
        path = f"/v1/enrollments/{started['id']}/sets"
    (secret := tmp_path / "secret.wav").write_bytes(JOHN)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:3,\n{secret}\n#EXT-X-ENDLIST\n"
    for content, cause in (
        (b"", "empty"),
        (b"words, not sound", "not audio"),
        (JOHN[:30], "not audio"),
        (encoded(np.full(9000, np.nan), "wav", "pcm_f32le"), "NaN"),
        (f"ffconcat version 1.0\nfile '{secret}'\n".encode(), "not audio"),
        (
            playlist.encode(),
            "not audio",
        ),
    ):
        answer = server.http.post(path, files={"file": ("mine.wav", content)}, headers=server.key)
        assert answer.status_code == 400
        assert answer.json()["error"]["message"].startswith("mine.wav: ")
        assert cause in answer.json()["error"]["message"]
    for request in (
        {},
        {"data": {"file": "text"}},
        {"json": [1]},
        {
            "content": b"--b\r\nbroken",
            "headers": {"content-type": "multipart/form-data; boundary=b"},
        },
    ):
        headers = server.key | request.pop("headers", {})
        assert server.http.post(path, headers=headers, **request).status_code == 400


@pytest.mark.parametrize(
    "body",
    ["{", "[]", '{"input": 3}', '{"input": " "}', '{"input": "a", "speed": 9}', '{"input": "a", "voice": "\\ud800"}',  # noqa: E501
     '{"input": "a", "response_format": "midi"}', '{"input": "สวัสดี"}', "[" * 99_999],
    ids=range(9),
)  # fmt: skip
def test_bad_speech_requests_get_400(server, body):
    answer = server.http.post(
        "/v1/audio/speech", content=body, headers={"content-type": "application/json"}
    )
    assert (answer.status_code, answer.json()["error"]["type"]) == (400, "invalid_request_error")


def test_what_is_past_a_limit_gets_413(server):
    with raw_request(server, b"", stated=1 << 40) as client:
        assert b" 413 " in client.recv(100)
    assert server.http.post("/v1/audio/speech", json={"input": "a " * 11_000}).status_code == 413
    assert (
        server.http.post("/v1/audio/speech", content=iter([b" " * (1 << 20)] * 2)).status_code
        == 413
    )
    too_long = encoded(silence(301), "flac", "flac")
    assert (
        server.http.post("/v1/turns", files={"file": too_long}).json()["error"]["code"]
        == "audio_too_long"
    )


def test_a_recording_of_many_hours_is_refused_before_it_is_transcribed(server):
    minute = encoded(silence(60), "mp3", "libmp3lame", 8000, write_xing="0", id3v2_version="0")
    answer = server.http.post("/v1/audio/transcriptions", files={"file": minute * 245})
    assert (answer.status_code, "14400 s" in answer.text) == (413, True)


def test_profiles_always_need_the_token(server, household):
    for method, path in (("GET", "profiles"), ("DELETE", "profiles/John"), ("POST", "enrollments")):
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert server.http.request(method, f"/v1/{path}", headers=headers).status_code == 401
    listed = server.http.get("/v1/profiles", headers=server.key).json()
    assert listed == [profile.to_dict() for profile in household.profiles.list()]
    assert stat.S_IMODE((household.settings.home / "token").stat().st_mode) == 0o600


def test_other_hosts_and_origins_are_refused(server):
    for headers in (
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
    ):
        assert (
            server.http.post("/v1/turns", files={"file": JOHN}, headers=headers).status_code == 403
        )
    assert server.http.get("/v1/models", headers={"Origin": server.url}).status_code == 200
    assert (
        server.http.get("/v1/models", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401
    )


def test_behind_a_name_everything_needs_the_token_over_tls(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    pem = tmp_path / "both.pem"
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=voice.test"]
    subprocess.run([*making, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    options = (
        "--allow-host",
        "voice.test",
        "--allow-origin",
        "https://app.test",
        "--certificate",
        pem,
    )
    with served(tmp_path / "home", *options) as exposed:
        assert exposed.link.startswith("https://")
        for path, status in (
            ("/health", 200),
            ("/", 200),
            ("/static/main.js", 200),
            ("/metrics", 401),
            ("/openapi.json", 200),
            ("/v1/models", 401),
        ):
            assert exposed.http.get(path, headers={"Host": "voice.test"}).status_code == status
        answer = exposed.http.get(
            "/v1/models", headers=exposed.key | {"Origin": "https://app.test"}
        )
        assert answer.headers["access-control-allow-origin"] == "https://app.test"


def test_sixteen_clients_each_get_their_own_result(server):
    def ask(number):
        name, content = [("John", JOHN), ("Linda", LINDA)][number % 2]
        turn = server.http.post("/v1/turns", files={"file": content}).json()
        return turn["speaker"]["name"] == name and ("weather" in turn["text"]) == (name == "John")

    with ThreadPoolExecutor(16) as clients:
        assert all(clients.map(ask, range(32)))


@pytest.mark.parametrize(("path", "route"), [(UPLOADS[0], "take_turn"), (UPLOADS[1], "transcribe")])
def test_short_turns_pass_a_long_job_whose_client_can_cancel_it(server, path, route):
    def cancelled():
        return server.http.get("/metrics").text.count(f'_count{{route="{route}",status="499"}}')

    with raw_request(server, minutes(4), path):
        eventually(lambda: active(server, "jobs"))
        for _ in range(3):
            assert (
                server.http.post("/v1/turns", files={"file": JOHN}).json()["speaker"]["name"]
                == "John"
            )
        assert active(server, "jobs") == 1
    eventually(cancelled)
    assert active(server, "jobs") == 0


def test_sigterm_lets_a_job_finish(household):
    with (
        served(household.settings.home, SERVE__MAX_JOBS=1) as own,
        raw_request(own, minutes(1)) as client,
    ):
        eventually(lambda: active(own, "jobs"))
        refusal = own.http.post("/v1/turns", files={"file": JOHN})
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
        own.process.terminate()
        assert b" 200 " in client.recv(100)


def test_a_whole_enrolment_then_its_profile(tmp_path):
    with served(tmp_path, ENROLMENT__IDLE_SECONDS=4, SERVE__MAX_ENROLLMENTS=2) as own:
        http = own.http
        http.headers.update(own.key)

        def start(name):
            return http.post("/v1/enrollments", json={"name": name})

        def send(audio):
            return http.post(
                f"/v1/enrollments/{progress['id']}/sets", files={"file": wav(audio)}
            ).json()

        spoken("Warm.")
        abandoned, progress = start("Gone").json(), start("a/b <i>").json()
        assert start("Third").status_code == 429
        refused = send(silence(5))
        assert set(refused) >= {
            "id",
            "stage",
            "accepted",
            "needed",
            "prompt",
            "code",
            "voice_id",
            "advice",
            "set_seconds",
        }
        assert (refused["code"], refused["accepted"], "closer" in refused["advice"]) == (
            "TOO_QUIET",
            0,
            True,
        )
        for audio in sets_of("linda"):
            progress = send(audio)
        while progress["stage"] == "challenge":
            progress = send(spoken(progress["prompt"][0]))
        assert progress["stage"] == "enrolled"
        assert start("A/B <i>").status_code == 409
        eventually(
            lambda: http.get(f"/v1/enrollments/{abandoned['id']}").json()["code"] == "TIMED_OUT"
        )
        assert (
            http.delete(f"/v1/enrollments/{start('Shy').json()['id']}").json()["stage"]
            == "cancelled"
        )

        assert (
            http.patch(
                "/v1/profiles/a/b <i>", json={"name": "Ann", "spoken_names": {"ko": "x"}}
            ).status_code
            == 400
        )
        changed = http.patch(
            "/v1/profiles/a/b <i>", json={"name": "Ann", "spoken_names": {"ko": "앤"}}
        ).json()
        assert changed["spoken_names"] == {"en": "Ann", "ko": "앤"}
        assert http.post("/v1/turns", files={"file": LINDA}).json()["speaker"]["name"] == "Ann"
        assert [
            http.delete(f"/v1/profiles/{progress['voice_id']}").status_code for _ in range(2)
        ] == [200, 404]
