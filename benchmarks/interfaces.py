"""The same turns through each interface and its peer, interleaved; then many clients at once."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import chain

import numpy as np
from clients import (
    over_frames,
    over_http,
    over_realtime,
    over_wyoming,
    papercup_peer,
    running,
    wav_of,
    wyoming_exchange,
    wyoming_peer,
)
from corpus import error_percent, size_and_parts, spread
from figures import publish, table
from peers import installed, skipped
from serving import served
from timing import errors, household, race, with_ratio
from turns import SETS
from wyoming.info import Describe

CLIPS = {"English": 16, "Korean": 16, "long": 4}
SIDECAR, WYOMING_PEER, PAPERCUP = (
    "`voxken sidecar stt`",
    "`wyoming-faster-whisper`",
    "papercup's own sidecar",
)
COUNTERPARTS = {WYOMING_PEER: "Wyoming", PAPERCUP: SIDECAR}
ROUNDS = 2


def each_interface(voice, server, sized):
    with ExitStack() as started:
        sidecar = running("-m", "voxken", "sidecar", "stt", VOXKEN_HOME=str(voice.settings.home))
        turns = {
            "Library, from WAV bytes": lambda c: voice.turn(wav_of(c), language=c.language).text,
            "`POST /v1/turns`": over_http(server.port, "/v1/turns"),
            "OpenAI transcriptions": over_http(server.port, "/v1/audio/transcriptions"),
            "Realtime socket": over_realtime(server.port),
            "Wyoming": over_wyoming(server.wyoming),
            WYOMING_PEER: installed(WYOMING_PEER, wyoming_peer, started),
            SIDECAR: over_frames(started.enter_context(sidecar)),
            PAPERCUP: installed(PAPERCUP, papercup_peer, started),
        }
        identifying = {
            "`identify`, library": lambda clip: voice.identify(wav_of(clip)),
            "`POST /v1/identify`": over_http(server.port, "/v1/identify", "name"),
        }
        sets = [spread(SETS[name], sized(count)) for name, count in CLIPS.items()]
        for chosen in sets:
            list(map(wav_of, chosen))
        results = [
            race(turns | identifying, chosen, warm_up=None if n else chosen[0])
            for n, chosen in enumerate(sets)
        ]

    def cell(runs, label):
        return with_ratio(runs[label], runs[label], runs.get(COUNTERPARTS.get(label)))

    rows = [
        (
            label,
            *(cell(runs, label) for runs in results),
            ", ".join(errors(runs[label]) for runs in results) if label in turns else "",
        )
        for label in filter(results[0].get, results[0])
    ]
    header = [f"{len(own)} {name}" for name, own in zip(CLIPS, sets, strict=True)]
    publish(
        "interfaces",
        table(["P50 ms", *header, "Errors %, same order"], rows),
        skipped(*COUNTERPARTS),
    )


def crowd(_, server, sized):
    def load(clients):
        with ThreadPoolExecutor(clients) as pool:
            start, waits = time.perf_counter(), [0]
            asked = [pool.submit(over_http(server.port, "/v1/turns"), clip) for clip in chosen]
            while wait(asked, 0.25).not_done:
                waits.append(server.http.get("/health").elapsed.total_seconds())
                waits.append(wyoming_exchange(server.wyoming, [], Describe()).seconds)
            return time.perf_counter() - start, max(waits), [each.result() for each in asked]

    english, korean = (spread(SETS[name], sized(64)) for name in ("English", "Korean"))
    chosen, loads = [*chain(*zip(english, korean, strict=True))], {1: [], 16: []}
    list(map(wav_of, chosen))
    for _ in range(ROUNDS):
        for clients, own in loads.items():
            own.append(load(clients))
    rows, alone = [], np.mean([seconds for seconds, _, _ in loads[1]])
    for clients, own in loads.items():
        seconds, waits, (texts, *_) = zip(*own, strict=True)
        same = sum(a == b for a, b in zip(texts, loads[1][0][2], strict=True))
        rows.append(
            (
                clients,
                f"{len(chosen) / np.mean(seconds):.1f}",
                f"{alone / np.mean(seconds):.2f}x",
                f"{error_percent(english, texts[::2]):.1f}",
                f"{error_percent(korean, texts[1::2]):.1f}",
                f"{same} of {len(texts)}",
                f"{1000 * max(waits):.0f}",
            )
        )
    header = "Clients", "Turns a second", "Ratio", "WER", "CER", "Same text as alone"
    publish("crowd", table([*header, "Slowest check, ms"], rows))


if __name__ == "__main__":
    size, parts = size_and_parts(__doc__, each_interface, crowd)
    with household() as opened, served(opened.settings.home) as serving:
        for part in parts:
            part(opened, serving, size)
