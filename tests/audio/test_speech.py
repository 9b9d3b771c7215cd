from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken.audio.speech import DetectedSpeech, without_silence
from voxken.core.audio import Audio, Span

runs = st.lists(st.integers(1, 200), min_size=2, max_size=12)


def alternating(lengths, spare=0):
    """Speech, silence, speech...; each sample's value is its own place."""
    probabilities = np.concatenate(
        [np.full(n, 1 - i % 2, np.float32) for i, n in enumerate(lengths)]
    )
    audio = Audio(np.arange(len(probabilities) * 512 - spare, dtype=np.float32))
    return DetectedSpeech(audio, probabilities, np.arange(len(probabilities)), 0.032)


@given(runs, st.integers(0, 511), st.sampled_from([3.0, 10.0]))
def test_pieces_cover_the_audio_and_keep_to_the_limit(lengths, spare, longest):
    speech = alternating(lengths, spare)
    pieces = speech.pieces(longest)
    assert all(first.end == second.start for first, second in pairwise(pieces))
    assert all(0 < piece.seconds <= longest for piece in pieces)
    rejoined = np.concatenate([speech.part(piece).audio.samples for piece in pieces])
    assert np.array_equal(rejoined, speech.audio.samples)


@given(runs)
def test_shortened_speech_keeps_every_spoken_frame_and_maps_back(lengths):
    source = alternating(lengths)
    short = without_silence(source)
    assert short.probabilities.sum() == source.probabilities.sum()
    places = short.in_source(Span(0.01, short.audio.seconds - 0.01))
    assert np.array_equal(source.audio.splice(places).samples, short.audio.samples[160:-160])


def test_a_cut_falls_in_the_pause():
    assert alternating([200, 20, 200]).pieces(10)[0].end == pytest.approx(210 * 0.032, abs=0.3)
