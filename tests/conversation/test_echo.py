import numpy as np
import pytest
from sounds import hiss, turn_of

from voxken.conversation.echo import EchoCanceller
from voxken.core.audio import Audio
from voxken.core.speech import Sound

RATE = 16_000


@pytest.mark.parametrize("played_at", [0.25, 1], ids=["softened", "gain ignored"])
def test_a_person_who_is_softer_than_the_echo_comes_through_whole(played_at):
    far = np.resize(turn_of("linda").samples, 4 * RATE)
    response = np.pad(hiss(0.2, 0.05).samples * np.exp(-np.arange(3200) / 600), (1500, 0))
    gains = np.where(np.arange(len(far)) < 2.5 * RATE, 1, played_at)
    echo = np.convolve(gains * far, response)[: len(far)]
    person = Audio(turn_of("john").samples[RATE : 2 * RATE])
    person = person.scaled(echo[: 2 * RATE].std() / 2 / person.rms).samples
    near = (echo + np.pad(person, (3 * RATE, 0)) + hiss(4, 3e-4).samples).astype(np.float32)

    canceller = EchoCanceller()
    canceller.play(Sound(far, RATE))
    _, before = canceller.cleaned(near[: 5 * RATE // 2])
    canceller.gain = 0.25
    heard, gated = (samples[-RATE:] for samples in canceller.cleaned(near[5 * RATE // 2 :]))

    assert before.std() < echo.std() / 30
    assert (heard - person).std() < person.std() / 5
    assert gated.std() > person.std() / 2
