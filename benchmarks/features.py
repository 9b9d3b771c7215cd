"""Speaking, enrolling, checking and transcribing: each interface beside its peer, warm."""

import argparse
import json
import socket
import sys
import time
from contextlib import ExitStack
from itertools import groupby
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, dev_other, enrolment_sets, print_row
from enrolment import half_and_half
from interfaces import running
from peers import THREADS, Campplus, FasterWhisper, kokoro_onnx, sherpa_diarizer
from recordings import reading
from serving import served
from sounds import encoded
from speech import RATE, REPLIES, peer_chunks, timed
from wyoming.event import read_event, write_event
from wyoming.tts import Synthesize

from voxken import Voxken
from voxken.engines.tts.scripts.framing import REQUEST
from voxken.engines.tts.sidecar import read_reply
from voxken.evaluation.text_errors import errors_and_length


def race(title, runners, inputs, measure):
    """Interleaved. The first runner is the peer; `judge` scores one runner's results."""
    times, results = np.zeros((len(runners), len(inputs))), {label: [] for label in runners}
    for column, given in enumerate(inputs):
        for row, (label, run) in enumerate(runners.items()):
            time.sleep(0.05)
            start = time.perf_counter()
            results[label].append(run(given))
            times[row, column] = 1000 * (time.perf_counter() - start)
    medians = np.median(times, axis=1)
    for label, median in zip(runners, medians, strict=True):
        verdict = measure(inputs, results[label])
        print_row(title, label, f"{median:.0f}", f"{medians[0] / median:.1f}x", verdict)


def word_errors(expected, heard):
    tallies = [errors_and_length(*pair, "en") for pair in zip(expected, heard, strict=True)]
    return f"WER {100 * np.divide(*np.sum(tallies, axis=0)):.1f}"


def wav_of(audio):
    return {"file": ("a.wav", encoded(audio, "wav", "pcm_s16le"))}


def saying(voice, server, started):
    def floats(data):
        return np.frombuffer(data, "<i2") / np.float32(32768)

    def over_http(text):
        asked = {"input": text, "response_format": "pcm"}
        with server.http.stream("POST", "/v1/audio/speech", json=asked) as response:
            yield from map(floats, response.iter_bytes(2400))

    def over_wyoming(text):
        with socket.create_connection(("127.0.0.1", server.wyoming)) as line:
            write_event(Synthesize(text).event(), file := line.makefile("rwb"))
            while (event := read_event(file)).type != "audio-stop":
                if event.payload:
                    yield floats(event.payload)

    def over_frames(text):
        sidecar.stdin.write(REQUEST.pack(1, len(text.encode())) + text.encode())
        yield read_reply(replies, 1).samples

    def measure(texts, results):
        heard = [voice.turn(own[3], RATE, language="en").text for own in results]
        first = 1000 * np.median([own[0] for own in results])
        return f"first audio {first:.0f} ms, {word_errors(texts, heard)}"

    command = sys.executable, "-m", "voxken", "sidecar", "tts"
    sidecar = started.enter_context(running(*command, VOXKEN_HOME=str(voice.settings.home)))
    replies, peer = open(sidecar.stdout.fileno(), "rb", closefd=False), kokoro_onnx()  # noqa: SIM115
    assert replies.readline() == b"READY\n"
    sources = {
        "kokoro-onnx": lambda text: peer_chunks(peer, text, "af_heart"),
        "library": lambda text: (chunk.samples for chunk in voice.say(text)),
        "HTTP": over_http,
        "Wyoming": over_wyoming,
        "sidecar": over_frames,
    }
    for source in sources.values():
        list(source("Warming up, with 2 clauses."))
    runners = {k: lambda text, own=own: timed(lambda: own(text)) for k, own in sources.items()}
    race("say, a reply", runners, REPLIES[::2], measure)
    race("say, eight replies as one", runners, [" ".join(REPLIES[n::3]) for n in range(3)], measure)


def households():
    """Five sets of 5 s for each of some people, and their five longest recordings."""
    ordered = sorted(dev_other(), key=lambda clip: (clip.speaker, -audio_of(clip).seconds))
    longest = [
        list(map(audio_of, own))[:5] for _, own in groupby(ordered, lambda clip: clip.speaker)
    ]
    longest.sort(key=lambda own: -sum(audio.seconds for audio in own))
    for people in (list(enrolment_sets("en").values())[:5], longest[:3]):
        yield f"{np.mean([[a.seconds for a in own] for own in people]):.0f} s", people


def enrolling(voice, server, _):
    embed, diarizer = Campplus(), sherpa_diarizer(0.9)

    def is_one_voice(audio):
        return diarizer.process(audio.samples).num_speakers == 1

    def averaged(sets):
        return np.mean([embed(audio.samples) for audio in sets], axis=0).any()

    def over_http(sets):
        asked = {"name": "A", "challenge": False, "replace": True}
        number = server.http.post("/v1/enrollments", json=asked, headers=server.key).json()["id"]
        for audio in sets:
            path = f"/v1/enrollments/{number}/sets"
            progress = server.http.post(path, files=wav_of(audio), headers=server.key).json()
        return progress["stage"] == "enrolled"

    def passed(_, results):
        return f"{sum(results)} of {len(results)} pass"

    enrollers = {
        "sherpa-onnx diarization, CAM++": lambda s: averaged(s) & all([*map(is_one_voice, s)]),
        "CAM++ alone, with no checks": averaged,
        "library": lambda sets: bool(voice.enroll("A", sets, replace=True)),
        "HTTP": over_http,
    }
    checkers = {"sherpa-onnx diarization": is_one_voice, "library": lambda a: voice.check(a).ok}
    for length, people in households():
        race(f"enrol, five sets of {length}", enrollers, people, passed)
        race(f"check, {length}", checkers, [audio for own in people for audio in own], passed)
    race("check, two voices", checkers, list(half_and_half(enrolment_sets("en"))), passed)


def transcribing(voice, server, _):
    whisper, diarizer = FasterWhisper("base"), sherpa_diarizer(0.5)

    def peer(audio):
        diarizer.process(audio.samples)
        return whisper(audio.samples, "en", without_timestamps=False)

    def over_http(audio):
        fields = {"language": "en", "response_format": "diarized_json"}
        answer = server.http.post("/v1/audio/transcriptions", files=wav_of(audio), data=fields)
        return json.loads(answer.content)["text"]

    def in_process(audio):
        return " ".join(part.text for part in voice.transcribe(audio, language="en").segments)

    runners = {"faster-whisper, sherpa-onnx": peer, "library": in_process, "HTTP": over_http}
    for count, rounds in ((5, 3), (60, 1)):
        audio, text = reading(count)
        race(
            f"transcribe, {audio.seconds:.0f} s",
            runners,
            [audio] * rounds,
            lambda _, heard, text=text: word_errors([text], heard[:1]),
        )


PARTS = {part.__name__: part for part in (saying, enrolling, transcribing)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    names = parser.parse_args().parts
    print_row("Job", "Runner", "P50 ms", "Ratio", "Result")
    with TemporaryDirectory() as home, Voxken(home, THREADS) as opened, ExitStack() as stack:
        opened.warm()
        serving = stack.enter_context(served(home))
        for name in names:
            PARTS[name](opened, serving, stack)
