"""Numbers, dates, times, money and units as English words."""

import re

from voxken.tts.text.numbers import NUMBER, any_of, is_code, rewritten, rules, spelled

_MONTHS = (
    "January February March April May June July August September October November December".split()
)
_MONTH = any_of([*_MONTHS, *(month[:3] for month in _MONTHS), "Sept"])
_YEAR = r"(?:1[1-9]|20)\d\d"
_MONEY = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₩": ("won", "won"),
    "¥": ("yen", "yen"),
}
_SCALES = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion", "bn": "billion"}
_UNITS = {  # "(s)" is dropped after a one
    "%": "percent", "°C": "degree(s) Celsius", "℃": "degree(s) Celsius", "°": "degree(s)",
    "°F": "degree(s) Fahrenheit", "℉": "degree(s) Fahrenheit", "km/h": "kilometer(s) per hour",
    "mph": "mile(s) per hour", "m/s": "meter(s) per second", "km": "kilometer(s)", "m": "meter(s)",
    "cm": "centimeter(s)", "mm": "millimeter(s)", "mi": "mile(s)", "ft": "feet",
    "kg": "kilogram(s)", "g": "gram(s)", "mg": "milligram(s)", "lb": "pound(s)", "lbs": "pound(s)",
    "oz": "ounce(s)", "L": "liter(s)", "ml": "milliliter(s)", "mL": "milliliter(s)",
    "tsp": "teaspoon(s)", "tbsp": "tablespoon(s)", "ms": "millisecond(s)", "sec": "second(s)",
    "min": "minute(s)", "h": "hour(s)", "hr": "hour(s)", "hrs": "hour(s)", "W": "watt(s)",
    "kW": "kilowatt(s)", "kWh": "kilowatt hour(s)", "V": "volt(s)", "Hz": "hertz",
    "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "dB": "decibel(s)",
    "KB": "kilobyte(s)", "MB": "megabyte(s)", "GB": "gigabyte(s)", "TB": "terabyte(s)",
    "kcal": "kilocalorie(s)",
}  # fmt: skip
_SIGNS = {
    "×": "times", "÷": "divided by", "+": "plus", "=": "equals", "±": "plus or minus", "&": "and",
    "@": "at", "≺": "is less than", "≻": "is greater than",
}  # fmt: skip
_TITLES = {"Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Dr": "Doctor", "Prof": "Professor"}
_SHORT_FORMS = {"e.g.": "for example", "i.e.": "that is", "vs.": "versus", "approx.": "about"}
_FRACTIONS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4"}


def _digits(digits: str) -> str:
    return " ".join(spelled(digit, "en", "cardinal") for digit in digits)


def _number(written: str) -> str:
    whole, _, fraction = written.replace(",", "").partition(".")
    said = _digits(whole) if is_code(whole) else spelled(whole, "en", "cardinal")
    return f"{said} point {_digits(fraction)}" if fraction else said


def _year(year: str) -> str:
    return spelled(year, "en", "numbering-year")


def _date(month: str, day: str, year: str | None) -> str:
    name = next(each for each in _MONTHS if each.startswith(month))
    return f"{name} {spelled(day, 'en', 'ordinal')}" + (f", {_year(year)}" if year else "")


def _time(found: re.Match[str]) -> str:
    hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
    on_the_hour = "" if half else "o'clock" if 0 < hour < 13 else "hundred"
    past = f"{'oh ' * (minute < 10)}{_number(str(minute))}" if minute else on_the_hour
    return f"{_number(str(hour))} {past} {f'{half.upper()}M' if half else ''}".strip()


def _money(found: re.Match[str]) -> str:
    names, scale = _MONEY[found[1]], found[3]
    whole, _, cents = found[2].partition(".")
    if scale:
        return f"{found[2]} {_SCALES.get(scale, scale.strip())} {names[1]}"
    if len(cents) != 2 or len(names) == 2:
        return f"{found[2]} {names[found[2] != '1']}"
    parts = [f"{whole} {names[whole != '1']}"] * (whole != "0" or cents == "00")
    return " and ".join(parts + [f"{int(cents)} {names[2 + (cents != '01')]}"] * (cents != "00"))


def _unit(found: re.Match[str]) -> str:
    name = _UNITS[found[2]]
    one = name.replace("(s)", "").replace("feet", "foot")
    return f"{found[1]} {one if found[1] == '1' else name.replace('(s)', 's')}"


def _fraction(found: re.Match[str]) -> str:
    top, bottom = int(found[2]), int(found[3])
    if top >= bottom:
        return found[0]
    part = {2: "half", 4: "quarter"}.get(bottom) or spelled(bottom, "en", "ordinal")
    return f"{f'{found[1]} and ' if found[1] else ''}{top} {part}{'s' * (top > 1)}"


_RULES = rules(
    (any_of(_FRACTIONS), lambda m: f" {_FRACTIONS[m[0]]}"),
    (rf"\b({any_of(_TITLES)})\.? (?=[A-Z])", lambda m: f"{_TITLES[m[1]]} "),
    (rf"\b({any_of(_SHORT_FORMS)})", lambda m: _SHORT_FORMS[m[1]]),
    (r"(?<=\w\w)\.(?=(?:com|org|net|io|edu|gov|dev|co|kr|uk)\b)", " dot "),
    (
        rf"\b({_YEAR})-(0[1-9]|1[0-2])-([0-3]\d)\b",
        lambda m: _date(_MONTHS[int(m[2]) - 1], m[3], m[1]),
    ),
    (
        rf"\b(0?[1-9]|1[0-2])/([0-3]?\d)/({_YEAR})\b",
        lambda m: _date(_MONTHS[int(m[1]) - 1], m[2], m[3]),
    ),
    (
        rf"\b({_MONTH})\.? ([0-3]?\d)(?:st|nd|rd|th)?\b(?!:)(?:,? ({_YEAR})\b)?",
        lambda m: _date(m[1], m[2], m[3]),
    ),
    (
        rf"\b(?:the )?([0-3]?\d)(?:st|nd|rd|th)? ({any_of(_MONTHS)})\b",
        lambda m: f"the {spelled(m[1], 'en', 'ordinal')} of {m[2]}",
    ),
    (
        r"(?<![\d-])(?:\(?\d{3}\)?[ .-])?\d{3}[.-]\d{4}(?![\d-])(?<!000)",
        lambda m: ", ".join(map(_digits, re.findall(r"\d+", m[0]))),
    ),
    (r"(?<=\d)(?<!\d-\d)(?<!\d-\d\d)(?:[-–]| ?[–~] ?)(?=[$€£]?\d++(?!-))", " to "),
    (r"\b(\d\d?):([0-5]\d):([0-5]\d)\b", r"\1:\2 and \3 seconds"),
    (r"\b([01]?\d|2[0-4])(?::([0-5]\d))? ?([AaPp])(?:\.[Mm]\.(?!$| [A-Z])|\.?[Mm]\b)", _time),
    (r"\b([01]?\d|2[0-4]):([0-5]\d)\b()", _time),
    (r"(?<![\w.,)])[-−](?=[$€£]?\d)", "minus "),
    (
        rf"({any_of(_MONEY)}) ?({NUMBER})((?:{any_of(_SCALES)}| thousand| \w+illion)\b)?",
        _money,
    ),
    (rf"({NUMBER}) ?({any_of(_UNITS)})(?![\w'])", _unit),
    (r"\b(\d{1,15})(?:st|nd|rd|th)\b", lambda m: spelled(m[1], "en", "ordinal")),
    (rf"\b({_YEAR}|[2-9]0)(?<=0)'?s\b", lambda m: re.sub("y$", "ie", _year(m[1])) + "s"),
    (
        rf"\b((?i:in|since|from|until|by|of|year|before|after)|{_MONTH}) ({_YEAR})\b(?![.,]\d)",
        lambda m: f"{m[1]} {_year(m[2])}",
    ),
    (r"(?<![\d/])(?:(\d++) +)?(\d)/(10|[2-9])(?![\d/])", _fraction),
    (r"(?<!\d)\d++(?:\.\d++){2,}", lambda m: " dot ".join(m[0].split("."))),
    (r"(?<=\d) - (?=\d)", " minus "),
    (r"#(?=\d)", "number "),
    (any_of(_SIGNS), lambda m: f" {_SIGNS[m[0]]} "),
    (r"(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])", " "),
    (NUMBER, lambda m: _number(m[0])),
)


def spelled_out(text: str) -> str:
    return rewritten(text, _RULES)
