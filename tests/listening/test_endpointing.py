import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voxken.core.audio import Span
from voxken.core.live import ListenOptions
from voxken.listening.endpointing import Change, Endpointer

STEP = 0.032


def turns_of(probabilities, **options):
    """Each turn's first and last frame, the frame that ended it, and the most frames ever held."""
    points, turns, early, most = Endpointer(ListenOptions(**options), STEP), [], None, 0
    for number, probability in enumerate(probabilities):
        change = points.push(np.full(512, number, np.float32), probability)
        most = max(most, round((points.now - points.start) / STEP))
        if change is Change.PAUSED:
            early = Span(points.start, points.end)
        if change is Change.TOO_LONG:
            points.cut(points.now - 1)
        if change is Change.ENDED:
            assert early == Span(points.start, points.end)
            frames = points.speech(early).audio.samples[::512]
            assert (np.diff(frames) == 1).all()
            turns.append((frames[0], frames[-1], number))
            points.finish()
    return turns, most


def test_a_turn_keeps_its_lead_in_and_ends_after_the_pause():
    assert turns_of([0] * 50 + [0.9] * 7 + [0] * 30)[0] == [(38, 62, 75)]


def test_a_click_is_no_turn_and_a_word_at_the_very_start_is():
    assert turns_of([0, 0.9, 0.9] + [0] * 40)[0] == []
    assert turns_of([0.9] * 6 + [0] * 40)[0] == [(0, 11, 24)]


def test_doubt_carries_speech_on_but_neither_starts_it_nor_lasts_for_ever():
    assert turns_of([0.3] * 99)[0] == []
    assert len(turns_of([0.9] * 5 + [0.2] * 15 + [0] * 15 + [0.9] * 5 + [0] * 20)[0]) == 1
    assert len(turns_of([0.9] * 5 + [0.2] * 60)[0]) == 1


@given(st.lists(st.tuples(st.sampled_from([0, 0.2, 0.9]), st.integers(1, 120)), max_size=30))
def test_turns_never_overlap_and_little_is_held(runs):
    turns, most = turns_of(
        [probability for probability, count in runs for _ in range(count)], longest_turn=3
    )
    edges = [edge for first, last, _ in turns for edge in (first, last)]
    assert edges == sorted(set(edges))
    assert most <= 3 / STEP + 2 * 19 + 1
