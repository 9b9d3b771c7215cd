"""A transcription as text, JSON, subtitles or RTTM."""

import json
import re
from collections.abc import Callable
from functools import partial
from html import escape
from itertools import groupby

from voxken.core.errors import InvalidInput
from voxken.core.turn import Transcription, text_of
from voxken.interfaces.subtitles import Cue, cues_of


def as_text(result: Transcription, _title: str, *, names: bool = True) -> str:
    lines = []
    for speaker, group in groupby(result.segments, lambda segment: segment.speaker):
        segments, label = list(group), f"{speaker}: " if names else ""
        lines.append(f"[{_clock(segments[0].start)[:-4]}] {label}{text_of(segments)}\n")
    return "".join(lines)


def as_json(result: Transcription, _title: str) -> str:
    return json.dumps(result.to_dict(), ensure_ascii=False) + "\n"


def as_srt(result: Transcription, _title: str, *, names: bool = True) -> str:
    # SRT has no escapes, and players obey <tags> and {overrides}; so brackets are swapped.
    inert = str.maketrans("<>{}", "‹›()")  # noqa: RUF001
    return "".join(
        f"{number}\n{_times(cue).replace('.', ',')}\n{_text(cue).translate(inert)}\n\n"
        for number, cue in enumerate(cues_of(result.segments, names=names), 1)
    )


def as_vtt(result: Transcription, _title: str, *, names: bool = True) -> str:
    def voice(cue: Cue) -> str:
        """Players do not show this tag; it is for style sheets and for programs."""
        name = " ".join(cue.speaker.split())
        return f"<v {escape(name, False)}>" if names and name else ""

    return "WEBVTT\n\n" + "".join(
        f"{_times(cue)}\n{voice(cue)}{escape(_text(cue), False)}\n\n"
        for cue in cues_of(result.segments, names=names)
    )


def as_rttm(result: Transcription, title: str) -> str:
    return "".join(
        f"SPEAKER {_field(title)} 1 {span.start:.3f} {span.seconds:.3f} "
        f"<NA> <NA> {_field(speaker)} <NA> <NA>\n"
        for span, speaker in result.activity
    )


FORMATS: dict[str, Callable[..., str]] = {
    "text": as_text,
    "json": as_json,
    "srt": as_srt,
    "vtt": as_vtt,
    "rttm": as_rttm,
}


def writer(form: str, *, names: bool = True) -> Callable[[Transcription, str], str]:
    """What writes a transcription, given its title. Ask first, so that a refusal costs no wait."""
    if names:
        return FORMATS[form]
    if form in ("json", "rttm"):
        raise InvalidInput(f"{form} always holds the speakers; use text, srt or vtt for no names")
    return partial(FORMATS[form], names=False)


def _text(cue: Cue) -> str:
    return "\n".join(cue.lines)


def _times(cue: Cue) -> str:
    return f"{_clock(cue.span.start)} --> {_clock(cue.span.end)}"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _field(text: str) -> str:
    return re.sub(r"\s", "_", text)
