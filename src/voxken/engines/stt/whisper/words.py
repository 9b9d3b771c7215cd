"""Tokens to timed words, from where the decoder was listening as it chose each."""

import codecs
from itertools import pairwise

import numpy as np

from voxken.core.audio import Floats, Span
from voxken.core.engines import Word
from voxken.engines.stt.whisper.padding import POSITION_SECONDS
from voxken.engines.stt.words import joined_words


def timed_words(pieces: list[bytes], attention: Floats, language: str) -> list[tuple[Word, slice]]:
    """Each word and its tokens. `attention` is [token, position], with a last row for the end."""
    starts = (_token_starts(attention) * POSITION_SECONDS).tolist()
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    texts: list[Word] = []
    edges = [0]  # a character may take several tokens
    for end, piece in enumerate(pieces, 1):
        if text := decoder.decode(piece):
            texts.append(Word(text, Span(starts[edges[-1]], starts[end])))
            edges.append(end)
    words = joined_words(texts, language)
    bounds = pairwise([*(edges[first] for _, first in words), len(pieces)])
    return [(word, slice(*own)) for (word, _), own in zip(words, bounds, strict=True)]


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
