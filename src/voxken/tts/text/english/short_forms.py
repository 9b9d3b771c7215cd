"""Abbreviations and signs."""

import re

from voxken.tts.text.english.words import STOP
from voxken.tts.text.numbers import Rule, any_of

MONTHS = (
    "January February March April May June July August September October November December".split()
)
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_SHORT_DAYS = "Mon Tue Tues Wed Thu Thur Thurs Fri Sat Sun".split()
_SHORT_MONTHS = "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec".split()
_TITLES = {
    "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor", "Mt": "Mount",
    "Dr": "Doctor", "St": "Saint", "Ft": "Fort", "Capt": "Captain", "Sgt": "Sergeant",
    "Lt": "Lieutenant", "Gov": "Governor", "Sen": "Senator", "Rev": "Reverend",
}  # fmt: skip
_STREETS = {
    "St": "Street", "Dr": "Drive", "Ave": "Avenue", "Rd": "Road", "Blvd": "Boulevard", "Ln": "Lane",
    "Ct": "Court", "Pl": "Place", "Sq": "Square", "Hwy": "Highway", "Pkwy": "Parkway",
}  # fmt: skip
_BEFORE_A_NUMBER = {
    "No": "Number", "no": "number", "Apt": "Apartment", "Ste": "Suite", "Rm": "Room",
    "Rte": "Route", "Hwy": "Highway", "Fig": "Figure", "Vol": "Volume", "Ch": "Chapter",
    "Ep": "Episode", "ext": "extension", "Ext": "Extension", "p": "page", "pp": "pages",
}  # fmt: skip
_WORDS = {
    "Jr": "Junior", "Sr": "Senior", "Inc": "Incorporated", "Ltd": "Limited", "Corp": "Corporation",
    "Dept": "Department", "dept": "department", "Bros": "Brothers", "etc": "et cetera",
    "appt": "appointment", "vs": "versus", "approx": "about", "Approx": "About", "avg": "average",
    "incl": "including", "misc": "miscellaneous", "e.g": "for example", "i.e": "that is",
    "a.k.a": "also known as", "Ph.D": "PhD", "w/o": "without", "and/or": "and or",
    "N/A": "not available",
}  # fmt: skip
_COMPASS = {"N": "north", "S": "south", "E": "east", "W": "west"}
_SIGNS = {
    "×": "times", "÷": "divided by", "+": "plus", "=": "equals", "±": "plus or minus", "&": "and",
    "@": "at", "≺": "less than", "≻": "more than", "≈": "about",
}  # fmt: skip

STREET = any_of(_STREETS.values())
WEEKDAY = any_of(_WEEKDAYS)
SHORT_MONTH = any_of(_SHORT_MONTHS)
# What makes "St." a street and "Dr." a drive, even before a capital: "on Elm St. Turn left."
STREET_NAME = (
    r"\b(?:\d{1,5}[A-Z]?|(?i:on|onto|at|along|to|take|via|off|down|up|of|is)) "
    rf"(?:(?!{WEEKDAY}|{any_of(MONTHS)}|(?:Old|The|Mount|Port|Lake) )"
    rf"(?:[A-Z][a-z']+|\d+[a-z]{{2}}|[NSEW]\.?) ){{1,3}}"
)
# Their full stop ends a sentence only if a capital follows.
MAY_END_A_SENTENCE = [*_SHORT_DAYS, *_SHORT_MONTHS, *_STREETS, *_BEFORE_A_NUMBER, *_WORDS]
TITLES = list(_TITLES)

_ANSWER_NO = r"[Nn]o\. \d++(?:[%°:]|[.,]\d| (?:people|more|of|[ap]\.?m|[a-z]{2,}[^\Wisu]s)\b)"
_DAY = any_of(_SHORT_DAYS)
_POINT = "[NS][EW]|N(?:N[EW])?|S(?:S[EW])?|E(?:[NS]E)?|W(?:[NS]W)?"


def _weekday(short: str) -> str:
    return next(day for day in _WEEKDAYS if day.startswith(short))


def _heading(point: str) -> str:
    first, *rest = (_COMPASS[letter] for letter in point)
    return f"{first}{'-' * (len(rest) > 1)}{''.join(rest)}"


def _street(found: re.Match[str]) -> str:
    return f"{found[1]}{_STREETS[found[2]]}"


def _numbered(found: re.Match[str]) -> str:
    name = _BEFORE_A_NUMBER[found[1]]
    return f"{name.lower() if found[1] == 'No' and found.start() else name} "


RULES: tuple[Rule, ...] = (
    (r"\b[\w.+-]{1,64}@[\w.-]{1,64}\w", lambda email: email[0].replace(".", " dot ")),
    (r"(?<=\w\w)\.(?=(?:com|org|net|io|edu|gov|dev|co|kr|uk)\b)", " dot "),
    (rf"({STREET_NAME})({any_of(_STREETS)})\b(?!\.? [A-Z]\w+['’]s){STOP}", _street),
    (rf"\b({any_of(_TITLES)})\.? (?=[A-Z])", lambda m: f"{_TITLES[m[1]]} "),
    (rf"\b((?:[A-Z][a-z']+|\d+[a-z]{{2}}) )({any_of(_STREETS)})\b{STOP}", _street),
    (rf"\b(?!{_ANSWER_NO})({any_of(_BEFORE_A_NUMBER)})\. ?(?=#?\d|(?<=Vol\. ))", _numbered),
    (rf"(?<![\w/])({any_of(_WORDS)})(?![\w/]){STOP}", lambda m: _WORDS[m[1]]),
    (r"\bw/ ?", "with "),
    (
        rf"\b({_DAY})\.? ?[-–] ?({_DAY})\b{STOP}",
        lambda m: f"{_weekday(m[1])} to {_weekday(m[2])}",
    ),
    (rf"\b({WEEKDAY}) ?[-–] ?(?={WEEKDAY})", r"\1 to "),
    (rf"\b(?!Sat|Sun|Wed|Mon [A-Z])({_DAY})\b{STOP}", lambda m: _weekday(m[1])),
    (  # these three are words too
        rf"\b((?i:on|by|next|this|last|every|until|and|or) |day, )(Sat|Sun|Wed)\b(?! [A-Z][a-z])"
        rf"{STOP}|\b(Sat|Sun|Wed)\b{STOP}(?=:|,? (?:\d|and Sun|{SHORT_MONTH}|May))",
        lambda m: f"{m[1] or ''}{_weekday(m[2] or m[3])}",
    ),
    (
        rf"\b((?i:winds?(?: are)?|(?:from|to|out of) the|head(?:ing)?) )({_POINT})"
        r"(?:(?<=[A-Z]{2})\b|(?=[,;]|\.?$| (?:at|and|on)\b| \d))",
        lambda m: f"{m[1]}{_heading(m[2])}",
    ),
    (
        rf"(?<![\w.'’])({_POINT})\b{STOP}(?= (?:[Ww]inds?\b|(?:\w+ ){{1,2}}(?:{STREET})\b))",
        lambda m: _heading(m[1]),
    ),
    (
        rf"\b((?:{STREET}|(?:I|US)-\d+) )({_POINT})\b{STOP}",
        lambda m: f"{m[1]}{_heading(m[2])}",
    ),
)
SIGN_RULES: tuple[Rule, ...] = (
    (any_of(_SIGNS), lambda m: f" {_SIGNS[m[0]]} "),
    (r"~| +(?=[,.!?;:](?: |$))", lambda m: " " * (m[0] == "~")),
)
