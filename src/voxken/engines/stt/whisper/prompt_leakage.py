"""Catching words that Whisper copied from the vocabulary or the prompt without hearing them.

Each copied word is scored again with no such context, in one call of the decoder. A word that was
said stays likely enough, however it is spelt; one that was only copied does not.
"""

from collections.abc import Collection, Sequence

from voxken.engines.stt.whisper.decoding import Decoding
from voxken.engines.stt.whisper.search import Draft

# In log probability, set on reversed and clipped speech against names that were really said.
_NEEDS_NO_HELP = -3.0
_LOWEST, _LOWEST_PER_TOKEN = -7.5, -4.0  # an odd spelling takes more tokens, and each costs
_DOUBT_WEIGHT = 12.0  # Whisper copies when it cannot make out the rest either


def unheard_words(
    draft: Draft, words: Sequence[slice], copied: Collection[int], plain: Decoding
) -> list[slice]:
    """Those of `words` that only the context supports. `plain` is prompted without the context."""
    places = [n for n, token in enumerate(draft.tokens) if token in copied]
    if not places:
        return []
    unaided = dict(zip(places, plain.log_probs_at(draft.tokens, places), strict=True))

    def is_unheard(word: slice) -> bool:
        own = [n for n in range(word.start, word.stop) if n in unaided]
        alone = sum(unaided[n] for n in own)
        lowest = _LOWEST + _LOWEST_PER_TOKEN * len(own) - _DOUBT_WEIGHT * draft.mean_log_prob
        return alone < min(lowest, _NEEDS_NO_HELP)

    return list(filter(is_unheard, words))
