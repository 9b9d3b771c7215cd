"""Greedy search from several places in a long clip at once, since rows cost less than calls.

Each stream hears the audio from its place on. It stops once it has said what a later stream said,
at the same moment. So the words across a seam, with their case and marks, come from a stream that
has heard what went before, and a stream that meets no other simply goes on to the end.
"""

from collections.abc import Sequence

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Span
from voxken.engines.stt.whisper.decoding import Decoding, each_after
from voxken.engines.stt.whisper.search import Draft, continued, finished, search

_STREAM = 4.5  # seconds of audio for each, at least
_AROUND = Span(-1.0, 0.6)  # early, since the stream before must run on to meet this one
_LEFT_OVER = 40  # positions after the last token, which may hold another word
_AGREED = 3  # tokens
_SAME_MOMENT = 5  # positions: less than a syllable, or repeated words could meet one word off


def stream_starts(speech: DetectedSpeech) -> list[float]:
    """Where the streams after the first begin: in pauses, about evenly apart."""
    seconds = speech.audio.seconds
    evenly = np.linspace(0, seconds, int(seconds / _STREAM) + 1)[1:-1]
    return [speech.pause_in(_AROUND.shifted(time)) for time in evenly]


def parallel_search(prompted: Decoding, last_token: int, starts: Sequence[float]) -> Draft:
    """`last_token` is the prompt's."""
    drafts = [Draft()] * (1 + len(starts))
    live = {0: prompted}
    steps = {
        stream: (prompted.rewound().within(Span(start, prompted.seconds + 1)), last_token)
        for stream, start in enumerate(starts, 1)
    }
    meetings: dict[int, tuple[int, int]] = {}  # the later stream, and its tokens up to there
    first_unmet = 0
    while live:
        for stream, decoding in live.items():
            (drafts[stream],) = continued(drafts[stream], decoding, 1)
            if whole := finished(drafts[stream], prompted):
                drafts[stream] = whole
            elif meeting := _meeting(drafts, stream):
                meetings[stream] = meeting
            else:
                steps[stream] = decoding, drafts[stream].tokens[-1]
        while first_unmet in meetings:
            first_unmet = meetings[first_unmet][0]
        if first_unmet not in steps:
            break
        steps = {stream: step for stream, step in steps.items() if stream >= first_unmet}
        live, steps = dict(zip(steps, each_after([*steps.values()]), strict=True)), {}

    text, stream = drafts[0], 0
    while stream in meetings:
        stream, known = meetings[stream]
        text = text.with_rest_of(drafts[stream], known)
    last = text.attention[len(text.tokens) - 1]
    if stream and not text.looped and len(last) - last.argmax() > _LEFT_OVER:
        # A stream that began late also tends to end early. Ask again, knowing the whole text.
        return search(prompted, 1, text.without_end())
    return text


def _meeting(drafts: Sequence[Draft], stream: int) -> tuple[int, int] | None:
    own = drafts[stream]
    if len(set(tail := own.tokens[-_AGREED:])) < _AGREED:
        return None
    for later, other in enumerate(drafts[stream + 1 :], stream + 1):
        for end in range(_AGREED, len(other.tokens) + 1):
            if other.tokens[end - _AGREED : end] == tail and not other.looped:
                apart = own.attention[-1].argmax() - other.attention[end - 1].argmax()
                if abs(apart) <= _SAME_MOMENT:
                    return later, end
    return None
