"""Dates, years, times of day and lengths of time."""

import re

from voxken.tts.text.english.short_forms import MONTHS, SHORT_MONTH, WEEKDAY
from voxken.tts.text.english.words import STOP, in_pairs, number, ordinal, two_digits, year
from voxken.tts.text.numbers import Rule, any_of

_MONTH = f"{any_of(MONTHS)}|{SHORT_MONTH}"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_NTH = r"(?:st|nd|rd|th)?\b"
_YEAR = r"(?:1\d|20)\d\d"
_ERA = r"(?:BCE?|CE|AD|B\.C\.|A\.D\.)(?!\w)"
_ALONE = r"(?<![\d$€£₩¥#])(?<!\d[.,:/])"
# After a year there is no unit, and seldom a plural: "of 1523 people" is a count.
_COUNTS = (
    r"(?![.,:/]?\d|[%°]| ?(?:[kmc]?[mgWl]|kWh|h?Pa|ft|mi|lbs?|k?cal|[KMG]B|rpm|people|feet|won|yen"
    r"|(?!was|has|does|begins|ends|starts|marks)[a-z]+[^\Wisu]s)\b)"
)
_TIME_LEFT = r"(?= (?:left|remaining|to go)\b)"


def _month(short: str) -> str:
    return next(month for month in MONTHS if month.startswith(short))


def _date(month: str, day: str, in_year: str | None = None) -> str:
    name = MONTHS[int(month) - 1] if month.isdigit() else _month(month)
    said_year = in_year and (year(in_year) if len(in_year) > 2 else two_digits(in_year))
    return f"{name} {ordinal(day)}" + (f", {said_year}" if said_year else "")


def _days(found: re.Match[str]) -> str:
    last = f" to {ordinal(found[3])}" if found[3] else ""
    return _date(found[1], found[2]) + last + (f", {year(found[4])}" if found[4] else "")


def _time(found: re.Match[str]) -> str:
    hour, minute, half = int(found[1]), found[2] or "00", found[3]
    on_the_hour = "" if half else "o'clock" if 0 < hour < 13 else "hundred"
    past = on_the_hour if minute == "00" else two_digits(minute)
    if not hour and not half:
        return "midnight" if minute == "00" else f"twelve {past} AM"
    return f"{number(str(hour))} {past} {f'{half.upper()}M' if half else ''}".strip()


def _length(found: re.Match[str]) -> str:
    """From hours, minutes and seconds, any of which may be missing."""
    pairs = zip(found.groups(), ("hour", "minute", "second"), strict=True)
    amounts = [(part.lstrip("0"), unit) for part, unit in pairs if part and float(part)]
    said = [f"{'0' * (n[0] == '.')}{n} {unit}{'s' * (n != '1')}" for n, unit in amounts]
    return " ".join(said) or "0 seconds"


def _span_of_years(found: re.Match[str]) -> str:
    return f"{found[1]}{year(found[2])} {found[3]} {year(found[4])}"


def _decade(found: re.Match[str]) -> str:
    return re.sub("y$", "ie", year(found[1])) + "s"


RULES: tuple[Rule, ...] = (
    (rf"\b({_YEAR})-(0[1-9]|1[0-2])-({_DAY})\b", lambda m: _date(m[2], m[3], m[1])),
    (rf"\b(0?[1-9]|1[0-2])/({_DAY})/({_YEAR}|\d\d)\b", lambda m: _date(m[1], m[2], m[3])),
    (rf"\b({_DAY})/(0?[1-9]|1[0-2])/({_YEAR})\b", lambda m: _date(m[2], m[1], m[3])),
    (
        rf"\b((?i:on|by|until|due|since|expires)|(?:{WEEKDAY}),?) (0?[1-9]|1[0-2])/({_DAY})\b"
        r"(?!/| (?:of|cup|inch|mile|tank))",
        lambda m: f"{m[1]} {_date(m[2], m[3])}",
    ),
    # No fraction in daily use has these denominators.
    (
        r"(?<![\d/.])(0?[1-9]|1[0-2])/(1[1345789]|2[1-9]|3[01])(?![\d/°])",
        lambda m: _date(m[1], m[2]),
    ),
    (
        rf"\b({_MONTH})\.? ({_DAY}){_NTH}(?!:\d)(?: ?[-–] ?({_DAY}){_NTH}(?!:| ?[AaPp]\.?[Mm]))?"
        rf"(?:,? ({_YEAR})\b)?",
        _days,
    ),
    (
        rf"\b(?:the )?({_DAY}){_NTH} (?:of )?({_MONTH})\b{STOP}",
        lambda m: f"the {ordinal(m[1])} of {_month(m[2])}",
    ),
    (rf"\b({_MONTH})\.?(,?) ({_YEAR})\b", lambda m: f"{_month(m[1])}{m[2]} {year(m[3])}"),
    (rf"{_ALONE}(\d{{3,4}}) ?[-–] ?(?=\d{{1,4}} ?{_ERA})", lambda m: f"{in_pairs(m[1])} to "),
    (rf"{_ALONE}(\d{{3,4}}) ?(?={_ERA})", lambda m: f"{in_pairs(m[1])} "),
    (r"\b((?i:from|between) )((?:19|20)\d\d) (to|and) ((?:19|20)\d\d)\b", _span_of_years),
    (rf"\b(AD |A\.D\. )(\d{{3,4}})\b{_COUNTS}", lambda m: m[1] + in_pairs(m[2])),
    (
        rf"{_ALONE}\b({_YEAR})(?: ?[-–] ?| (to|and) )({_YEAR}|(?<=[-–])\d\d)\b{_COUNTS}",
        lambda m: f"{year(m[1])} {m[2] or 'to'} {year(m[3])}",
    ),
    (r"\b((?i:wait|for|every|after|in|takes) [2-9]0)s\b", r"\1 seconds"),
    (rf"(?:['’]|\b)({_YEAR}|[2-9]0)(?<=0)['’]?s\b(?!{_TIME_LEFT}| timer)", _decade),
    (
        rf"\b((?i:in|since|until|year|circa|early|late|mid)[ -])({_YEAR})\b(?![.,:/]\d|%)",
        lambda m: m[1] + year(m[2]),
    ),
    (
        rf"\b((?i:from|by|of|before|after|around) )({_YEAR})\b{_COUNTS}",
        lambda m: m[1] + year(m[2]),
    ),
    (
        r"\b([Tt]he )((?:19|20)\d\d)\b(?= [a-z]+\b(?<!steps)(?<!people))",
        lambda m: m[1] + year(m[2]),
    ),
    (rf"{_ALONE}\b((?:19|20)\d\d)\b{_COUNTS}", lambda m: year(m[1])),
    # Ranges come before times and amounts, which then see one number each.
    (
        r"(?:(?<=\d)(?<!\d-\d)(?<!\d-\d\d)"
        r"|(?<=\d[AaPp][Mm])|(?<=\d [AaPp][Mm])|(?<=[%°])|(?<=°[CF]))"
        r"(?:[-–]| ?[–~] ?|(?:(?<=:\d\d)|(?<!\d)) - )(?=-?[$€£]?\d++(?!-\d))",
        " to ",
    ),
    (r"\b(\d\d?):([0-5]\d):([0-5]\d)(?= ?[AaPp]\.?[Mm]\b)", r"\1:\2"),
    (r"\b(at \d\d?:[0-5]\d):([0-5]\d)\b", r"\1 and \2 seconds"),
    (r"\b(\d\d?):([0-5]\d):([0-5]\d)\b", _length),
    (rf"\b()(\d\d?):([0-5]\d(?:\.\d+|{_TIME_LEFT}))", _length),
    (r"\b(\d{1,3})h ?(\d\d?)m\b(?: ?(\d\d?)s\b)?", _length),
    (r"\b()(\d{1,3})m ?(\d\d?)s\b", _length),
    (r"\b12(?::00)? (?=noon|midnight)", "twelve "),
    (r"\b([01]?\d|2[0-4])(?:[:.]([0-5]\d))? ?([AaPp])(?:\.[Mm]\.(?!$| [A-Z])|\.?[Mm]\b)", _time),
    (r"\b([01]?\d|2[0-4]):([0-5]\d)\b()", _time),
)
