"""Greedy or beam search for the text, which stops a decoder that loops."""

from dataclasses import dataclass, field, replace

import numpy as np

from voxken.core.audio import Floats
from voxken.engines.stt.whisper.loops import closing_repeat
from voxken.engines.stt.whisper.network import Decoding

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


def search(prompted: Decoding, beam: int) -> Draft:
    network, seconds, is_pooled = prompted.network, prompted.seconds, prompted.is_pooled
    limit = min(network.spec.context - prompted.length, 16 + _TOKENS_PER_SECOND * seconds)
    live = [(Draft(), prompted)]
    done: list[Draft] = []
    while live:
        steps = [
            (draft.then(token, log_prob, decoding.alignment), decoding)
            for draft, decoding in live
            for token, log_prob in decoding.likeliest(
                network.banned if draft.tokens else network.banned_first, beam
            )
        ]
        steps.sort(key=lambda step: -step[0].log_prob)
        bar = max([steps[0][0].log_prob - _BEAM_WIDTH, *(each.log_prob for each in done)])
        live = []
        for draft, decoding in steps[:beam]:
            if draft.log_prob < bar:
                break
            repeat = closing_repeat(draft.tokens)
            if draft.tokens[-1] == network.spec.end:
                done.append(replace(draft, tokens=draft.tokens[:-1]))
            elif len(draft.tokens) >= limit or (
                repeat and repeat.is_suspect and (is_pooled or not repeat.fits_in(seconds))
            ):
                done.append(draft.cut_short())
            else:
                live.append((draft, decoding.after(draft.tokens[-1])))
    return max(done, key=lambda draft: (not draft.looped, draft.mean_log_prob))
