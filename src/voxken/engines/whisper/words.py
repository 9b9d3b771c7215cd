"""Tokens to timed words, from where the decoder was listening as it chose each."""

import codecs
import unicodedata

import numpy as np

from voxken.core.audio import Floats, Span
from voxken.core.engines import Word
from voxken.engines.whisper.padding import POSITION_SECONDS

_UNSPACED_LANGUAGES = frozenset({"ja", "km", "lo", "my", "th", "yue", "zh"})


def timed_words(pieces: list[bytes], attention: Floats, language: str) -> list[tuple[Word, slice]]:
    """Each word and its tokens. `attention` is [token, position], with a last row for the end."""
    starts = (_token_starts(attention) * POSITION_SECONDS).tolist()
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    words: list[Word] = []
    firsts: list[int] = []
    first = 0  # the token that began the characters now complete
    for index, piece in enumerate(pieces):
        if not (text := decoder.decode(piece)):
            continue
        span = Span(starts[first], starts[index + 1])
        is_mark = unicodedata.category(text[0])[0] in "PM"
        begins_word = text[0] == " " or (language in _UNSPACED_LANGUAGES and not is_mark)
        if not words or (begins_word and words[-1].text.strip()):
            words.append(Word(text, span))
            firsts.append(first)
        else:
            last = words.pop()
            # Punctuation is "heard" in the pause after its word.
            end = span.end if any(map(str.isalnum, text)) else last.span.end
            words.append(Word(last.text + text, Span(last.span.start, end)))
        first = index + 1
    if words and not words[0].text.startswith(" ") and language not in _UNSPACED_LANGUAGES:
        words[0] = Word(" " + words[0].text, words[0].span)
    return list(zip(words, map(slice, firsts, [*firsts[1:], len(pieces)]), strict=True))


def _token_starts(attention: Floats) -> Floats:
    """The monotonic split of positions among tokens that collects the most attention."""
    tokens, positions = attention.shape
    gain = (attention - attention.mean(axis=0)) / (attention.std(axis=0) + 1e-9)
    collected = np.pad(gain.cumsum(axis=1), ((0, 0), (1, 0)))
    # entering[t, p]: the best total if token t starts at p, less what t would collect before p.
    entering = np.empty((tokens, positions + 1), np.float32)
    best = np.zeros(positions + 1, np.float32)
    for token in range(tokens):
        entering[token] = best - collected[token]
        best = np.maximum.accumulate(entering[token]) + collected[token]
    starts, end = np.zeros(tokens, np.float32), positions
    for token in reversed(range(tokens)):
        starts[token] = end = int(entering[token, : end + 1].argmax())
    return starts
