import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import eventually

from voxken import Cancelled, CancelToken, InvalidInput, VoxkenError
from voxken.conversation.reasoning import without_reasoning
from voxken.conversation.responders import responder_for
from voxken.conversation.timeout import ReplyTimeout
from voxken.core.live import ListenOptions

MINA = SimpleNamespace(voice_id="7f3a9c21", name="Mina", attributes={})
HEARD = SimpleNamespace(turn=SimpleNamespace(text="Hi", language="en", speaker=MINA), to_dict=dict)
EVENTS, JSON = "text/event-stream", "application/json"


def events(*deltas):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": [], "usage": {}}]
    return "".join(f"data: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks) + "data: [DONE]\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        status, kind, body = server.answer
        if status:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())
        if server.stalls:
            self.rfile.read()
            server.hung_up.set()

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.stalls, server.hung_up = [], False, threading.Event()
        url = f"http://127.0.0.1:{server.server_port}"
        server.chat = responder_for(url, ListenOptions(reply_timeout=600))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@given(st.lists(st.integers(0, 70), max_size=12))
def test_reasoning_is_left_out_however_it_is_split(cuts):
    text = "<think>a < b, <th</think>So 1 < 2<thinking>no</thinking>, <b>yes</b> <"
    pieces = map("".join, np.split(np.array(list(text)), sorted(cuts)))
    assert "".join(without_reasoning(pieces)) == "So 1 < 2, <b>yes</b> <"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (EVENTS, events(*({"content": c} for c in ("<th", "ink>Hm.</", "think>\n\n네", ".")))),
        (
            EVENTS,
            events({"reasoning_content": "Hm."}, {"content": [{"type": "text", "text": "네."}]}),
        ),
        (JSON, json.dumps({"choices": [{"message": {"content": "Hm.</think>네."}}]})),
    ],
)
def test_reasoning_is_not_given_to_be_said(endpoint, kind, body):
    endpoint.answer = 200, kind, body
    assert "".join(endpoint.chat(HEARD, CancelToken())).strip() == "네."


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, EVENTS, events({"content": None, "tool_calls": [{"index": 0}]})), "tool_calls"),
        ((200, JSON, '{"choices": [{"message": {"tool_calls": [{}]}}]}'), "tool_calls"),
        ((200, EVENTS, events({"content": "<think>Well"})), "still reasoning"),
        ((200, EVENTS, events({"content": ""})), "empty answer"),
        ((200, "text/html; charset=utf-8", "<html>\n<p>Sign in</p>\n\n"), "an HTML page"),
        ((200, JSON, '{"error": "Unexpected endpoint"}'), "Unexpected endpoint"),
        ((200, EVENTS, 'data: {"error": {"message": "out of memory"}}\n\n'), "out of memory"),
        ((200, JSON, "[1]"), "not a chat completion"),
        ((404, JSON, '{"error": {"message": "no model\\n\'x\'"}}'), "404: no model 'x'$"),
        ((404, "text/plain", "404 page not found"), "404: 404 page not found$"),
        ((502, "text/html", "<html>"), "answered 502$"),
        ((None, "", ""), "failed: Server disconnected"),
    ],
)
def test_an_answer_with_nothing_to_say_names_its_cause(endpoint, answer, cause):
    endpoint.answer = answer
    with pytest.raises(VoxkenError, match=cause):
        list(endpoint.chat(HEARD, CancelToken()))


@pytest.mark.parametrize("status", [None, 200], ids=["before the headers", "in the stream"])
def test_a_cancel_hangs_up_on_a_silent_endpoint(endpoint, status):
    endpoint.stalls, endpoint.answer = True, (status, EVENTS, ": thinking\n\n")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(list, endpoint.chat(HEARD, cancel := CancelToken()))
        eventually(lambda: endpoint.requests)
        time.sleep(0.05)
        cancel.set()
        assert isinstance(reply.exception(30), Cancelled)
    assert endpoint.hung_up.wait(30)


@pytest.mark.parametrize("url", ["http://", "http://localhost:port/v1", "http://localhost:99999"])
def test_a_wrong_url_is_refused_at_once(url):
    with pytest.raises(InvalidInput, match="URL"):
        responder_for(url, ListenOptions())


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("then", ["wait", "exit", "while sleep 0.02; do echo; done"])
def test_a_command_with_no_more_words_times_out_and_its_children_end(then):
    respond = responder_for(f"sh -c 'sleep 600 & echo $!; {then}'", ListenOptions())
    with ReplyTimeout(0.5, (cancel := CancelToken()).set) as timeout:
        pieces = timeout.timed(lambda: respond(HEARD, cancel))
        child = int(next(pieces))
        assert is_running(child)
        with pytest.raises(Cancelled):
            list(pieces)
    assert timeout.has_expired
    eventually(lambda: not is_running(child))


def test_the_time_spent_speaking_is_not_counted_and_a_token_starts_no_thread(monkeypatch):
    with ReplyTimeout(0.2, lambda: None) as timeout:
        monkeypatch.delattr(threading.Thread, "start")
        for _ in timeout.timed(lambda: ["One.", "\n"]):
            time.sleep(0.3)
    assert not timeout.has_expired
