"""Roman numerals. Only the words around them tell them from "I", "IV" and other letters."""

import re

from voxken.tts.text.english.words import number, ordinal
from voxken.tts.text.numbers import Rule, any_of

_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}
_NUMERAL = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXL])\b(?![-.]\w|['’](?!s\b)\w)"
_LABELS = any_of(
    "Act Annex Appendix Article Book Bowl Canto Category Chapter Class Division Episode Fantasy "
    "Grade Level Mark Movement Part Phase Psalm Scene Schedule Season Section Stage Symphony Tier "
    "Title Type Volume Vol. War".split()
)
_RULERS = any_of(
    "Albert Alexander Alfonso Amenhotep Benedict Boniface Carlos Catherine Charles Christian "
    "Clement Cleopatra Constantine Darius David Edward Elizabeth Felipe Ferdinand Francis "
    "Frederick George Gregory Gustaf Gustav Harald Henri Henry Innocent Isabella Ivan James John "
    "Julius Leo Leopold Louis Malcolm Margrethe Mary Mehmed Napoleon Nicholas Otto Paul Pedro "
    "Peter Philip Pius Ptolemy Rama Rameses Ramesses Ramses Richard Robert Thutmose Urban Wilhelm "
    "William".split()
)
_ROYAL = "King|Queen|Pope|Emperor|Empress|Tsar|Czar|Kaiser|Sultan|Pharaoh|Prince"
_NOT_A_NUMERAL = (
    r"(?!IV (?:drip|fluid|line|bag|pole|antibiotic|therap|infusion|inject|drug|medic|access))"
    r"(?!(?<=Malcolm )X\b)"
)
# The pronoun is never followed by these.
_AFTER_FIRST = r"(?=[.,;:!?)]|$|['’]s\b| (?:of|is|has|in|and|or|became|reigned|ruled)\b)"


def _value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)


def _counted(found: re.Match[str]) -> str:
    return f"{found[1]}{number(str(_value(found[2])))}"


def _regnal(found: re.Match[str]) -> str:
    return f"{found[1]}the {ordinal(_value(found[2])).capitalize()}"


RULES: tuple[Rule, ...] = (
    (r"\bWW ?(II?|[12])\b", r"World War \1"),
    (rf"\b((?:{_ROYAL}) (?:[A-Z][a-z]+ ){{1,2}}){_NOT_A_NUMERAL}({_NUMERAL})", _regnal),
    (
        rf"\b((?:{_RULERS}) ){_NOT_A_NUMERAL}(?!L\b|X+L\b|I\b(?!{_AFTER_FIRST}))({_NUMERAL})",
        _regnal,
    ),
    (rf"^((?:{_RULERS}) )(I)(?= (?:was|had|died)\b)", _regnal),
    (rf"\b((?:{_RULERS}) [A-Z][a-z]+ )(III?)\b", _regnal),  # a son's and a grandson's name
    (r"(Bowl )(X?L)\b", _counted),
    (rf"\b(?!Mark I\b(?!{_AFTER_FIRST}))((?:{_LABELS}) )(?!X*L\b)({_NUMERAL})", _counted),
    (rf"\b((?i:{_LABELS}) )(?!X*L\b|I\b(?!{_AFTER_FIRST})|X\b)({_NUMERAL})", _counted),
    # A sequel, such as Rocky IV. A sentence's first word has a capital in any case.
    (rf"((?<=\w )[A-Z][a-z]+ ){_NOT_A_NUMERAL}(?![IVX]\b|L|X+L?\b)({_NUMERAL})", _counted),
    (r"()\b(III?|VIII?|XIII?|XIV|XVI{1,3}|XIX)\b(?!-)", _counted),  # these spell nothing else
)
