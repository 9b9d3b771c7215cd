"""Live listening: finding turns, the wait for each, and the load in a quiet room."""

import json
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
from corpus import (
    audio_of,
    clips,
    dev_other,
    error_percent,
    size_and_parts,
    spread,
    trimmed,
)
from figures import bullets, publish
from peers import Campplus, FasterWhisper
from serving import served
from timing import household
from websockets.sync.client import connect

from voxken import HeardTurn, SpeechEnded
from voxken.audio.pcm import pcm16
from voxken.core.audio import Audio, Span, joined

RATE, FRAME, PAUSE = 16_000, 512, 0.6
APART = 2.5  # seconds; any closer, a clip that ends in mid-sentence is rightly joined to the next
random = np.random.default_rng(0)
SHORT = {
    "English": [clip for clip in dev_other() if audio_of(clip).seconds < 6],
    "Korean": [clip for clip in clips("korean", "test") if audio_of(clip).seconds < 6],
    "one-word": clips("commands", "test"),
}


def room(seconds):
    return Audio(3e-4 * random.standard_normal(int(seconds * RATE), np.float32))


def turns_in(voice, audio, **options):
    with voice.stream(realtime=False, partials=False, **options) as stream:
        stream.push(audio.samples)
        stream.end()
        return [event for event in stream if isinstance(event, HeardTurn)]


def finding(voice, size):
    for name, every in SHORT.items():
        chosen = spread(every, size(60))
        parts = [joined([audio_of(clip), room(APART)]) for clip in chosen]
        edges = np.cumsum([0, *(part.seconds for part in parts)]) - APART / 2
        heard = [[] for _ in chosen]
        for event in turns_in(voice, joined(parts), language=chosen[0].language):
            heard[np.searchsorted(edges, (event.start + event.end) / 2) - 1].append(event.turn)
        alone = [voice.turn(audio_of(c), language=c.language).every_word for c in chosen]
        live = [" ".join(turn.every_word for turn in turns) for turns in heard]
        lost = sum(bool(text and not turns) for text, turns in zip(alone, heard, strict=True))
        yield (
            f"Of {len(chosen)} {name} clips in one stream, {sum(len(t) == 1 for t in heard)} made "
            f"one turn each, and {lost} that `turn` hears made none. Errors were "
            f"{error_percent(chosen, live):.1f}%, "
            f"against {error_percent(chosen, alone):.1f}% for `turn`."
        )


def closing(voice, size):
    """An enrolled person's sentence, in the middle of a stranger's unbroken talk."""
    enrolled = {profile.name for profile in voice.profiles.list()}
    for folder in ("english", "korean"):
        tests = clips(folder, "test")
        owners = spread([clip for clip in tests if clip.speaker in enrolled], size(8))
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
        yield (
            f"Over a stranger's talk at -10 dB, {soon} of {len(owners)} `{folder}` sentences were "
            f"named and closed within 1 s of their end. Without that talk, {whole} were not cut."
        )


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


def waiting(voice, size):
    chosen = spread(SHORT["English"], size(3)) + spread(SHORT["Korean"], size(3))
    runs = [stamped(voice, audio_of(clip), HeardTurn) for clip in chosen]
    late = [1000 * (seen[HeardTurn][0] - endpoint_of(seen)) for seen in runs]
    yield f"A turn is given {np.median(late):.1f} ms after its pause (median of {len(late)})."


def waiting_over_realtime(voice, size):
    """Beside the peer, which would begin its work at the endpoint."""
    whisper, embed, rows = FasterWhisper("base"), Campplus(), []
    detection = {"silence_duration_ms": round(1000 * PAUSE), "prefix_padding_ms": 400}
    own = {"format": {"rate": RATE}, "turn_detection": detection}
    with served(voice.settings.home) as server:
        for clip in spread(SHORT["English"], size(3)) + spread(SHORT["Korean"], size(3)):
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
    yield (
        f"Over the Realtime socket that is {ours:.1f} ms. faster-whisper and CAM++, begun when "
        f"the pause is over, take {theirs:.0f} ms."
    )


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


def idling(voice, size):
    with voice.stream(reply=lambda _: "") as stream:
        start = time.process_time()
        in_real_time(stream, quiet := room(size(15)))
        share = (time.process_time() - start) / quiet.seconds
    yield f"A quiet room takes {share:.1%} of one core, including the thread that feeds it."


if __name__ == "__main__":
    size, parts = size_and_parts(__doc__, finding, closing, waiting, waiting_over_realtime, idling)
    with household() as opened:
        publish("live", bullets(*(line for part in parts for line in part(opened, size))))
