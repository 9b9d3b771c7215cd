"""Putting a person's spoken name into a sentence."""

import re

# After a final consonant, and after a vowel.
_PARTICLES = (
    ("이에요", "예요"), ("이랑", "랑"), ("으로", "로"), ("은", "는"), ("이", "가"), ("을", "를"),
    ("과", "와"), ("아", "야"),
)  # fmt: skip
_FORMS = {
    written: pair
    for pair in _PARTICLES
    for written in ("{}({})".format(*pair), "{1}({0})".format(*pair), *pair)
}
PARTICLE = rf"(?:({'|'.join(map(re.escape, _FORMS))})(?![가-힣]))?"
_SLOT = re.compile(rf"\{{name\}}{PARTICLE}")
_EMPTY_SLOT = re.compile(r"(?:, ?| )?\{name\}(?: ?[님씨])?[가-힣()]*(?:'s)?")
_POLITE = re.compile(r"(?:[요죠]|니[다까]|시오)(?![가-힣])")
_RIEUL = 8


def with_particle(name: str, pair: tuple[str, str]) -> str:
    if "가" <= name[-1] <= "힣":
        final = (ord(name[-1]) - ord("가")) % 28
    else:
        final = {"0": 21, "1": _RIEUL, "3": 16, "6": 1, "7": _RIEUL, "8": _RIEUL}.get(name[-1], 0)
    return name + pair[final == 0 or (final == _RIEUL and pair[0] == "으로")]


def agreeing(word: str, particle: str | None) -> str:
    """The word with the form of `particle` that fits it."""
    return with_particle(word, _FORMS[particle]) if particle else word


def filled(sentence: str, name: str | None) -> str:
    """With the name for each placeholder; with no name, as if the placeholder were not there."""
    if name is None:
        without = _EMPTY_SLOT.sub("", sentence)
        return without.lstrip(",.!? ") if without != sentence else sentence
    return _SLOT.sub(lambda m: agreeing(name, m[1]), sentence)


def called(sentence: str, name: str | None, language: str) -> str:
    """The sentence, after calling the person as politely as it speaks."""
    start = r"(?<![가-힣])" if language == "ko" else r"\b"
    if name is None or re.search(start + re.escape(name) + r"(?![A-Za-z])", sentence):
        return sentence
    if language == "ko":
        casual = with_particle(name, ("아", "야"))
        name = f"{name.removesuffix('님').strip()} 님" if _POLITE.search(sentence) else casual
    return f"{name}, {sentence}"
