"""Korean replies: what Whisper `small` hears in them, and how soon their audio begins.

The voice and its phonemes were chosen on the clips of `korean` whose role is not "test".
"""

import time
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, clips, error_percent, size_and_parts, spread
from figures import publish, table

from voxken import Voxken

SENTENCES, VOICES = 100, ("kf_blend", "km_blend")
# The same replies in both languages.
REPLIES = [
    ("The kitchen light is off.", "부엌 불을 껐어요."),
    ("Sure, the timer is set for 10 minutes.", "네, 타이머를 10분으로 맞췄어요."),
    ("It is 3:30 in the afternoon.", "지금은 오후 3시 30분이에요."),
    ("Tomorrow it will rain, so take an umbrella.", "내일은 비가 오니까, 우산을 챙기세요."),
    ("The front door is locked.", "현관문이 잠겨 있어요."),
    ("You have two meetings today.", "오늘은 회의가 두 개 있어요."),
    ("Good morning. Did you sleep well?", "좋은 아침이에요. 잘 잤어요?"),
    ("I added milk to the shopping list.", "장보기 목록에 우유를 추가했어요."),
]


def held_out(sized):
    """Every sentence of `korean_rooms` once, and the rest evenly from `korean`."""
    rooms = list({clip.text: clip for clip in clips("korean_rooms", "enrol", "test")}.values())
    return {
        "`korean_rooms`": rooms[: sized(len(rooms))],
        "`korean`": spread(clips("korean", "test"), sized(SENTENCES - len(rooms))),
    }


def errors(voxken, sized):
    def heard(text, voice):
        reply = voxken.say(text, voice=voice)
        samples = np.concatenate([chunk.samples for chunk in reply])
        return voxken.turn(samples, reply.sample_rate, language="ko").text

    sets = held_out(sized)
    every = [clip for chosen in sets.values() for clip in chosen]
    sets[f"All {len(every)}"] = every
    columns = [{clip: heard(clip.text, voice) for clip in every} for voice in VOICES]
    columns.append({clip: voxken.turn(audio_of(clip), language="ko").text for clip in every})
    rows = [
        (name, *(f"{error_percent(own, [texts[c] for c in own]):.1f}%" for texts in columns))
        for name, own in sets.items()
    ]
    return table(("Sentences", *(f"`{v}`" for v in VOICES), "The people's own recordings"), rows)


def latency(voxken, sized):
    def first_audio(text, voice):
        start = time.perf_counter()
        next(reply := voxken.say(text, voice=voice))
        seconds = time.perf_counter() - start
        list(reply)
        return seconds

    replies = REPLIES[: sized(len(REPLIES))]
    rounds = [[first_audio(en, None), first_audio(ko, VOICES[0])] for en, ko in replies * 3]
    english, korean = 1000 * np.median(rounds[len(replies) :], axis=0)  # the first round warms up
    return (
        f"The first audio comes after {korean:.0f} ms, against {english:.0f} ms for the same "
        "replies in English."
    )


if __name__ == "__main__":
    size, parts = size_and_parts(__doc__, errors, latency)
    with TemporaryDirectory() as home, Voxken(home, settings={"model": "small"}) as opened:
        publish("korean-speech", *(part(opened, size) for part in parts))
