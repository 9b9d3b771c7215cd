"""A server with tight limits, and clients that stall or send too much."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import pytest
from serving import active, connection, memory_of, raw_post, raw_request, served, wav
from sounds import encoded, eventually, silence, turn_of
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from voxken import InvalidInput, Settings
from voxken.core.audio import joined

JOHN = wav(turn_of("john"))
UPGRADE = (
    b"GET %b HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: %b\r\n\r\n"
)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def strict(household):
    limits = {"IDLE_SECONDS": 1, "MAX_STREAMS": 4, "MAX_CONNECTIONS": 12, "MAX_HELD_BYTES": 1 << 20}
    with served(household.settings.home, **{f"SERVE__{k}": v for k, v in limits.items()}) as own:
        yield own


@pytest.fixture(scope="module")
def five_minutes():
    return encoded(joined([turn_of("john"), silence(295)]), "flac", "flac")


def turn(server, content=JOHN):
    return server.http.post("/v1/turns", files={"file": content})


def error_from(client):
    (answer := HTTPResponse(client)).begin()
    assert answer.headers["content-type"] == "application/json"
    error = json.loads(answer.read())["error"]
    assert set(error) >= {"message", "type", "param", "code"}
    return answer.status


@linux_only
def test_small_files_of_long_audio_take_little_memory_and_give_it_back(strict, five_minutes):
    before = memory_of(strict)["VmRSS"]
    with ThreadPoolExecutor(6) as clients:
        answers = list(clients.map(lambda _: turn(strict, five_minutes).json(), range(6)))
    assert {answer["speaker"]["name"] for answer in answers} == {"John"}
    assert memory_of(strict)["VmHWM"] < before + 250
    eventually(lambda: memory_of(strict)["VmRSS"] < before + 30)


@linux_only
def test_under_a_memory_cap_long_audio_gets_503_and_short_turns_go_on(strict, five_minutes):
    import resource

    pid, kind = strict.process.pid, resource.RLIMIT_DATA
    usual = resource.prlimit(pid, kind)
    resource.prlimit(pid, kind, ((memory_of(strict)["VmData"] + 80) << 20, usual[1]))
    try:
        refusal = turn(strict, five_minutes)
        assert (refusal.status_code, refusal.json()["error"]["code"]) == (503, "out_of_memory")
        assert refusal.headers["retry-after"] == "1"
        assert turn(strict).json()["speaker"]["name"] == "John"
    finally:
        resource.prlimit(pid, kind, usual)
    eventually(lambda: "out_of_memory" in "".join(strict.log))


def test_large_uploads_are_refused_while_others_are_held(strict):
    large = wav(joined([turn_of("john"), silence(40)]))
    with raw_request(strict, large, stated=len(large) + 9999) as unfinished:

        def is_refused():
            unfinished.sendall(b" ")
            return "voxken_held_bytes 1." in strict.http.get("/metrics").text

        eventually(is_refused)
        assert turn(strict, large).status_code == 429
    eventually(lambda: "voxken_held_bytes 0.0" in strict.http.get("/metrics").text)
    assert turn(strict, large).status_code == 200


def test_silent_and_stalled_requests_are_closed(strict):
    health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with (
        connection(strict) as silent,
        connection(strict, b"GET /health HT") as halfway,
        connection(strict, health) as reused,
        raw_request(strict, bytes(900_000), stated=1 << 20) as upload,
        connection(strict, b"GET /health HTTP/1.1\r\nX: ") as trickling,
    ):
        (answer := HTTPResponse(reused)).begin()
        assert json.loads(answer.read()) == {"status": "ok"}
        reused.sendall(b"G")

        def is_cut_off():
            with suppress(ConnectionError):
                return not trickling.send(b"x")
            return True

        eventually(is_cut_off)
        assert [client.recv(1) for client in (silent, halfway, reused)] == [b""] * 3
        upload.settimeout(30)  # its 900 kB must not earn it 90 s
        assert error_from(upload) == 408


def test_a_listener_that_stops_reading_loses_its_slot_and_a_slow_one_does_not(strict):
    def speech(text):
        asked = {"input": text, "response_format": "pcm", "voice": "en_US-ljspeech-medium"}
        return raw_post(strict, "/v1/audio/speech", "application/json", json.dumps(asked).encode())

    with speech("This is one more sentence. " * 3) as slow:
        (answer := HTTPResponse(slow)).begin()
        while answer.read(8192):  # raises if it is cut off
            time.sleep(0.06)
    with speech("This is one more sentence. " * 600) as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: active(strict, "jobs") == 0)


def test_silent_realtime_clients_go_when_they_never_spoke_or_slots_are_scarce(strict):
    def opened(*, speaks):
        client = stack.enter_context(connect(f"ws://127.0.0.1:{strict.port}/v1/realtime"))
        client.recv()
        if speaks:
            client.send('{"type": "input_audio_buffer.clear"}')
            client.recv()
        return client

    with ExitStack() as stack:
        with pytest.raises(ConnectionClosed, match="silent"):
            opened(speaks=False).recv(60)
        eventually(lambda: active(strict, "streams") == 0)
        with pytest.raises(TimeoutError):
            opened(speaks=True).recv(1.5)  # a muted caller
        for _ in range(3):
            opened(speaks=True)
        eventually(lambda: active(strict, "streams") == 1, 10)


def test_a_realtime_client_that_stops_reading_loses_its_slot(strict):
    unknown_event = b"\x81\x8c" + bytes(4) + b'{"type":"x"}'  # each is answered with an error
    with connection(strict, UPGRADE % (b"/v1/realtime", b"13")) as client:
        assert client.recv(12) == b"HTTP/1.1 101"
        client.sendall(unknown_event * 3000)
        eventually(lambda: active(strict, "streams") == 0, 10)


def test_errors_below_the_routes_are_json_too(strict):
    for request, status in (
        (b"\x00 not HTTP\r\n\r\n", 400),
        (UPGRADE % (b"/v1/realtime", b"1"), 400),
        (UPGRADE % (b"/nowhere", b"13"), 403),
    ):
        with connection(strict, request) as client:
            assert error_from(client) == status
    with ExitStack() as stack:
        for _ in range(12):
            stack.enter_context(connection(strict))
        with connection(strict, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n") as client:
            assert error_from(client) == 503


@pytest.mark.parametrize(
    "wrong",
    [{"port": 99999}, {"wyoming_port": -1}, {"max_jobs": 0}, {"idle_seconds": "nan"}, {"key": "a"}],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(InvalidInput, match=f"'serve.*{next(iter(wrong))}"):
        Settings(serve=wrong)
