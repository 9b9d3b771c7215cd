"""Clients of the servers and sidecars, voxken's and its peers'. Each gives a clip's text."""

import json
import os
import socket
import struct
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import contextmanager
from functools import cache
from http.client import HTTPConnection
from importlib import import_module

from corpus import audio_of
from peers import CONVERTED, THREADS, converted
from serving import wav
from sounds import eventually
from timing import Timed, timed
from websockets.sync.client import connect
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import read_event, write_event

from voxken.audio.pcm import pcm16

SETTLING = 0.1  # seconds. Audio arrives as it is spoken, so the server has it all before the end.


@cache
def wav_of(clip):
    return wav(audio_of(clip))


def over_http(port, path, field="text"):
    def ask(clip):
        connection = HTTPConnection("127.0.0.1", port)
        part = b'--b\r\nContent-Disposition: form-data; name="%b"%b\r\n\r\n%b\r\n'
        body = part % (b"language", b"", clip.language.encode())
        body += part % (b"file", b'; filename="a"', wav_of(clip))
        connection.request(
            "POST", path, body + b"--b--\r\n", {"Content-Type": "multipart/form-data; boundary=b"}
        )
        return json.load(connection.getresponse())[field]

    return ask


def wyoming_exchange(port, early, last):
    """The answer, timed from when `last` was sent."""
    with socket.create_connection(("127.0.0.1", port)) as line, line.makefile("rwb") as file:
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for message in early:
            write_event(message.event(), file)
        time.sleep(SETTLING * bool(early))
        start = time.perf_counter()
        write_event(last.event(), file)
        return Timed(read_event(file), time.perf_counter() - start)


def chunks_of(audio):
    data = pcm16(audio.samples)
    return [data[n : n + 2048] for n in range(0, len(data), 2048)]


def over_wyoming(port):
    def ask(clip):
        chunks = [AudioChunk(16_000, 2, 1, data) for data in chunks_of(audio_of(clip))]
        early = [Transcribe(language=clip.language), AudioStart(16_000, 2, 1), *chunks]
        event, seconds = wyoming_exchange(port, early, AudioStop())
        return Timed(event.data["text"], seconds)

    return ask


@contextmanager
def realtime(port, audio, language, **options):
    """Sends the audio. It gives a function that commits, and returns every turn's text."""

    def send(kind, **fields):
        line.send(json.dumps({"type": kind, **fields}))

    def commit():
        send("input_audio_buffer.commit")
        send("input_audio_buffer.commit")  # an empty one is refused, after every answer is sent
        while (event := json.loads(line.recv(120)))["type"] != "error":
            texts.append(event.get("transcript"))
        return " ".join(filter(None, texts))

    asked = {"format": {"rate": 16_000}, "transcription": {"language": language}, **options}
    with connect(f"ws://127.0.0.1:{port}/v1/realtime", max_queue=None, proxy=None) as line:
        texts = []
        send("session.update", session={"audio": {"input": asked}})
        for data in chunks_of(audio):
            send("input_audio_buffer.append", audio=b64encode(data).decode())
        yield commit


def over_realtime(port):
    def ask(clip):
        with realtime(port, audio_of(clip), clip.language, turn_detection=None) as commit:
            time.sleep(SETTLING + audio_of(clip).seconds / 50)
            return timed(commit)

    return ask


@contextmanager
def running(*command, **environment):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, *command], 0, None, pipe, pipe, subprocess.DEVNULL,
        env=os.environ | environment,
    ) as process:  # fmt: skip
        try:
            yield process
        finally:
            process.kill()


def over_frames(process):
    assert process.stdout.readline() == b"READY\n"

    def ask(clip):
        samples = audio_of(clip).samples
        process.stdin.write(struct.pack(">II", 1, len(samples)) + samples.tobytes())
        return json.loads(os.read(process.stdout.fileno(), 1 << 20))["text"]

    return ask


def papercup_peer(started):
    script, weights = converted("papercup/stt.py"), converted("faster-whisper-base")
    process = running(script, WHISPER_MODEL=weights, OMP_NUM_THREADS=str(THREADS))
    return over_frames(started.enter_context(process))


def wyoming_peer(started):
    name = import_module("wyoming_faster_whisper").__name__
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "uri": f"tcp://127.0.0.1:{port}", "model": converted("faster-whisper-base"),
        "data-dir": CONVERTED, "beam-size": 1, "compute-type": "int8", "cpu-threads": THREADS,
        "stt-library": "faster-whisper",
    }  # fmt: skip
    flags = [f"--{name}={value}" for name, value in options.items()]
    started.enter_context(running("-m", name, *flags, PYTHONPATH=converted("pyav-18")))
    eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0, 120)
    return over_wyoming(port)
