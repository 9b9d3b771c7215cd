"""The same turns through each interface and its peer, interleaved; then many clients at once."""

import argparse
import json
import os
import socket
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, enrolment_sets, error_percent, print_row, spread
from peers import CONVERTED, THREADS
from serving import served
from sounds import encoded, eventually
from turns import SETS
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import read_event, write_event
from wyoming.info import Describe

from voxken import Voxken
from voxken.audio.pcm import pcm16

WEIGHTS = str(CONVERTED / "faster-whisper-base")


def over_http(port, path):
    def ask(clip, wav):
        connection = HTTPConnection("127.0.0.1", port)
        part = b'--b\r\nContent-Disposition: form-data; name="%b"%b\r\n\r\n%b\r\n'
        body = part % (b"language", b"", clip.language.encode()) + part % (
            b"file",
            b'; filename="a"',
            wav,
        )
        connection.request(
            "POST", path, body + b"--b--\r\n", {"Content-Type": "multipart/form-data; boundary=b"}
        )
        return json.load(connection.getresponse())["text"]

    return ask


def wyoming_exchange(port, early, last):
    """The answer, and the seconds since `last` was sent: audio arrives as it is spoken."""
    with socket.create_connection(("127.0.0.1", port)) as line, line.makefile("rwb") as file:
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for message in early:
            write_event(message.event(), file)
        time.sleep(0.1 * bool(early))
        start = time.perf_counter()
        write_event(last.event(), file)
        return read_event(file), time.perf_counter() - start


def over_wyoming(port):
    def ask(clip, _):
        data = pcm16(audio_of(clip).samples)
        chunks = [AudioChunk(16_000, 2, 1, data[n : n + 2048]) for n in range(0, len(data), 2048)]
        early = [Transcribe(language=clip.language), AudioStart(16_000, 2, 1), *chunks]
        event, seconds = wyoming_exchange(port, early, AudioStop())
        return event.data["text"], seconds

    return ask


@contextmanager
def running(*command, **environment):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, 0, None, pipe, pipe, subprocess.DEVNULL, env=os.environ | environment
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def over_frames(process):
    assert process.stdout.readline() == b"READY\n"

    def ask(clip, _):
        samples = audio_of(clip).samples
        process.stdin.write(struct.pack(">II", 1, len(samples)) + samples.tobytes())
        return json.loads(os.read(process.stdout.fileno(), 1 << 20))["text"]

    return ask


def wyoming_peer(started):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "uri": f"tcp://127.0.0.1:{port}",
        "model": WEIGHTS,
        "data-dir": CONVERTED,
        "beam-size": 1,
    }
    options |= {"compute-type": "int8", "cpu-threads": THREADS, "stt-library": "faster-whisper"}
    flags = [f"--{name}={value}" for name, value in options.items()]
    started.enter_context(
        running(
            sys.executable,
            "-m",
            "wyoming_faster_whisper",
            *flags,
            PYTHONPATH=str(CONVERTED / "pyav-18"),
        )
    )
    eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0, 120)
    return over_wyoming(port)


def compare(runners, name, chosen):
    times, texts = {label: [] for label in runners}, {label: [] for label in runners}
    for clip in [chosen[0], *chosen]:
        wav = encoded(audio_of(clip), "wav", "pcm_s16le")
        for label, run in runners.items():
            time.sleep(0.05)
            start = time.perf_counter()
            result = run(clip, wav)
            text, seconds = (
                result if isinstance(result, tuple) else (result, time.perf_counter() - start)
            )
            times[label].append(1000 * seconds)
            texts[label].append(text)
    for label in runners:
        ranks = "{:.1f} / {:.0f}".format(*np.percentile(times[label][1:], [50, 95]))
        print_row(name, label, ranks, f"{error_percent(chosen, texts[label][1:]):.1f}")


def crowd(server, chosen):
    wavs = [encoded(audio_of(clip), "wav", "pcm_s16le") for clip in chosen]
    answers = []
    for clients in (1, 16):
        with ThreadPoolExecutor(clients) as pool:
            start, waits = time.perf_counter(), [(0, 0)]
            asked = [
                pool.submit(over_http(server.port, "/v1/turns"), *each)
                for each in zip(chosen, wavs, strict=True)
            ]
            while not all(each.done() for each in asked):
                time.sleep(0.25)
                health = server.http.get("/health").elapsed.total_seconds()
                waits.append((health, wyoming_exchange(server.wyoming, [], Describe())[1]))
            rate = len(chosen) / (time.perf_counter() - start)
        answers.append([each.result() for each in asked])
        print(
            f"{clients} clients: {rate:.1f} turns/s; slowest /health and describe:",
            1000 * np.max(waits, 0).round(3),
            "ms",
        )
    print(f"{sum(a != b for a, b in zip(*answers, strict=True))} of {len(chosen)} texts differ")


def main(arguments):
    with TemporaryDirectory() as home, Voxken(home, THREADS) as voice, ExitStack() as started:
        for name, own in list(enrolment_sets("en").items())[:5]:
            voice.enroll(name, own)
        server = started.enter_context(served(home))
        ours = running(sys.executable, "-m", "voxken", "sidecar", "stt", VOXKEN_HOME=home)
        runners = {
            "library": lambda clip, wav: voice.turn(wav, language=clip.language).text,
            "HTTP": over_http(server.port, "/v1/turns"),
            "OpenAI": over_http(server.port, "/v1/audio/transcriptions"),
            "Wyoming": over_wyoming(server.wyoming),
            "wyoming-faster-whisper": wyoming_peer(started),
            "sidecar": over_frames(started.enter_context(ours)),
        }
        if arguments.papercup:
            theirs = running(
                sys.executable,
                arguments.papercup,
                WHISPER_MODEL=WEIGHTS,
                OMP_NUM_THREADS=str(THREADS),
            )
            runners["papercup's sidecar"] = over_frames(started.enter_context(theirs))
        print_row("Clips", "Interface", "P50 / P95 ms", "Errors %")
        for name in arguments.sets:
            compare(
                runners, name, spread(SETS[name], arguments.clips // (4 if name == "long" else 1))
            )
        crowd(server, spread(SETS["English"], 128))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=32)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=["English", "Korean", "long"])
    parser.add_argument(
        "--papercup", metavar="STT_PY", help="papercup's own stt.py, to compare with"
    )
    main(parser.parse_args())
