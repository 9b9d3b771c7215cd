"""A spoken conversation: the wait for a reply, answers that come too early, and barge-in."""

import argparse
import time
from unittest.mock import patch

import numpy as np
from corpus import (
    audio_of,
    clips,
    dev_other,
    end_of_speech,
    enrolment_sets,
    print_row,
    spread,
    trimmed,
)
from live import RATE, household, in_real_time
from live import room as quiet
from room import LONG_REPLY, chat_endpoint, room
from sounds import spoken
from speech import REPLIES

from voxken import HeardTurn, Interrupted, ReplyAudio, ReplyEnded
from voxken.core.audio import Span, joined

ECHOES = {"no echo": 0.0, "echo near -15 dB": 0.18, "echo near -3 dB": 0.7}
LEVEL = 0.07  # the RMS of people's speech, which is about that of a reply
ORDERS = clips("orders", "test")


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
    print_row("End of speech to first reply audio", "n", "P50 ms", "P90 ms")
    for delay in (0.0, 0.3):
        waits = []
        for number, clip in enumerate(spread(ORDERS, round(12 * size))):
            with chat_endpoint(lambda _, n=number: REPLIES[n % len(REPLIES)], delay) as chat:
                waits.append(1000 * wait_for_reply(voice, audio_of(clip), chat.url))
        figures = np.percentile(waits, [50, 90], method="nearest").round()
        print_row(f"First token after {1000 * delay:.0f} ms", len(waits), *figures)


def early(voice, size):
    """A turn is answered early if more words follow. Each clip is one person's whole turn."""
    print_row("Answered before it was finished", "n", "Chat endpoint", "Command or function")
    for folder in ("orders", "korean_rooms"):
        chosen, counts = spread(clips(folder, "test", "enrol"), round(40 * size)), []
        with chat_endpoint(lambda _: "") as chat:
            for reply in (chat.url, lambda _: None):
                counts.append(0)
                for clip in chosen:
                    with room(voice, reply=reply, close_on_owner=False) as kitchen:
                        kitchen.stream.push(audio_of(clip).samples)
                        kitchen.stream.end()
                        counts[-1] += sum(isinstance(e, HeardTurn) for e in kitchen.stream) > 1
        print_row(folder, len(chosen), *counts)


def delay_of_interruption(voice, sound, echo, number):
    """From the end of `sound`, which comes 1 to 2 s into the reply to an enrolled person."""
    rooms, owner = clips("rooms", "room"), next(iter(enrolment_sets("en")))
    question = trimmed(
        voice, audio_of(next(c for c in clips("english", "test") if c.speaker == owner))
    )
    response = audio_of(rooms[number % len(rooms)]).samples
    with room(voice, echo, response, reply=lambda _: LONG_REPLY) as kitchen:
        kitchen.stream.push(levelled(question.cut(Span(0, 1.5))).samples[: 23 * 1024])
        kitchen.stream.commit()
        kitchen.wait_for(ReplyEnded)
        kitchen.wait(1 + number % 5 / 4)
        start = kitchen.now
        kitchen.hear(sound)
        kitchen.wait(0.5 if kitchen.all(Interrupted) else 1.7)
        return min(kitchen.times(Interrupted), default=np.inf) - start - sound.seconds


def levelled(audio, gain=1.0):
    return audio.scaled(gain * LEVEL / audio.rms)


def barge_in(voice, size):
    def words(*texts):
        return [trimmed(voice, audio_of(c)) for c in clips("commands", "test") if c.text in texts]

    def synthetic(*texts):
        return [trimmed(voice, spoken(t, name)) for t in texts for name in ("linda", "john")]

    def first(seconds, audio):
        onset = np.argmax(np.abs(audio.samples) > np.abs(audio.samples).max() / 10) / RATE
        return audio.cut(Span(onset, onset + seconds))

    enrolled = {profile.name for profile in voice.profiles.list()}
    talk = [c for c in dev_other() if c.speaker not in enrolled and audio_of(c).seconds > 5]
    talk = [first(4.5, audio_of(clip)) for clip in spread(talk, 12)]
    kinds = {
        '"Stop" ends the reply within 0.5 s': (words("stop") + synthetic("Stop!", "Stop it."), 1),
        "It outlives a backchannel": (words("yes", "right", "wow") + synthetic("Yeah, okay."), 1),
        "It outlives a noise": ([first(2, audio_of(c)) for c in clips("noise", "noise")], 1),
        "It outlives talk at -10 dB": (talk, 0.3),
        "It outlives talk at 0 dB": (talk, 1),
        "It outlives its own echo": ([quiet(2)] * 8, 0.004),
    }
    print_row("", "n", *ECHOES)
    for kind, (sounds, gain) in kinds.items():
        is_stop = "Stop" in kind
        chosen, counts = spread(sounds, round((8 if is_stop else 3) * size)), []
        for echo in ECHOES.values():
            delays = [
                delay_of_interruption(voice, levelled(sound, gain), echo, number)
                for number, sound in enumerate(chosen)
            ]
            counts.append(sum(delay <= 0.5 if is_stop else delay == np.inf for delay in delays))
        print_row(kind, len(chosen), *counts)


PARTS = {part.__name__: part for part in (latency, early, barge_in)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--size", type=float, default=1, help="times the usual number of clips")
    arguments = parser.parse_args()
    with household() as opened:
        for part in arguments.parts:
            PARTS[part](opened, arguments.size)
