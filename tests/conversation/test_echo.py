import numpy as np
import pytest
from sounds import hiss, turn_of

from voxken.conversation.echo import EchoCanceller
from voxken.core.audio import Audio
from voxken.core.speech import Sound

RATE = 16_000


def echo_of(far, delay):
    response = np.pad(hiss(0.2, 0.05).samples * np.exp(-np.arange(3200) / 600), (delay, 0))
    return np.convolve(far, response)[: len(far)]


def microphone(echo, person=(), at=0):
    """The person begins `at` that many samples, and talks to the end."""
    talk = np.pad(person, (at, len(echo) - at - len(person)))
    return (echo + talk + hiss(len(echo) / RATE, 3e-4).samples).astype(np.float32)


def john(rms):
    person = Audio(turn_of("john").samples[RATE : 2 * RATE])
    return person.scaled(rms / person.rms).samples


@pytest.mark.parametrize("played_at", [0.25, 1], ids=["softened", "gain ignored"])
def test_a_person_who_is_softer_than_the_echo_comes_through_whole(played_at):
    far = np.resize(turn_of("linda").samples, 4 * RATE)
    gains = np.where(np.arange(len(far)) < 2.5 * RATE, 1, played_at)
    echo = echo_of(gains * far, 1500)
    person = john(echo[: 2 * RATE].std() / 2)
    near = microphone(echo, person, 3 * RATE)

    canceller = EchoCanceller()
    canceller.play(Sound(far, RATE))
    _, before = canceller.cleaned(near[: 5 * RATE // 2])
    canceller.gain = 0.25
    heard, gated = (samples[-RATE:] for samples in canceller.cleaned(near[5 * RATE // 2 :]))

    assert before.std() < echo.std() / 30
    assert (heard - person).std() < person.std() / 5
    assert gated.std() > person.std() / 2


@pytest.mark.parametrize(("delay", "volume"), [(1500, 1), (900, 1), (2333, 2)])
def test_a_later_reply_is_subtracted_from_its_start_whatever_its_delay_and_volume(delay, volume):
    canceller, voice = EchoCanceller(), np.resize(turn_of("linda").samples, 4 * RATE)
    canceller.play(Sound(voice, RATE))
    canceller.cleaned(microphone(echo_of(np.pad(voice, (0, 2 * RATE)), 1500)))

    far = voice[RATE // 2 :][: 7 * RATE // 5]
    echo = volume * echo_of(far, delay)
    person = john(echo.std())
    canceller.play(Sound(far, RATE))
    heard, gated = canceller.cleaned(microphone(echo, person, len(far) - RATE))

    if volume == 1:  # a louder echo passes for a person until it has been matched
        assert gated[:-RATE].std() < echo.std() / 3
    assert (heard[-RATE:] - person).std() < person.std() / 3


@pytest.mark.parametrize("echo_level", [0, 0.01])
@pytest.mark.parametrize("at", [1600, 4000, 6400])
def test_a_person_who_talks_over_the_very_first_reply_is_not_taken_for_its_echo(echo_level, at):
    far, person = turn_of("linda").samples[RATE // 2 :][: RATE + at], john(0.07)
    echo = echo_of(far, 1500)
    canceller = EchoCanceller()
    canceller.play(Sound(far, RATE))
    _, gated = canceller.cleaned(microphone(echo * echo_level / echo.std(), person, at))
    assert (gated[at:] - person).std() < person.std() / 3
