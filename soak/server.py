"""Mixed turns, enrolments, replies and cancels through the server, watching what it holds."""

import argparse
import os
import random
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import audio_of, clips, enrolment_sets
from serving import active, served
from sounds import encoded, eventually

from voxken.core.audio import Span

REPLIES = (
    (Path(__file__).parent.parent / "benchmarks/replies.txt")
    .read_text()
    .strip()
    .replace("\n", " ")
    .split(". ")
)
KINDS = {"turn": 900, "cancel": 50, "reply": 35, "bad": 12, "enrolment": 3}
ROUNDS, CLIENTS = 10, 3
PEOPLE = [*list(enrolment_sets("en").items())[:3], *list(enrolment_sets("ko").items())[:2]]
# Two voices that come and go. They never speak a turn, so any turn with their name is wrong.
VISITORS = list(enrolment_sets("en").items())[3:5]
SPOKEN = [
    clip
    for folder in ("english", "korean")
    for clip in clips(folder, "test", "stranger")
    if clip.speaker not in dict(VISITORS)
]


def wav(audio):
    return encoded(audio, "wav", "pcm_s16le")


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
    with TemporaryDirectory() as home, served(home, ENROLMENT__IDLE_SECONDS=10) as server:
        server.http.headers.update(server.key)
        for name, sets in PEOPLE:
            enrol(server.http, name, sets)
        with ThreadPoolExecutor(CLIENTS) as clients:
            for number in range(ROUNDS):
                outcomes.update(
                    clients.map(lambda seed: act(server, seed), range(number, count, ROUNDS))
                )
                eventually(lambda: not active(server, "jobs"))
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
    parser.add_argument("--count", type=int, default=10_000)
    main(parser.parse_args().count)
