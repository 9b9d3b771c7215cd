"""Floods of long uploads, then mixed work under a memory cap, watching what the server holds."""

import argparse
import json
import os
import random
import resource
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import audio_of, clips, enrolment_sets
from serving import active, connection, memory_of, raw_post, raw_request, served, wav
from sounds import encoded, eventually, silence

from voxken.core.audio import Span, joined

REPLIES = (
    (Path(__file__).parent.parent / "benchmarks/replies.txt")
    .read_text()
    .strip()
    .replace("\n", " ")
    .split(". ")
)
KINDS = {"turn": 890, "cancel": 50, "reply": 35, "bad": 12, "stall": 7, "long": 3, "enrolment": 3}
ROUNDS, CLIENTS, IDLE_SECONDS = 10, 3, 2
FLOOD_CAP, MIXED_CAP = 1100, 2048  # MiB of private memory, stacks included
PEOPLE = [*list(enrolment_sets("en").items())[:3], *list(enrolment_sets("ko").items())[:2]]
# Two voices that come and go. They never speak a turn, so any turn with their name is wrong.
VISITORS = list(enrolment_sets("en").items())[3:5]
SPOKEN = [
    clip
    for folder in ("english", "korean")
    for clip in clips(folder, "test", "stranger")
    if clip.speaker not in dict(VISITORS)
]
LONG = encoded(joined([audio_of(SPOKEN[0]), silence(299)]).cut(Span(0, 299)), "flac", "flac")


def cap(server, mebibytes):
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (mebibytes << 20, -1))


def send_long(server, clients):
    def send(_):
        return server.http.post("/v1/turns", files={"file": LONG}).status_code

    with ThreadPoolExecutor(clients) as pool:
        return Counter(pool.map(send, range(clients)))


def flood():
    """Thirty small files of 299 s at once; then twelve under a cap, and under one too low."""
    with TemporaryDirectory() as home, served(home) as server:
        assert send_long(server, 30) == {200: 30}
        time.sleep(5)
        memory = memory_of(server)
        print("30 long uploads: {VmHWM} MiB at the peak, {VmRSS} MiB 5 s later".format(**memory))
        assert memory["VmHWM"] < 1000
        assert memory["VmRSS"] < 600
        for limit, status in ((FLOOD_CAP, 200), (None, 503)):
            time.sleep(5)  # it gives memory back; a cap below its use would leave no room to stop
            cap(server, limit := limit or memory_of(server)["VmData"] + 50)
            print(f"12 under {limit} MiB:", statuses := dict(send_long(server, 12)), flush=True)
            assert statuses == {status: 12}
        assert server.http.get("/health").status_code == 200


def stall(server, chance):
    """A client that goes quiet at some stage. The server must be the one to hang up."""
    speech = json.dumps({"input": ". ".join(REPLIES), "response_format": "pcm"}).encode()
    begin = chance.choice(
        [
            lambda: connection(server),
            lambda: connection(server, b"POST /v1/turns HT"),
            lambda: raw_request(server, LONG[:9000], stated=len(LONG)),
            lambda: raw_post(server, "/v1/audio/speech", "application/json", speech),
        ]
    )
    with begin() as client, suppress(ConnectionError):
        if client.recv(12) == b"HTTP/1.1 200":
            time.sleep(30)  # by now the buffers are full, and the limit has passed
        received = b"".join(iter(lambda: client.recv(1 << 16), b""))
        assert not received.endswith(b"0\r\n\r\n"), "the whole answer waited for it"


def enrol(http, name, sets):
    started = http.post("/v1/enrollments", json={"name": name, "challenge": False})
    if started.status_code == 409:
        return
    for audio in sets:
        http.post(
            f"/v1/enrollments/{started.json()['id']}/sets", files={"file": wav(audio)}
        ).raise_for_status()


def act(server, seed):
    chance, http = random.Random(seed), server.http
    (kind,) = chance.choices(list(KINDS), KINDS.values())
    clip = chance.choice(SPOKEN)
    content = wav(audio_of(clip).cut(Span(0, chance.uniform(1, 5))))
    if kind == "turn":
        turn = http.post("/v1/turns", files={"file": content}).raise_for_status().json()
        assert not turn["errors"]
        who = "owner" if clip.speaker in dict(PEOPLE) else "stranger"
        name = turn["speaker"]["name"]
        return f"{who}, " + {None: "unnamed", clip.speaker: "named"}.get(name, "misnamed")
    if kind == "reply":
        http.post("/v1/audio/speech", json={"input": chance.choice(REPLIES)}).raise_for_status()
    elif kind == "long":
        assert send_long(server, 3) == {200: 3}
    elif kind == "stall":
        stall(server, chance)
    elif kind == "bad":
        assert (
            http.post("/v1/turns", files={"file": content[: chance.randrange(40)]}).status_code
            == 400
        )
    elif kind == "enrolment":
        name, sets = chance.choice(VISITORS)
        enrol(http, name, sets[: chance.choice([2, 5])])
        http.delete(f"/v1/profiles/{name}")
    elif chance.random() < 0.3:
        with http.stream("POST", "/v1/audio/speech", json={"input": ". ".join(REPLIES)}):
            pass
    else:
        request = http.build_request("POST", "/v1/turns", files={"file": content})
        head = "".join(f"{key}: {value}\r\n" for key, value in request.headers.items())
        with socket.create_connection(
            ("127.0.0.1", server.port), chance.uniform(0.001, 0.06)
        ) as client:
            try:
                client.sendall(f"POST /v1/turns HTTP/1.1\r\n{head}\r\n".encode() + request.read())
                client.recv(1)
            except TimeoutError:
                pass
    return kind


def holdings(pid):
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return (
        int(status["VmRSS"].split()[0]) >> 10,
        int(status["Threads"]),
        len(os.listdir(f"/proc/{pid}/fd")),
    )


def main(count):
    outcomes, held = Counter(), []
    settings = {"ENROLMENT__IDLE_SECONDS": 10, "SERVE__IDLE_SECONDS": IDLE_SECONDS}
    with TemporaryDirectory() as home, served(home, **settings) as server:
        cap(server, MIXED_CAP)
        server.http.headers.update(server.key)
        for name, sets in PEOPLE:
            enrol(server.http, name, sets)
        with ThreadPoolExecutor(CLIENTS) as clients:
            for number in range(ROUNDS):
                outcomes.update(
                    clients.map(lambda seed: act(server, seed), range(number, count, ROUNDS))
                )
                eventually(lambda: not active(server, "jobs"))
                send_long(server, 1)  # so that every round is measured after memory was given back
                time.sleep(5)
                held.append(holdings(server.process.pid))
                print("{} MiB, {} threads, {} descriptors".format(*held[-1]), flush=True)
    print(dict(sorted(outcomes.items())))
    (memory, threads, files), last = held[ROUNDS // 2 - 1], held[-1]
    assert last[0] <= 1.05 * memory, "memory still grows"
    assert last[1] <= threads + CLIENTS, "threads still grow"
    assert last[2] <= files + CLIENTS, "descriptors still grow"
    strangers = outcomes["stranger, misnamed"] + outcomes["stranger, unnamed"]
    assert outcomes["stranger, misnamed"] + outcomes["owner, misnamed"] <= 0.01 * strangers


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000, help="0 for the floods alone")
    count = parser.parse_args().count
    flood()
    if count:
        main(count)
