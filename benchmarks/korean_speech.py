"""Korean replies: what Whisper `small` hears in them, and how soon their audio begins.

    python benchmarks/korean_speech.py [errors|latency] [VOICE]

The voice and its phonemes were chosen on the clips of `korean` whose role is not "test".
"""

import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, clips, error_percent, print_row, spread

from voxken import Voxken

SENTENCES = 100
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


def held_out():
    """Every sentence of `korean_rooms` once, and the rest evenly from `korean`."""
    rooms = list({clip.text: clip for clip in clips("korean_rooms", "enrol", "test")}.values())
    return {
        "korean_rooms": rooms,
        "korean": spread(clips("korean", "test"), SENTENCES - len(rooms)),
    }


def errors(voxken, voice):
    def heard(text):
        reply = voxken.say(text, voice=voice)
        samples = np.concatenate([chunk.samples for chunk in reply])
        return voxken.turn(samples, reply.sample_rate, language="ko").text

    sets = held_out()
    sets["both"] = every = [clip for chosen in sets.values() for clip in chosen]
    ours = {clip: heard(clip.text) for clip in every}
    people = {clip: voxken.turn(audio_of(clip), language="ko").text for clip in every}
    print_row("Sentences", "Count", f"CER %, {voice}", "CER %, the people's own recordings")
    for name, chosen in sets.items():
        rates = (error_percent(chosen, [texts[c] for c in chosen]) for texts in (ours, people))
        print_row(name, len(chosen), *(f"{rate:.1f}" for rate in rates))


def latency(voxken, voice):
    def first_audio(text, voice):
        start = time.perf_counter()
        next(reply := voxken.say(text, voice=voice))
        seconds = time.perf_counter() - start
        list(reply)
        return seconds

    rounds = [[first_audio(en, None), first_audio(ko, voice)] for en, ko in REPLIES * 3]
    print_row("Measure", "English", "Korean")
    medians = 1000 * np.median(rounds[len(REPLIES) :], axis=0)  # the first round warms up
    print_row("First audio, median ms", *(f"{median:.0f}" for median in medians))


def main(only=None, voice="kf_blend"):
    with TemporaryDirectory() as home, Voxken(home, settings={"model": "small"}) as voxken:
        for measure in (latency, errors):
            if only in (None, measure.__name__):
                measure(voxken, voice)


if __name__ == "__main__":
    main(*sys.argv[1:])
