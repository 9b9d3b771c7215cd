"""What ends a reply and what does not, in simulated rooms and in the stream's own time."""

from itertools import product

import numpy as np
from corpus import audio_of, clips, dev_other, enrolment_sets, size_and_parts, spread, trimmed
from figures import publish, table
from live import RATE
from live import room as quiet
from room import room
from timing import household
from wake import KOKORO, PIPER, spoken

from voxken import Interrupted, ReplyEnded
from voxken.core.audio import Span

ECHOES = {
    "No echo": {"echo": 0.0},
    "Echo at -15 dB": {"echo": 0.18},
    "Echo at -3 dB": {"echo": 0.7},
    "The same, distorted": {"echo": 0.7, "distorts": True},
}
LEVEL = 0.07  # the RMS of people's speech, which is about that of a reply
REPLY = (
    "Put the rice in a pan with twice as much water, and bring it to the boil. "
    "Then cover it, and leave it on a low heat for twelve minutes."
)


def levelled(audio, gain=1.0):
    return audio.scaled(gain * LEVEL / audio.rms)


def room_of(seed):
    """A response with 0.2 to 0.6 s of reverberation, and 50 to 200 ms of delay in the devices."""
    random = np.random.default_rng(seed)
    response = random.standard_normal(RATE) * 10 ** (
        -3 * np.arange(RATE) / RATE / random.uniform(0.2, 0.6)
    )
    response[0] = np.linalg.norm(response) * random.uniform(0.5, 2)
    return {"response": response, "delay": int(RATE * random.uniform(0.05, 0.2))}


def delay_of_interruption(voice, sound, echo, number):
    """From the end of `sound`, which comes 1 to 3 s into the reply to an enrolled person."""
    owner = next(iter(enrolment_sets("en")))
    question = trimmed(
        voice, audio_of(next(c for c in clips("english", "test") if c.speaker == owner))
    )
    with room(voice, **echo, **room_of(number), reply=lambda _: REPLY) as kitchen:
        kitchen.stream.push(levelled(question.cut(Span(0, 1.5))).samples[: 23 * 1024])
        kitchen.stream.commit()
        kitchen.wait_for(ReplyEnded)
        kitchen.wait(1 + number % 5 / 2)
        start = kitchen.now
        kitchen.hear(sound)
        kitchen.wait(0.5 if kitchen.all(Interrupted) else 1.7)
        return min(kitchen.times(Interrupted), default=np.inf) - start - sound.seconds


def sounds(voice):
    """For each row: the sounds, their gain, and how many to try."""

    def words(*texts):
        return [trimmed(voice, audio_of(c)) for c in clips("commands", "test") if c.text in texts]

    def synthetic(text):
        """Not in the voice of the reply, which is the first of Kokoro's."""
        voices = [*product(["piper"], PIPER[2:]), *product(["kokoro"], KOKORO[1:])]
        return [trimmed(voice, spoken(voice, text, "en", *name)) for name in voices]

    def first(seconds, audio):
        onset = np.argmax(np.abs(audio.samples) > np.abs(audio.samples).max() / 10) / RATE
        return audio.cut(Span(onset, onset + seconds))

    enrolled = {profile.name for profile in voice.profiles.list()}
    talk = [c for c in dev_other() if c.speaker not in enrolled and audio_of(c).seconds > 5]
    talk = [first(4.5, audio_of(clip)) for clip in spread(talk[1:-1], 10)]
    noises = [first(2, audio_of(clip)) for clip in clips("noise", "noise")[1:-1]]
    return {
        '"Stop" ends the reply within 0.5 s of the word': (
            words("stop") + synthetic("Stop!"),
            1,
            15,
        ),
        "The reply outlives a backchannel": (words("yes", "right", "wow"), 1, 6),
        "It outlives a noise": (noises, 1, 6),
        "It outlives a stranger's talk at -10 dB": (talk, 0.3, 4),
        "It outlives a stranger's talk as loud as the user's": (talk, 1, 8),
        "It outlives its own echo": ([quiet(2)] * 40, 0.004, 4),
    }


def rows(voice, size):
    for kind, (every, gain, count) in sounds(voice).items():
        cells = []
        for echo in ECHOES.values():
            delays = [
                delay_of_interruption(voice, levelled(sound, gain), echo, number)
                for number, sound in enumerate(spread(every, size(count)))
            ]
            right = sum(delay <= 0.5 if "Stop" in kind else delay == np.inf for delay in delays)
            cells.append(f"{right} of {len(delays)}")
        yield kind, *cells


if __name__ == "__main__":
    size, _ = size_and_parts(__doc__)
    with household() as opened:
        publish("barge-in", table(["", *ECHOES], rows(opened, size)))
