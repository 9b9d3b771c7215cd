"""A recogniser's pieces of text, joined into words."""

import re
import unicodedata
from collections.abc import Sequence

from voxken.core.audio import Span
from voxken.core.engines import Word

_UNSPACED_LANGUAGES = frozenset({"ja", "km", "lo", "my", "th", "yue", "zh"})


def untimed_words(text: str, language: str | None) -> tuple[Word, ...]:
    pieces = [Word(piece, Span(0, 0)) for piece in re.findall(r" ?\S", " ".join(text.split()))]
    return tuple(word for word, _ in joined_words(pieces, language))


def joined_words(pieces: Sequence[Word], language: str | None) -> list[tuple[Word, int]]:
    """Each word, and the index of its first piece."""
    is_spaced = language not in _UNSPACED_LANGUAGES
    words: list[tuple[Word, int]] = []
    for index, piece in enumerate(pieces):
        text = piece.text
        is_mark = unicodedata.category(text[0])[0] in "PM"
        begins_word = text[0] == " " or not (is_spaced or is_mark)
        if not words or (begins_word and words[-1][0].text.strip()):
            words.append((Word(" " * (is_spaced and not begins_word) + text, piece.span), index))
        else:
            last, first = words.pop()
            # Punctuation is "heard" in the pause after its word.
            end = piece.span.end if any(map(str.isalnum, text)) else last.span.end
            words.append((Word(last.text + text, Span(last.span.start, end)), first))
    return words
