"""Live listening: finding turns, the wait for each, idle load, and memory."""

import argparse
import json
import resource
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
from corpus import (
    audio_of,
    clips,
    dev_other,
    enrolment_sets,
    error_percent,
    print_row,
    spread,
    trimmed,
)
from peers import THREADS, Campplus, FasterWhisper
from serving import served
from websockets.sync.client import connect

from voxken import HeardTurn, SpeechEnded, Voxken
from voxken.audio.pcm import pcm16
from voxken.core.audio import Audio, Span, joined

RATE, FRAME, PAUSE = 16_000, 512, 0.6
random = np.random.default_rng(0)
SHORT = {
    "English": [clip for clip in dev_other() if audio_of(clip).seconds < 6],
    "Korean": [clip for clip in clips("korean", "test") if audio_of(clip).seconds < 6],
    "words": clips("commands", "test"),
}


def room(seconds):
    return Audio(3e-4 * random.standard_normal(int(seconds * RATE), np.float32))


@contextmanager
def household():
    people = [*list(enrolment_sets("en").items())[:3], *list(enrolment_sets("ko").items())[:2]]
    with TemporaryDirectory() as home, Voxken(home, THREADS) as voice:
        for name, own in people:
            voice.enroll(name, own)
        voice.warm(speech=True)
        yield voice


def turns_in(voice, audio, **options):
    with voice.stream(realtime=False, partials=False, **options) as stream:
        stream.push(audio.samples)
        stream.end()
        return [event for event in stream if isinstance(event, HeardTurn)]


def finding(voice):
    print_row("Clips", "n", "One turn each", "Errors %, turn / listen")
    for name, chosen in SHORT.items():
        parts = [joined([audio_of(clip), room(1.5)]) for clip in chosen]
        edges = np.cumsum([0, *(part.seconds for part in parts)]) - 0.75
        heard = [[] for _ in chosen]
        for event in turns_in(voice, joined(parts), language=chosen[0].language):
            heard[np.searchsorted(edges, (event.start + event.end) / 2) - 1].append(event.turn)
        alone = [voice.turn(audio_of(c), language=c.language).every_word for c in chosen]
        live = [" ".join(turn.every_word for turn in turns) for turns in heard]
        errors = " / ".join(f"{error_percent(chosen, texts):.1f}" for texts in (alone, live))
        print_row(name, len(chosen), sum(len(turns) == 1 for turns in heard), errors)


def closing(voice):
    """An enrolled person's sentence, in the middle of a stranger's unbroken talk."""
    enrolled = {profile.name for profile in voice.profiles.list()}
    for folder in ("english", "korean"):
        tests = clips(folder, "test")
        owners = spread([clip for clip in tests if clip.speaker in enrolled], 20)
        talkers = [clip for clip in tests if clip.speaker not in enrolled]
        whole = sum(
            len(turns_in(voice, audio_of(c)))
            == len(turns_in(voice, audio_of(c), close_on_owner=False))
            for c in owners
        )
        delays = []
        for number, clip in enumerate(owners):
            own = trimmed(voice, audio_of(clip)).cut(Span(0, 4))
            talk = joined(
                trimmed(voice, audio_of(c)) for c in np.roll(talkers, -7 * number)[:6]
            ).cut(Span(0, 11))
            mixed = talk.scaled(0.3 * own.rms / talk.rms).samples.copy()
            mixed[3 * RATE :][: len(own.samples)] += own.samples
            turns = turns_in(voice, Audio(mixed), only_enrolled=True)
            ends = [each.end for each in turns if each.turn.speaker.name == clip.speaker]
            delays.append(ends[-1] - 3 - own.seconds if ends else np.inf)
        soon = sum(abs(delay) < 1 for delay in delays)
        print(
            f"{folder}: {soon} of {len(owners)} named and closed within 1 s of the owner's end over"
        )
        print(f"  talk at -10 dB; {whole} of {len(owners)} clean sentences were not cut")


def in_real_time(stream, audio, is_done=lambda: False):
    """Returns the clock's time at which the audio began."""
    start = time.perf_counter()
    for first in range(0, len(audio.samples), FRAME):
        time.sleep(max(0, start + (first + FRAME) / RATE - time.perf_counter()))
        stream.push(audio.samples[first : first + FRAME])
        if is_done():
            break
    return start


def stamped(voice, audio, last, **options):
    """The first event of each kind, with its time from the start of the audio."""
    seen = {}

    def note(event):
        seen.setdefault(type(event), (time.perf_counter(), event))

    with voice.stream(on_event=note, **options) as stream:
        start = in_real_time(stream, joined([audio, room(4)]), lambda: last in seen)
    return {kind: (at - start, event) for kind, (at, event) in seen.items()}


def endpoint_of(seen):
    return seen[SpeechEnded][1].endpoint


def waiting(voice):
    chosen = spread(SHORT["English"], 15) + spread(SHORT["Korean"], 15)
    runs = [stamped(voice, audio_of(clip), HeardTurn) for clip in chosen]
    late = [1000 * (seen[HeardTurn][0] - endpoint_of(seen)) for seen in runs]
    print(
        "Turn after the endpoint: P50 {:.1f} ms, P95 {:.1f} ms".format(
            *np.percentile(late, [50, 95])
        )
    )


def waiting_over_realtime(voice):
    """Beside the peer, which would begin its work at the endpoint."""
    whisper, embed, rows = FasterWhisper("base"), Campplus(), []
    detection = {"silence_duration_ms": round(1000 * PAUSE), "prefix_padding_ms": 400}
    own = {"format": {"rate": RATE}, "turn_detection": detection}
    with served(voice.settings.home) as server:
        for clip in spread(SHORT["English"], 6) + spread(SHORT["Korean"], 6):
            with connect(f"ws://127.0.0.1:{server.port}/v1/realtime") as line:
                line.send(
                    json.dumps({"type": "session.update", "session": {"audio": {"input": own}}})
                )
                late = lateness(line, joined([audio_of(clip), room(1.5)]))
            start = time.perf_counter()
            whisper(audio_of(clip).samples, None)
            embed(audio_of(clip).samples)
            rows.append((time.perf_counter() - start, late))
    theirs, ours = 1000 * np.median(rows, axis=0)
    print(f"Turn after the endpoint, over Realtime: P50 {ours:.1f} ms; the peer {theirs:.0f} ms")


def lateness(line, audio):
    def push(samples):
        data = b64encode(pcm16(samples)).decode()
        line.send(json.dumps({"type": "input_audio_buffer.append", "audio": data}))

    with ThreadPoolExecutor(1) as feeder:
        start = feeder.submit(in_real_time, SimpleNamespace(push=push), audio)
        while not (event := json.loads(line.recv()))["type"].endswith("completed"):
            if "audio_end_ms" in event:
                endpoint = event["audio_end_ms"] / 1000
        return time.perf_counter() - start.result() - endpoint


def idling(voice):
    with voice.stream(reply=lambda _: "") as stream:
        start = time.process_time()
        in_real_time(stream, room(20))
        print(f"A quiet room: {100 * (time.process_time() - start) / 20:.1f}% of one core")


def lasting(voice):
    sizes, chosen = [], SHORT["English"] + SHORT["Korean"]
    with voice.stream(realtime=False, partials=False, on_event=lambda _: None) as stream:
        for minute in range(120):
            for clip in random.choice(len(chosen), 4):
                stream.push(joined([audio_of(chosen[clip]), room(15)]).samples[: 15 * RATE])
            if minute % 20 == 19:
                with open("/proc/self/statm") as status:
                    sizes.append(int(status.read().split()[1]) * resource.getpagesize() >> 20)
    print("Resident MiB after each 20 minutes of audio:", *sizes)


# Memory is measured before any peer is loaded.
_PARTS = lasting, finding, closing, waiting, waiting_over_realtime, idling
PARTS = {part.__name__: part for part in _PARTS}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    names = parser.parse_args().parts
    with household() as opened:
        for part in names:
            PARTS[part](opened)
