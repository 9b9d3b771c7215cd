"""Speech that begins just after a reply does, before the echo of that reply has been learnt."""

from contextlib import contextmanager

import numpy as np
from barge_in import ECHOES, REPLY, levelled, room_of
from corpus import audio_of, clips, seconds_of, size_and_parts, spread, trimmed, word_error_percent
from figures import publish, table
from room import room
from timing import household

from voxken import HeardTurn, Interrupted, ReplyEnded, ReplySoftened
from voxken.core.audio import Span

COUNT = 12
EARLIER_REPLY = "It will be cloudy this morning, with light rain after lunch."


@contextmanager
def replying(voice, question, echo, number, is_later):
    """A room in which a reply has just begun, with only that reply's events in its log."""
    replies = [REPLY, REPLY, EARLIER_REPLY][: 2 + is_later]
    with room(voice, **echo, **room_of(100 + number), reply=lambda _: replies.pop()) as kitchen:

        def ask():
            kitchen.stream.push(np.resize(levelled(question).samples, 23 * 1024))
            kitchen.stream.commit()
            kitchen.wait_for(ReplyEnded)

        if is_later:
            ask()
            kitchen.wait(6)
            kitchen.restart_player(np.random.default_rng(number).uniform(-500, 500))
        ask()
        kitchen.log.clear()
        yield kitchen


def heard_of(kitchen, speech, number):
    kitchen.wait(0.1 + number % 6 / 10)
    kitchen.hear(speech)
    kitchen.wait(1.8)
    return " ".join(heard.turn.text for heard in kitchen.all(HeardTurn))


def cells(voice, pairs, echo, is_later):
    expected, heard, softened, ended = [], [], 0, 0
    for number, (question, speech) in enumerate(pairs):
        expected.append(voice.turn(speech, language="en").text)
        with replying(voice, question, echo, number, is_later) as kitchen:
            heard.append(heard_of(kitchen, speech, number))
        with replying(voice, question, echo, number, is_later) as kitchen:
            kitchen.wait(3)
        softened += bool(kitchen.all(ReplySoftened))
        ended += bool(kitchen.all(Interrupted))
    return f"{word_error_percent(expected, heard):.0f}", f"{softened}; {ended}"


def speech_pairs(voice, count):
    """Two sentences by each speaker: a question, and one that goes on from it."""
    every = clips("english", "test") + clips("accents", "test")
    for clip in spread([c for c in every if 2 < seconds_of(c) < 4], count):
        other = next(c for c in every if c.speaker == clip.speaker and c is not clip)
        question = trimmed(voice, audio_of(other)).cut(Span(0, 1.5))
        yield question, levelled(trimmed(voice, audio_of(clip)))


def rows(voice, count):
    pairs = list(speech_pairs(voice, count))
    for label, is_later in ("first", False), ("later", True):
        errors, false = zip(
            *(cells(voice, pairs, e, is_later) for e in ECHOES.values()), strict=True
        )
        yield f"Words changed or lost over a {label} reply, %", *errors
        yield f"Of {len(pairs)} {label} replies, their own echo softens; ends", *false


if __name__ == "__main__":
    size, _ = size_and_parts(__doc__)
    with household() as opened:
        publish("continuations", table(["", *ECHOES], rows(opened, size(COUNT))))
