from itertools import groupby, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import Segment
from voxken.core.audio import Span
from voxken.core.engines import Word
from voxken.interfaces.subtitles import columns, cues_of

SPEAKERS = ("Al", "민아", "Speaker 12", "", "Maximiliana " * 6, "가" * 40)
ODD_WORDS = (" the", " so,", " done.", " 안녕하세요", "持", "。", " " + "x" * 95, " a\n\nb", " ")
texts = st.sampled_from(ODD_WORDS) | st.text("abc", min_size=1, max_size=12).map(" {}".format)
# The pause before a word, which is negative where voices overlap, and its length.
timings = st.tuples(
    st.sampled_from([0, 0, 0, 0.1, 0.7, 4, -0.4]), st.sampled_from([0, 0.02, 0.3, 9])
)
turns = st.tuples(
    st.sampled_from(SPEAKERS), st.lists(st.tuples(texts, timings), min_size=1, max_size=30)
)


@st.composite
def recordings(draw):
    segments, time = [], 1.0
    for speaker, said in draw(st.lists(turns, max_size=6)):
        words = []
        for text, (pause, seconds) in said:
            start = max(0, time + pause)
            words.append(Word(text, Span(start, time := start + seconds)))
        segments.append(Segment(tuple(words), "en", speaker))
    return segments


def said(speaker, text, start=0.0, pace=0.3):
    words = enumerate(text.split())
    timed = (Word(f" {w}", Span(start + n * pace, start + (n + 1) * pace)) for n, w in words)
    return Segment(tuple(timed), "en", speaker)


def letters(texts):
    return "".join("".join(texts).split())


@given(recordings(), st.booleans())
def test_every_cue_fits_and_can_be_read(segments, names):
    cues = cues_of(segments, names=names)
    for cue in cues:
        assert len(cue.lines) in (1, 2)
        assert all(0 < columns(line) <= 42 and "\n" not in line for line in cue.lines)
        assert 0 < round(cue.span.seconds, 3) <= 7
    for cue, following in pairwise(cues):
        assert cue.span.end <= following.span.start
        assert round(cue.span.seconds, 3) >= 1 or cue.span.end == following.span.start
    assert not cues or round(cues[-1].span.seconds, 3) >= 1


@given(recordings())
def test_no_word_is_lost_or_given_to_another(segments):
    def by_speaker(items, text):
        runs = groupby(filter(text, items), lambda item: item.speaker)
        return [(speaker, letters(map(text, own))) for speaker, own in runs]

    cues = cues_of(segments, names=False)
    assert by_speaker(cues, lambda cue: "".join(cue.lines)) == by_speaker(
        segments, lambda s: s.text
    )


@given(recordings())
def test_the_name_shows_exactly_when_the_speaker_changes(segments):
    cues = cues_of(segments)
    for before, cue in zip([None, *(cue.speaker for cue in cues)], cues, strict=False):
        text = " ".join(cue.lines)
        assert (":" in text) == (cue.speaker not in (before, ""))
        assert ":" not in text or (text.startswith(cue.speaker[:10]) and not text.endswith(":"))


def test_cues_and_lines_break_at_clause_marks():
    text = (
        "When the rain finally stopped on Sunday, we walked down to the old harbour, "
        "where Mr. Hale was waiting with the boat."
    )
    assert [cue.lines for cue in cues_of([said("Al", text)], names=False)] == [
        ("When the rain finally stopped on Sunday,", "we walked down to the old harbour,"),
        ("where Mr. Hale was waiting with the boat.",),
    ]


def test_a_korean_line_holds_half_as_many_characters():
    (cue,) = cues_of([said("민아", "오늘은 날씨가 맑고 따뜻하니까, 공원에 산책하러 갑시다.")])
    assert cue.lines == ("민아: 오늘은 날씨가 맑고 따뜻하니까,", "공원에 산책하러 갑시다.")


def test_quick_short_sentences_share_a_cue_and_a_lone_word_stays_up():
    cues = cues_of([said("Al", "Yes."), said("Al", "Good.", 0.4), said("Bo", "No.", 5)])
    assert [(cue.lines, cue.span) for cue in cues] == [
        (("Al: Yes. Good.",), Span(0, 1)),
        (("Bo: No.",), Span(5, 6)),
    ]


@pytest.mark.parametrize("pause", [2, 30])
def test_words_do_not_show_long_before_they_are_said(pause):
    cues = cues_of([said("Al", "I think"), said("Al", "we should go.", 0.6 + pause)])
    assert [cue.span.start for cue in cues] == [0, 0.6 + pause]
