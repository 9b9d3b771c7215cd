"""Finding a wake phrase in a turn's text, by sound: a recognizer spells a name as it likes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from voxken.core.errors import InvalidInput
from voxken.listening.completeness import Completeness, completeness
from voxken.listening.phonetics import distances, phones, weight

# The distance allowed grows with a phrase's weight, just under that of the nearest other speech
# in the tuning half of `benchmarks/wake.py`.
_TOLERANCE, _EXACT_WEIGHT = 0.4, 1.4
_LIGHTEST_PHRASE = 2.5
_LONGEST_PHRASE = 60  # characters
_SPARE_WORDS = 3  # a recognizer may write one word as several
_MOST_OPENERS = 2
_WORD = re.compile(r"\w+(?:['\u2019]\w+)*")
_OPENERS = frozenset(
    "ah and er hello hey hi oh ok okay so uh um well yo "
    "아 야 어 음 저기 안녕 오케이 하이 헤이".split()
)
_PUNCTUATION = " \t\n,.!?;:…-\u2013\u2014"


@dataclass(frozen=True, slots=True)
class _Phrase:
    sounds: str
    name: str  # the sounds after any greeting
    most_words: int

    def matches(self, words: Sequence[str]) -> dict[int, float]:
        """For each count of words from the first that is this phrase, the share of error used."""
        shares = {}
        for count, distance in enumerate(distances(self.sounds, words[: self.most_words]), 1):
            share = distance / _tolerance(self.sounds)
            if share <= 1 and self._ends_in_name("".join(words[:count])):
                shares[count] = share
        return shares

    def _ends_in_name(self, heard: str) -> bool:
        """Everyone says "okay", so it must not carry "okay now" over the line for "okay Nabu"."""
        endings = (next(distances(self.name, [heard[n:]])) for n in range(len(heard)))
        return self.name == self.sounds or min(endings) <= _tolerance(self.name)


class WakePhrases:
    def __init__(self, phrases: Sequence[str]) -> None:
        if isinstance(phrases, str) or not phrases:
            raise InvalidInput("give a list of one or more wake phrases")
        self._phrases = [_parsed(phrase) for phrase in phrases]
        self._reach = max(phrase.most_words for phrase in self._phrases)

    def after(self, text: str) -> str | None:
        """The text without the phrase that opens or closes it, or None if there is no phrase."""
        words = list(_WORD.finditer(text))
        rest = self._after_opening(text, words)
        return self._before_closing(text, words) if rest is None else rest

    def _after_opening(self, text: str, words: Sequence[re.Match[str]]) -> str | None:
        sounds = [phones(word[0]) for word in words[: _MOST_OPENERS + self._reach]]
        for first, word in enumerate(words[: _MOST_OPENERS + 1]):
            found = [
                (share, count)
                for phrase in self._phrases
                for count, share in phrase.matches(sounds[first:]).items()
            ]
            if found:
                last = words[first + min(found)[1] - 1]
                return text[last.end() :].lstrip(_PUNCTUATION).rstrip()
            if word[0].casefold() not in _OPENERS:
                break
        return None

    def _before_closing(self, text: str, words: Sequence[re.Match[str]]) -> str | None:
        words = words[1:][-self._reach :]
        sounds, found = [phones(word[0]) for word in words], []
        for first, word in enumerate(words):
            closing, before = sounds[first:], text[: word.start()].rstrip()
            share = min(phrase.matches(closing).get(len(closing), 2) for phrase in self._phrases)
            # With no comma, "I need a computer" is told from a call by what is left of it.
            is_apart = before[-1] in _PUNCTUATION
            if share <= (1 if is_apart else 0.5) and (is_apart or _can_stand(before)):
                found.append((share, before))
        if not found:
            return None
        before = min(found)[1].rstrip(",")
        return before if before[-1:] in _PUNCTUATION else before + text[words[-1].end() :].rstrip()


def _can_stand(text: str) -> bool:
    return completeness(f"{text}.", None) is not Completeness.INCOMPLETE


def _tolerance(sounds: str) -> float:
    return _TOLERANCE * max(0, weight(sounds) - _EXACT_WEIGHT)


def _parsed(phrase: str) -> _Phrase:
    if len(phrase) > _LONGEST_PHRASE:
        raise InvalidInput(f"a wake phrase can have at most {_LONGEST_PHRASE} characters")
    words = _WORD.findall(phrase)
    sounds = [phones(word) for word in words]
    if weight("".join(sounds)) < _LIGHTEST_PHRASE or _OPENERS.issuperset(map(str.casefold, words)):
        raise InvalidInput(
            f"the wake phrase {phrase!r} is too short or too common to tell from other speech: "
            'use a name of two syllables or more, as in "hey robot"'
        )
    name = sounds[1:] if words[0].casefold() in _OPENERS else sounds
    return _Phrase("".join(sounds), "".join(name), len(words) + _SPARE_WORDS)
