"""A room for a live stream: a loudspeaker that plays its replies, and a microphone that hears them.

Time is the stream's own, so the results do not depend on how fast the machine is.
"""

import json
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import numpy as np

from voxken import Interrupted, Reply, ReplyAudio, ReplyRestored, ReplySoftened, Voxken
from voxken.audio.resample import resampled
from voxken.core.audio import Audio

RATE, FRAME = 16_000, 1024
LONG_REPLY = (
    "It will be cloudy this morning, with light rain after lunch. Take an umbrella if you go out."
)


@cache
def _chunks(voxken, text):
    return list(Voxken.say(voxken, text))


class Room:
    """`echo` is the gain from loudspeaker to microphone, and `response` the room's own sound.

    `delay` is the two devices', in samples. A loudspeaker that `distorts` rounds off the peaks.
    """

    def __init__(self, stream, echo, response, softens, delay, distorts):
        self.stream, self.now, self.log = stream, 0.0, []
        response = np.ones(1) if response is None else response[np.abs(response).argmax() :][:5000]
        self._response = np.fft.rfft(
            np.pad(echo * response / np.linalg.norm(response), (delay, 0)), 16384
        )
        self._queued, self._ringing = np.zeros(0), np.zeros(16384)
        self._distorts = distorts
        self._gain, self._softens, self._random = 1.0, softens, np.random.default_rng(0)

    def hear(self, audio):
        samples = np.pad(audio.samples, (0, -len(audio.samples) % FRAME))
        for frame in samples.reshape(-1, FRAME):
            played, self._queued = self._gain * self._queued[:FRAME], self._queued[FRAME:]
            played = np.tanh(4 * played) / 4 if self._distorts else played
            self._ringing += np.fft.irfft(np.fft.rfft(played, 16384) * self._response)
            heard = frame + self._ringing[:FRAME] + 3e-4 * self._random.standard_normal(FRAME)
            self._ringing = np.pad(self._ringing[FRAME:], (0, FRAME))
            self.stream.push(heard.astype(np.float32))
            self.now += FRAME / RATE
            self.settle()

    def restart_player(self, shift):
        """A device that starts again has another delay, by `shift` samples."""
        self._response = self._response * np.exp(-2j * np.pi * shift * np.fft.rfftfreq(16384))

    def wait(self, seconds):
        self.hear(Audio(np.zeros(round(seconds * RATE), np.float32)))

    def wait_for(self, kind, seconds=15):
        count, limit = len(self.all(kind)), self.now + seconds
        while len(self.all(kind)) == count:
            assert self.now < limit, self.log
            self.wait(FRAME / RATE)
        return self.all(kind)[-1]

    def all(self, kind):
        return [event for _, event in self.log if isinstance(event, kind)]

    def times(self, kind):
        return [at for at, event in self.log if isinstance(event, kind)]

    def settle(self):
        """No time passes until the stream has done all that it can."""
        stream, heard = self.stream, threading.Event()
        stream._audio.put(heard.set)
        assert heard.wait(120)
        stream._turns._worker.submit(int).result()
        while makers := [maker for maker in stream._replier._makers if maker.is_alive()]:
            makers[0].join()
        while event := stream.get(0):
            self.log.append((self.now, event))
            match event:
                case ReplyAudio(chunk=chunk):
                    self._queued = np.append(self._queued, resampled(chunk, RATE).samples)
                case ReplySoftened(gain=gain) if self._softens:
                    self._gain = gain
                case ReplyRestored():
                    self._gain = 1.0
                case Interrupted():
                    self._queued = np.zeros(0)


@contextmanager
def room(voxken, echo=0.0, response=None, softens=True, delay=1920, distorts=False, **options):
    """Each text is synthesised only once, however many rooms it is said in."""

    def say(text, cancel=None, **_):
        def make(queue):
            for chunk in _chunks(voxken, "".join(text)):
                queue.put(chunk)

        return Reply(make, None, cancel)

    with (
        patch("voxken.listening.stream._JITTER", 600),
        patch("voxken.listening.turn_queue._PATIENCE", 600),
        patch.object(voxken, "say", say),
        voxken.stream(**{"partials": False, **options}) as stream,
    ):
        yield Room(stream, echo, response, softens, delay, distorts)


@contextmanager
def chat_endpoint(answer, delay=0.0):
    """A local endpoint that answers `answer(question)`. It has a `url` and `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append([message["content"] for message in body["messages"][1:]])
            delta = {"choices": [{"delta": {"content": answer(server.requests[-1][-1])}}]}
            time.sleep(delay)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(delta)}\n\ndata: [DONE]\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        server.handle_error = lambda *_: None  # a draft that is withdrawn hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
