"""A transcription as text, subtitles or RTTM."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from html import escape
from itertools import groupby

from voxken.core.turn import Segment, Transcription, text_of

_CUE_CHARACTERS, _CUE_SECONDS = 84, 7.0


def as_text(result: Transcription, _name: str) -> str:
    lines = []
    for speaker, group in groupby(result.segments, lambda segment: segment.speaker):
        segments = list(group)
        lines.append(f"[{_clock(segments[0].start)[:-4]}] {speaker}: {text_of(segments)}\n")
    return "".join(lines)


def as_json(result: Transcription, _name: str) -> str:
    return json.dumps(result.to_dict(), ensure_ascii=False) + "\n"


def as_srt(result: Transcription, _name: str) -> str:
    # SRT has no escapes, and players obey <tags> and {overrides}; so brackets are swapped.
    inert = str.maketrans("<>{}", "‹›()")  # noqa: RUF001
    return "".join(
        f"{number}\n{_times(cue).replace('.', ',')}\n"
        + f"{cue.speaker}: {cue.text}\n\n".removeprefix(": ").translate(inert)
        for number, cue in enumerate(_cues(result), 1)
    )


def as_vtt(result: Transcription, _name: str) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_times(cue)}\n"
        + f"<v {escape(cue.speaker, False)}>{escape(cue.text, False)}\n\n".removeprefix("<v >")
        for cue in _cues(result)
    )


def as_rttm(result: Transcription, name: str) -> str:
    return "".join(
        f"SPEAKER {_field(name)} 1 {span.start:.3f} {span.seconds:.3f} "
        f"<NA> <NA> {_field(speaker)} <NA> <NA>\n"
        for span, speaker in result.activity
    )


FORMATS: dict[str, Callable[[Transcription, str], str]] = {
    "text": as_text,
    "json": as_json,
    "srt": as_srt,
    "vtt": as_vtt,
    "rttm": as_rttm,
}


def _cues(result: Transcription) -> Iterator[Segment]:
    """Long segments in equal parts, so that no cue is a stray word."""
    for segment in result.segments:
        count = len(segment.words)
        excess = max(
            len(segment.text) / _CUE_CHARACTERS, (segment.end - segment.start) / _CUE_SECONDS
        )
        parts = min(count, int(excess) + 1)
        for part in range(parts):
            yield replace(
                segment, words=segment.words[part * count // parts : (part + 1) * count // parts]
            )


def _times(cue: Segment) -> str:
    return f"{_clock(cue.start)} --> {_clock(cue.end)}"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _field(text: str) -> str:
    return re.sub(r"\s", "_", text)
