"""A rough pronunciation of English and Korean text, and a distance between two of them.

Both scripts map to one small alphabet, so that "Jarvis" and "자비스" come out close.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

# Capitals: C as in church, J as in judge, S as in ship, T as in thin, N as in sing, Y as in yes.
# R is an r that closes a syllable, and U is the vowel that Korean adds to a foreign consonant.
_ENGLISH = (
    (r"^(?:ok|okay)$", "okei"), (r"^(?:hi|high)$", "hai"), (r"^one$", "wan"), (r"^two$", "tu"),
    (r"^[kgp]n", "n"), (r"^wr", "r"), (r"^ps", "s"), (r"^x", "z"), (r"mb$", "m"), (r"wh", "w"),
    (r"eigh", "ei"), (r"igh", "AI"), (r"(?<=[aeiou])gh", ""), (r"gh", "g"), (r"ph", "f"),
    (r"sch", "sk"), (r"ch(?=[rl])", "k"), (r"t?ch", "C"), (r"sh|[tsc]i(?=on|a[ln])", "S"),
    (r"th", "T"), (r"qu", "kw"), (r"x", "ks"), (r"c(?=[eiy])", "s"), (r"[cq]", "k"),
    (r"d?ge$|dg|j", "J"), (r"ng(?![aeiou])|n(?=[kg])", "N"), (r"y(?=[aeiou])", "Y"),
    (r"^([^aeiou]+)(?:y|ie|Ye)$", r"\1AI"), (r"(?<=[^aeiou])le$", "Ul"),
    (r"^([^aeiou]*)a([^aeiour])e(s?)$", r"\1EI\2\3"),
    (r"^([^aeiou]*)i([^aeiou])e(s?)$", r"\1AI\2\3"),
    (r"([aeiou][^aeiou]+)e$", r"\1"), (r"e[ea]|ie$|(?<=...)ey$", "i"), (r"a[iy]|ey", "ei"),
    (r"oo|ew|ue$", "u"), (r"oa|ow$|a[uw]", "o"), (r"ow", "au"), (r"y", "i"), (r"A", "a"),
    (r"E", "e"), (r"I", "i"), (r"(?<=[aeiou])h(?![aeiou])", ""),
    (r"[eiu]r+(?![aeiour])", "@R"), (r"r+(?![aeiour])", "R"),
)  # fmt: skip
_ROMANISED_KOREAN = (
    (r"eo", "@"), (r"eu", "U"), (r"oe", "we"), (r"ae", "e"), (r"ui", "i"), (r"ch", "C"),
    (r"j", "J"), (r"ng(?![aeiou@Uyw])", "N"), (r"y", "Y"),
)  # fmt: skip

_LONGEST_WORD = 100
_VOWELS = "aeiou@U"
_FAINT = "URhYw"  # often not heard, or not written
_ALIKE = "pb bv pf fv td kg sz sS CJ CS Jz gJ Ts Tt Td Tf lr lR rR mn nN iY uw vw".split()
_NEAR_VOWELS = "ae ei ou ao a@ e@ o@ u@ iU uU @U".split()


def phones(word: str) -> str:
    """Letters of other scripts stand for themselves."""
    runs = re.findall(r"[가-힣]+|\d+|[^\W\d_가-힣]+", _folded(word[:_LONGEST_WORD]))
    return "".join(map(_phones_of_run, runs))


@lru_cache(maxsize=1024)
def weight(sounds: str) -> float:
    """What it costs to lose them all."""
    return sum(map(_gap_cost, _undoubled(sounds)))


def distances(wanted: str, heard: Iterable[str]) -> Iterator[float]:
    """The edit distance from `wanted` to the first of the words heard, the first two, and so on."""
    wanted, last = _undoubled(wanted), ""
    row = [weight(wanted[:n]) for n in range(len(wanted) + 1)]
    for word in heard:
        for sound in word:
            if sound != last:
                above, row, last = row, [row[0] + _gap_cost(sound)], sound
                for n, expected in enumerate(wanted):
                    swapped = above[n] + _swap_cost(expected, sound)
                    added, lost = above[n + 1] + _gap_cost(sound), row[n] + _gap_cost(expected)
                    row.append(min(swapped, added, lost))
        yield row[-1]


def _folded(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold())
    plain = "".join(c for c in letters if not unicodedata.combining(c) and c not in "'\u2019")
    return unicodedata.normalize("NFC", plain)


def _phones_of_run(run: str) -> str:
    if run.isdecimal():
        return "".join(_rewritten(word, _ENGLISH) for word in _number_words(run))
    if "가" <= run[0] <= "힣":
        from koroman import romanize

        return _rewritten(str(romanize(run)), _ROMANISED_KOREAN)
    return _rewritten(run, _ENGLISH)


def _number_words(digits: str) -> list[str]:
    from voxken.tts.text.numbers import spelled

    return re.findall("[a-z]+", spelled(digits[:6], "en", "numbering"))


def _rewritten(text: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _undoubled(sounds: str) -> str:
    return re.sub(r"(.)\1+", r"\1", sounds)


def _gap_cost(sound: str) -> float:
    return 0.25 if sound in _FAINT else 0.5 if sound in _VOWELS else 1.0


@cache
def _swap_cost(first: str, second: str) -> float:
    if first == second:
        return 0.0
    pairs = {first + second, second + first}
    if first in _VOWELS and second in _VOWELS:
        return 0.25 if pairs.intersection(_NEAR_VOWELS) else 0.5
    return 0.35 if pairs.intersection(_ALIKE) else 1.0
