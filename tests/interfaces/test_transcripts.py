import io

import av
import pytest

from voxken import InvalidInput, Segment, Transcription
from voxken.core.audio import Span
from voxken.core.engines import Word
from voxken.interfaces.transcripts import FORMATS, writer

NAME = "<i>Al --> & {\\an8}"
WORDS = tuple(Word(f" word{n}", Span(3599.9996 + n, 3600.5 + n)) for n in range(20))
RESULT = Transcription(4000, (Segment(WORDS, "en", NAME),), ((Span(1, 2.5), NAME),))


@pytest.mark.parametrize(("form", "demuxer"), [("srt", "srt"), ("vtt", "webvtt")])
def test_ffmpeg_reads_the_subtitles_and_a_name_stays_text(form, demuxer):
    with av.open(io.BytesIO(FORMATS[form](RESULT, "talk").encode()), format=demuxer) as file:
        cues = [(float(p.pts * p.time_base), bytes(p).decode()) for p in file.demux() if p.size]
    assert (len(cues), cues[0][0]) == (3, 3600)
    assert sum(text.count("word") for _, text in cues) == 20
    assert not any("<i>" in text or "-->" in text for _, text in cues)


@pytest.mark.parametrize("form", ["text", "srt", "vtt"])
def test_names_can_be_left_out(form):
    assert "Al" in FORMATS[form](RESULT, "talk")
    unnamed = writer(form, names=False)(RESULT, "talk")
    assert ("Al" in unnamed, unnamed.count("word")) == (False, 20)


@pytest.mark.parametrize("form", ["json", "rttm"])
def test_a_format_that_must_name_the_speakers_says_so(form):
    with pytest.raises(InvalidInput, match="srt"):
        writer(form, names=False)


def test_rttm_has_ten_fields_whatever_the_names():
    fields = FORMATS["rttm"](RESULT, "my talk").split()
    assert (len(fields), fields[1], fields[3:5]) == (10, "my_talk", ["1.000", "1.500"])
