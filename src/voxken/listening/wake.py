"""Finding a wake phrase in a turn's text, by sound: a recognizer spells a name as it likes."""

import re
from collections.abc import Sequence
from itertools import islice

from voxken.core.errors import InvalidInput
from voxken.listening.phonetics import distances, phones, weight

_TOLERANCE = 0.2  # of the phrase's weight
_LIGHTEST_PHRASE = 2.5
_LONGEST_PHRASE = 60  # characters
_WORD = re.compile(r"\w+(?:['\u2019]\w+)*")
_OPENERS = frozenset(
    "ah and er hello hey hi oh ok okay so uh um well 아 야 어 음 저기 헤이".split()
)
_PUNCTUATION = " \t\n,.!?;:…-\u2013\u2014"


class WakePhrases:
    def __init__(self, phrases: Sequence[str]) -> None:
        if not phrases:
            raise InvalidInput("give at least one wake phrase")
        self._phrases = [_checked(phrase) for phrase in phrases]

    def after(self, text: str) -> str | None:
        """The text without the phrase that opens or closes it, or None if there is no phrase."""
        words = list(_WORD.finditer(text))
        for first in range(min(len(words), 3)):
            if count := self._length_at([word[0] for word in words[first : first + 12]]):
                return text[words[first + count - 1].end() :].lstrip(_PUNCTUATION).rstrip()
            if words[first][0].casefold() not in _OPENERS:
                break
        for first in range(max(1, len(words) - 8), len(words)):
            before, closing = text[: words[first].start()].rstrip(), words[first:]
            is_set_apart = before[-1] in _PUNCTUATION
            if is_set_apart and self._length_at([word[0] for word in closing]) == len(closing):
                return before[:-1] + text[words[-1].end() :] if before[-1] == "," else before
        return None

    def _length_at(self, words: Sequence[str]) -> int:
        """How many of these words, from the first, are a phrase; 0 if none."""
        sounds = [phones(word) for word in words]
        _, count = min(
            (
                (distance - _TOLERANCE * weight(phrase), count)
                for phrase in self._phrases
                for count, distance in enumerate(islice(distances(phrase, iter(sounds)), 12), 1)
                if distance <= _TOLERANCE * weight(phrase)
            ),
            default=(0, 0),
        )
        return count


def _checked(phrase: str) -> str:
    if len(phrase) > _LONGEST_PHRASE:
        raise InvalidInput(f"a wake phrase can have at most {_LONGEST_PHRASE} characters")
    sounds = "".join(phones(word) for word in _WORD.findall(phrase))
    if weight(sounds) < _LIGHTEST_PHRASE:
        raise InvalidInput(
            f"the wake phrase {phrase!r} is too short to tell from other speech: "
            'use two syllables or more, such as "hey robot"'
        )
    return sounds
