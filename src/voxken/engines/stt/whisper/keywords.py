"""Keyword spotting: a wake phrase that opens or closes the speech, where the search missed it.

Whisper prefers common words to a rare name. Dividing the phrase's probability in this audio by
its probability in silence cancels that preference, and leaves the evidence of the sound.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from voxken.core.audio import SAMPLE_RATE, Audio
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints
from voxken.engines.stt.whisper import prompts
from voxken.engines.stt.whisper.decoding import Decoding
from voxken.engines.stt.whisper.network import Network
from voxken.engines.stt.whisper.search import Draft, search
from voxken.engines.stt.whisper.tokens import Tokens

# One linear score over log probabilities, fitted on the tuning half of `benchmarks/wake.py` for
# about one false wake in 1,500 turns. The doubt is the search's, about the words to be replaced.
_HEARD_WEIGHT, _DOUBT_WEIGHT, _THRESHOLD = 1.15, 3.0, 5.9
_MOST_DOUBT = 1.2  # speech that nobody could make out is no likelier to be the phrase
_MOST_FROM_FIRST_WORD = 2.0  # everyone says "okay", so that must not carry "okay Nabu"
_CLOSING_PLACES = 2
_SILENCE = Audio(np.zeros(3 * SAMPLE_RATE // 2, np.float32))


@dataclass(frozen=True, slots=True)
class _Keyword:
    language: str
    opening: list[int]
    closing: list[int]  # it begins with a comma
    later_tokens: int  # those after its first word, or all if it is one word
    prior: float  # the log probability in silence
    later_prior: float

    def score(self, log_probs: list[float], replaced: list[float]) -> float:
        ratio = sum(log_probs) - self.prior
        later_ratio = sum(log_probs[-self.later_tokens :]) - self.later_prior
        evidence = min(ratio, later_ratio + _MOST_FROM_FIRST_WORD)
        doubt = min(-fmean(replaced[: len(self.opening) + 1]), _MOST_DOUBT)
        return evidence + (_HEARD_WEIGHT - 1) * sum(log_probs) + _DOUBT_WEIGHT * doubt


class KeywordSpotter:
    def __init__(self, network: Network, tokens: Tokens) -> None:
        self._network, self._tokens = network, tokens
        self._keyword = lru_cache(64)(self._prepared)

    def revised(
        self, draft: Draft, prompted: Decoding, plain: Decoding, language: str, hints: Hints
    ) -> Draft:
        """`draft` came from `prompted`. `plain` is the same with no vocabulary or prompt."""
        if not (hints.keywords and draft.tokens):
            return draft
        heard, wanted = _letters(self._text(draft.tokens)), tuple(map(_letters, hints.keywords))
        if heard.startswith(wanted) or heard.endswith(wanted):
            return draft
        for _, place, tokens in sorted(self._found(draft, plain, language, hints), reverse=True):
            begun = Draft(draft.tokens[:place], draft.log_probs[:place], draft.attention[:place])
            decoding = prompted.after(*begun.tokens) if place else prompted
            for token in tokens:
                begun, decoding = begun.then(token, 0.0, decoding.alignment), decoding.after(token)
            whole = search(prompted, hints.beam, begun)
            if not (place and _letters(self._text(whole.tokens[len(begun.tokens) :]))):
                return whole
        return draft

    def _found(
        self, draft: Draft, plain: Decoding, language: str, hints: Hints
    ) -> Iterator[tuple[float, int, list[int]]]:
        """Wherever a keyword is heard: the score, the place in the draft, and its tokens."""
        for keyword in map(self._keyword, hints.keywords):
            # Poor sound can pass for another language, in which the phrase would have no chance.
            own = plain if keyword.language == language else self._begun(plain, keyword.language)
            closings = [(plain, *closing) for closing in self._closings(draft, keyword)]
            for decoding, place, tokens in [(own, 0, keyword.opening), *closings]:
                places = range(place, place + len(tokens))
                log_probs = decoding.log_probs_at(draft.tokens[:place] + tokens, places)
                if (score := keyword.score(log_probs, draft.log_probs[place:])) > _THRESHOLD:
                    yield score, place, tokens

    def _closings(self, draft: Draft, keyword: _Keyword) -> Iterator[tuple[int, list[int]]]:
        """The words from which the rest of the draft is about as long as the keyword."""
        pieces = [self._tokens.piece(token) for token in draft.tokens]
        size = len(b"".join(map(self._tokens.piece, keyword.opening)))
        starts = [place for place in range(1, len(pieces)) if pieces[place].startswith(b" ")]
        starts.sort(key=lambda place: abs(len(b"".join(pieces[place:]).rstrip(b".?!")) - size))
        for place in starts[:_CLOSING_PLACES]:
            before = pieces[place - 1]
            if before in (b".", b"?", b"!"):
                yield place, keyword.opening
            else:
                yield place, keyword.closing[before == b"," :]

    def _prepared(self, text: str) -> _Keyword:
        network, encode = self._network, self._tokens.encode
        words = re.findall(r"\w+(?:['\u2019-]\w+)*", text.lower() if text.isupper() else text)
        text, language = " ".join(words), "ko" if re.search("[가-힣]", text) else "en"
        opening = encode(f" {text[0].upper()}{text[1:]}")
        later = len(encode(f" {' '.join(words[1:])}")) if words[1:] else len(opening)
        silence = Decoding(network, _SILENCE, CancelToken(), pooled=network.can_pool)
        prior = self._begun(silence, language).log_probs_at(opening, range(len(opening)))
        closing = encode(f", {text}")
        return _Keyword(language, opening, closing, later, sum(prior), sum(prior[-later:]))

    def _begun(self, decoding: Decoding, language: str) -> Decoding:
        return decoding.begun(prompts.task(self._network.spec, language, Hints()))

    def _text(self, tokens: list[int]) -> str:
        return b"".join(map(self._tokens.piece, tokens)).decode(errors="ignore")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
