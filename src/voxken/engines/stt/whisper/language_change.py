"""Finding the stretch of a clip that is in a second language.

The decoder's first call also gives the language of each tile of the clip, a second or so long
(`Decoding.begun`). Where some run of tiles favours another language, its edges are then placed
with shorter stretches. A clip in one language costs a few more rows in a call that runs anyway.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Floats, Span

_TILE = 1.0  # seconds of speech
_CHANGE_COST = 0.3  # logits that the second language must gain for each change
_HANDICAP = 2.0  # logits in each tile, for a language that there is no other reason to expect
_PROBE, _PROBE_STEP = 0.5, 0.1  # seconds
_EDGE_DOUBT = 0.35  # seconds within which the nearest pause is taken

# For each stretch, the logit of each language.
LogitsOf = Callable[[Sequence[Span]], Floats]


@dataclass(frozen=True, slots=True)
class Change:
    main: int  # the index of the clip's main language
    second: int
    first_tile: int
    end_tile: int


def tiles_of(speech: DetectedSpeech) -> list[Span]:
    """Stretches with equal shares of the speech; none if there is too little to divide."""
    frames = np.flatnonzero(speech.probabilities > 0.5)
    if (count := round(len(frames) * speech.step / _TILE)) < 2:
        return []
    return [
        Span(own[0] * speech.step, (own[-1] + 1) * speech.step)
        for own in np.array_split(frames, count)
    ]


def likeliest_change(logits: Floats, is_likely: Sequence[bool]) -> Change | None:
    """The run of tiles that gains most in a second language. `logits` is [tile, language]."""
    main, count = int(np.where(is_likely, logits.sum(axis=0), -np.inf).argmax()), len(logits)
    leads = logits - logits[:, [main]] - _HANDICAP * ~np.array(is_likely)
    gained = np.pad(leads.cumsum(axis=0), ((1, 0), (0, 0)))
    edges = np.arange(count + 1)
    cost = _CHANGE_COST * ((edges > 0) & (edges < count))
    gains = gained[None] - gained[:, None] - (cost[None] + cost[:, None])[..., None]
    gains[edges[:, None] >= edges] = -np.inf  # [first, end, language]
    first, end, second = map(int, np.unravel_index(gains.argmax(), gains.shape))
    return Change(main, second, first, end) if gains.max() > 0 and end - first < count else None


def span_of(
    change: Change, tiles: Sequence[Span], speech: DetectedSpeech, logits_of: LogitsOf
) -> Span:
    """Where the second language is spoken, from pause to pause."""

    def edge(tile: int, before: int, after: int) -> float:
        around = Span(tiles[tile - 1].start, tiles[tile].end)
        starts = np.arange(around.start, around.end - _PROBE, _PROBE_STEP).tolist()
        logits = logits_of([Span(start, start + _PROBE) for start in starts])
        leads = logits[:, before] - logits[:, after]
        last = int(np.cumsum(leads - np.percentile(leads, (10, 90)).mean()).argmax())
        time = starts[last] + (_PROBE + _PROBE_STEP) / 2
        return speech.pause_in(Span(max(around.start, time - _EDGE_DOUBT), time + _EDGE_DOUBT))

    main, second, first, end = change.main, change.second, change.first_tile, change.end_tile
    return Span(
        edge(first, main, second) if first else 0.0,
        edge(end, second, main) if end < len(tiles) else speech.audio.seconds,
    )
