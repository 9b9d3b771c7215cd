import numpy as np
import pytest
from sounds import fan, load, sets_of, silence, turn_of

from voxken import Cancelled, CancelToken
from voxken.core.audio import joined
from voxken.evaluation.diarization_error import read_rttm, wrong_and_spoken_seconds


def dialogue():
    lines = [line for pair in zip(sets_of("linda"), sets_of("john"), strict=True) for line in pair]
    return [*lines[:4], turn_of("cori"), silence(40), *lines[4:], turn_of("cori")]


def test_each_line_goes_to_its_speaker_at_its_time(household):
    parts, progress = dialogue(), []
    result = household.transcribe(joined(parts), on_progress=progress.append)
    pair = ["Linda", "John"]
    assert [s.speaker for s in result.segments] == [*pair * 2, "Speaker 1", *pair * 3, "Speaker 1"]
    edges = np.cumsum([0, *(part.seconds for part in parts)])
    spans = [(edges[n], edges[n + 1]) for n, part in enumerate(parts) if part.rms]
    for segment, (start, end) in zip(result.segments, spans, strict=True):
        assert start - 0.1 <= segment.start < start + 0.7
        assert end - 1 < segment.end <= end + 0.1
    assert progress == sorted(progress)
    assert progress[-1] == pytest.approx(edges[-1]) == result.duration


@pytest.mark.parametrize("audio", [silence(0), silence(70), fan(40)])
def test_a_recording_without_speech_has_no_segments(household, audio):
    result = household.transcribe(audio)
    assert (result.segments, result.activity) == ((), ())


def test_a_cancel_stops_it(household):
    cancel = CancelToken()
    with pytest.raises(Cancelled):
        household.transcribe(joined(dialogue()), on_progress=lambda _: cancel.set(), cancel=cancel)


def test_real_meetings_are_diarized_and_nobody_is_misnamed(real_household, corpus):
    totals = np.zeros(2)
    for clip in corpus("conversations", "conversation"):
        result = real_household.transcribe(load(clip.path), language="en")
        assert all(segment.voice_id is None for segment in result.segments)
        totals += wrong_and_spoken_seconds(
            read_rttm(clip.path.with_suffix(".rttm")), result.activity
        )
    assert totals[0] / totals[1] < 0.45
