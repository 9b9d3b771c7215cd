"""A spoken conversation: the wait for a reply, and answers that come too early."""

import time
from itertools import cycle
from unittest.mock import patch

import numpy as np
from corpus import audio_of, clips, end_of_speech, size_and_parts, spread
from figures import bullets, publish, publish_inline, table
from live import in_real_time
from live import room as quiet
from room import chat_endpoint, room
from speech import REPLIES
from timing import household

from voxken import HeardTurn, ReplyAudio
from voxken.core.audio import Span, joined

ENDPOINTS = {"With a chat endpoint that answers at once": 0.0, "With one that takes 300 ms": 0.3}


def timed_orders(size):
    return list(zip(map(audio_of, spread(clips("orders", "test"), size(12))), cycle(REPLIES)))


def latency_table(waits):
    """`waits` has the seconds for each of `ENDPOINTS`."""
    rows = (
        (
            name,
            len(own),
            *(f"{1000 * wait:.0f}" for wait in np.percentile(own, [50, 90], method="nearest")),
        )
        for name, own in zip(ENDPOINTS, waits, strict=True)
    )
    return table(["End of speech to the first reply audio", "n", "P50 ms", "P90 ms"], rows)


def early_answers(count_turns, size):
    """Each clip is one person's whole turn, so a second turn means that the first ended early."""
    for folder, count in ("orders", 100), ("korean_rooms", 40):
        chosen = spread(clips(folder, "test", "enrol"), size(count))
        counts = [count_turns(audio_of(clip)) for clip in chosen]
        yield (
            f"Of {len(chosen)} `{folder}`, {sum(count > 1 for count in counts)} were answered "
            f"before they were finished, and {counts.count(0)} made no turn."
        )


def wait_for_reply(voice, audio, url):
    """Only the last second of the speech comes in real time; the rest is heard beforehand."""
    end, sounded = end_of_speech(voice, audio), []
    cut = max(0, end - 1)

    def note(event):
        if isinstance(event, ReplyAudio):
            sounded.append(time.perf_counter())

    with (
        patch("voxken.listening.stream._JITTER", 600),
        voice.stream(reply=url, on_event=note, partials=False) as stream,
    ):
        stream.push(audio.cut(Span(0, cut)).samples)
        stream._audio.put(lambda: sounded.append(0))
        while not sounded:
            time.sleep(0.01)
        rest = joined([audio.cut(Span(cut, audio.seconds)), quiet(4)])
        limit = time.perf_counter() + end - cut
        ended = in_real_time(stream, rest, lambda: sounded[-1] > limit) + end - cut
    return min((at - ended for at in sounded if at > ended), default=np.inf)


def latency(voice, size):
    waits = [[] for _ in ENDPOINTS]
    for audio, reply in timed_orders(size):
        for own, delay in zip(waits, ENDPOINTS.values(), strict=True):
            with chat_endpoint(lambda _, text=reply: text, delay) as chat:
                own.append(wait_for_reply(voice, audio, chat.url))
    publish("live-latency", latency_table(waits))
    publish_inline("reply-ms", f"{1000 * np.percentile(waits[0], 50, method='nearest'):.0f}")


def early(voice, size):
    def count_turns(audio):
        with room(voice, reply=chat.url, close_on_owner=False) as kitchen:
            kitchen.stream.push(audio.samples)
            kitchen.stream.end()
            return sum(isinstance(event, HeardTurn) for event in kitchen.stream)

    with chat_endpoint(lambda _: "") as chat:
        publish("live-early", bullets(*early_answers(count_turns, size)))


if __name__ == "__main__":
    size, parts = size_and_parts(__doc__, latency, early)
    with household() as opened:
        opened.warm(speech=True)
        for part in parts:
            part(opened, size)
