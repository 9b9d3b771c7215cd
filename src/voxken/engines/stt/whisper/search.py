"""Greedy or beam search for the text, which stops a decoder that loops."""

from dataclasses import dataclass, field, replace

import numpy as np

from voxken.core.audio import Floats
from voxken.engines.stt.whisper.decoding import Decoding, each_after
from voxken.engines.stt.whisper.loops import closing_repeat
from voxken.engines.stt.whisper.padding import POSITION_SECONDS

_TOKENS_PER_SECOND = 40  # beyond even the scripts that take three tokens a letter
_BEAM_WIDTH = 4.0  # in log probability; a draft further behind seldom catches up


@dataclass(frozen=True, slots=True)
class Draft:
    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)  # with one more for the end of the text
    attention: list[Floats] = field(default_factory=list)
    log_prob: float = 0.0
    looped: bool = False  # or ran on too long, and was stopped

    def then(self, token: int, log_prob: float, attention: Floats) -> "Draft":
        return Draft(
            [*self.tokens, token],
            [*self.log_probs, log_prob],
            [*self.attention, attention],
            self.log_prob + log_prob,
        )

    def with_rest_of(self, other: "Draft", start: int) -> "Draft":
        return Draft(
            self.tokens + other.tokens[start:],
            self.log_probs + other.log_probs[start:],
            self.attention + other.attention[start:],
            self.log_prob + sum(other.log_probs[start:]),
            other.looped,
        )

    def without_end(self) -> "Draft":
        *log_probs, last = self.log_probs
        return Draft(self.tokens, log_probs, self.attention[:-1], self.log_prob - last)

    def cut_short(self) -> "Draft":
        """With a closing loop said once; its log probabilities go too, for a loop grows sure."""
        count = len(self.tokens) - 1
        if (repeat := closing_repeat(self.tokens)) and repeat.is_suspect:
            count = len(self.tokens) - repeat.period * (repeat.times - 1)
        tokens, log_probs = self.tokens[:count], self.log_probs[:count]
        return replace(self, tokens=tokens, log_probs=log_probs, looped=True)

    @property
    def mean_log_prob(self) -> float:
        return float(np.mean(self.log_probs))

    @property
    def is_one_phrase_repeated(self) -> bool:
        """The smallest models sometimes hear a single word twice through pooled padding."""
        repeat = closing_repeat(self.tokens)
        return repeat is not None and repeat.period * repeat.times == len(self.tokens)


def search(prompted: Decoding, beam: int, begun: Draft | None = None) -> Draft:
    live = [(begun, prompted.after(*begun.tokens)) if begun else (Draft(), prompted)]
    done: list[Draft] = []
    while live:
        steps = [
            (longer, decoding)
            for draft, decoding in live
            for longer in continued(draft, decoding, beam)
        ]
        steps.sort(key=lambda step: -step[0].log_prob)
        bar = max([steps[0][0].log_prob - _BEAM_WIDTH, *(each.log_prob for each in done)])
        going = []
        for draft, decoding in steps[:beam]:
            if draft.log_prob < bar:
                break
            if whole := finished(draft, prompted):
                done.append(whole)
            else:
                going.append((draft, decoding))
        following = each_after([(decoding, draft.tokens[-1]) for draft, decoding in going])
        live = [(draft, after) for (draft, _), after in zip(going, following, strict=True)]
    return max(done, key=lambda draft: (not draft.looped, draft.mean_log_prob))


def continued(draft: Draft, decoding: Decoding, count: int) -> list[Draft]:
    """`draft` with each of the likeliest next tokens."""
    banned = decoding.network.banned if draft.tokens else decoding.network.banned_first
    return [draft.then(*token, decoding.alignment) for token in decoding.likeliest(banned, count)]


def finished(draft: Draft, prompted: Decoding) -> Draft | None:
    """What to keep of `draft`, if it has ended or must be stopped."""
    spec, seconds = prompted.network.spec, prompted.seconds
    if draft.tokens[-1] == spec.end:
        return replace(draft, tokens=draft.tokens[:-1])
    limit = min(spec.context - prompted.length, 16 + _TOKENS_PER_SECOND * seconds)
    return draft.cut_short() if _loops(draft, prompted) or len(draft.tokens) >= limit else None


def _loops(draft: Draft, prompted: Decoding) -> bool:
    repeat = closing_repeat(draft.tokens)
    if not (repeat and repeat.is_suspect):
        return False
    # Through a person's repeats the decoder listens on and on; in a loop it stays where it was.
    peaks = np.argmax(draft.attention[-repeat.period * repeat.times :], axis=1)
    first, *_, last = np.median(peaks.reshape(repeat.times, -1), axis=1)
    return prompted.is_pooled or not repeat.fits_in((last - first) * POSITION_SECONDS)
