import numpy as np
import pytest
from sounds import RATE, load

from voxken import HeardTurn
from voxken.audio.speech import find_speech
from voxken.core.audio import Span
from voxken.engines.vad.loading import load_detector
from voxken.speakers.augment import reverberated, with_noise


def named(clips, stem):
    return load(next(clip.path for clip in clips if clip.path.stem == stem)).samples


def live_texts(voice, samples):
    with voice.stream(realtime=False, partials=False) as stream:
        stream.push(samples)
        stream.end()
        return [event.turn.text for event in stream if isinstance(event, HeardTurn)]


def test_a_childs_far_command_has_words(household, corpus, sources):
    detector, rooms, noises = (
        load_detector(sources),
        corpus("rooms", "room"),
        corpus("noise", "noise"),
    )
    texts = []
    for n, clip in enumerate(corpus("children", "test")[::5][:40]):
        audio = load(clip.path)
        command = audio.cut(Span(0, 1).shifted(find_speech(audio, detector).voiced()[0].start))
        wet = reverberated(command, load(rooms[n % len(rooms)].path).samples)
        texts.append(household.turn(with_noise(wet, load(noises[n].path).samples, 15)).text)
    assert texts.count("") <= 5


@pytest.mark.parametrize("stem", ["dog-1-32318-A", "dog-5-212454-A", "sneeze-3-142605-A"])
@pytest.mark.parametrize("lead_in", [0, RATE])
def test_a_bark_or_a_sneeze_is_no_turn_in_a_stream(household, corpus, stem, lead_in):
    assert live_texts(household, np.pad(named(corpus("noise", "noise"), stem), lead_in)) == []


@pytest.mark.parametrize("before", [0, 3000])
def test_silence_around_a_word_adds_no_thanks(household, corpus, before):
    word = np.pad(named(corpus("commands", "test"), "on-97f4c236-2"), (before, RATE // 2))
    texts = [household.turn(word, RATE).text, *live_texts(household, word)]
    assert [text.lower().strip(".") for text in texts] == ["on", "on"]
