"""Money, units, fractions and plain numbers."""

import re

from voxken.tts.text.english.words import STOP, number, ordinal
from voxken.tts.text.numbers import FRACTION_SIGNS, NUMBER, Rule, any_of

_MONEY = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₩": ("won", "won"),
    "¥": ("yen", "yen"),
}
_CURRENCIES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "KRW": "₩", "JPY": "¥"}
_SCALES = {
    "k": "thousand", "K": "thousand", "m": "million", "M": "million", "B": "billion",
    "bn": "billion",
}  # fmt: skip
_UNITS = {  # "(s)" is dropped after a one
    "%": "percent", "°C": "degree(s) Celsius", "℃": "degree(s) Celsius", "°": "degree(s)",
    "°F": "degree(s) Fahrenheit", "℉": "degree(s) Fahrenheit", "km/h": "kilometer(s) per hour",
    "kph": "kilometer(s) per hour", "mph": "mile(s) per hour", "m/s": "meter(s) per second",
    "kt": "knot(s)", "km": "kilometer(s)", "m": "meter(s)", "cm": "centimeter(s)",
    "mm": "millimeter(s)", "mi": "mile(s)", "yd": "yard(s)", "yds": "yard(s)", "ft": "feet",
    "″": "inch(es)", "sq ft": "square feet", "sq. ft": "square feet", "m²": "square meter(s)",
    "km²": "square kilometer(s)", "m³": "cubic meter(s)", "kg": "kilogram(s)", "g": "gram(s)",
    "mg": "milligram(s)", "μg": "microgram(s)", "µg": "microgram(s)", "mcg": "microgram(s)",
    "lb": "pound(s)", "lbs": "pound(s)", "oz": "ounce(s)", "fl oz": "fluid ounce(s)",
    "fl. oz": "fluid ounce(s)", "L": "liter(s)", "l": "liter(s)", "ml": "milliliter(s)",
    "mL": "milliliter(s)", "gal": "gallon(s)", "qt": "quart(s)", "tsp": "teaspoon(s)",
    "tbsp": "tablespoon(s)", "Tbsp": "tablespoon(s)", "ms": "millisecond(s)", "s": "second(s)",
    "sec": "second(s)", "secs": "second(s)", "min": "minute(s)", "mins": "minute(s)",
    "h": "hour(s)", "hr": "hour(s)", "hrs": "hour(s)", "wk": "week(s)", "wks": "week(s)",
    "mo": "month(s)", "yr": "year(s)", "yrs": "year(s)", "W": "watt(s)", "kW": "kilowatt(s)",
    "kWh": "kilowatt hour(s)", "V": "volt(s)", "mAh": "milliamp hour(s)", "Hz": "hertz",
    "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "dB": "decibel(s)",
    "KB": "kilobyte(s)", "MB": "megabyte(s)", "GB": "gigabyte(s)", "TB": "terabyte(s)",
    "Mbps": "megabit(s) per second", "Gbps": "gigabit(s) per second", "cal": "calorie(s)",
    "kcal": "kilocalorie(s)", "hPa": "hectopascal(s)", "inHg": "inch(es) of mercury",
    "mmHg": "millimeter(s) of mercury", "bpm": "beat(s) per minute", "mpg": "mile(s) per gallon",
    "ppm": "part(s) per million", "pts": "point(s)", "¢": "cent(s)", "c.": "cup(s)",
}  # fmt: skip
_UNIT = rf"({any_of(_UNITS)})(?![\w'’])(?:(?<=[a-z]){STOP})?"
_MEASURE = r"(?:cup|teaspoon|tablespoon|pound|ounce|inch|mile|hour|gallon|liter|stick)"
_ARTICLE = re.compile(
    r"(?:\b(?:an?(?: [a-z]+,?)?|the|your|my|our|his|their|this|each|every|another) |-)$", re.I
)
_WARMTH = re.compile(
    r"\b(?:feels|temperature|highs?|lows?|oven|bake|roast|(?:pre)?heat|outside|cold|warm|hot|cool"
    r"|thermostat|weather|sunny|cloudy|rain|fever)|\bit(?:'s| is) (?:currently |now )?-?\d",
    re.I,
)
_NOT_A_NOUN = (
    "a about above after ago ahead an and apart are as at away back before behind below but by "
    "deep each early earlier extra for from further had has have high if in into is it late later "
    "left less long more north south east west of off old on or out over per plus remaining so "
    "tall than that the then thick this to today tomorrow under until up was we were when which "
    "wide will with you"
)
_NOUN = re.compile(rf" (?!(?:{any_of(_NOT_A_NOUN.split())})\b)[A-Za-z]")


def _is_adjective(found: re.Match[str]) -> bool:
    """A 12m hall is a twelve meter hall, not a twelve meters hall."""
    text, start = found.string, found.start()
    before = re.sub(r"[\d.,]+(?: to | by )$", "", text[max(0, start - 40) : start])
    return bool(_ARTICLE.search(before) and _NOUN.match(text, found.end()))


def _unit_name(symbol: str, *, is_one: bool) -> str:
    name = _UNITS[symbol]
    if is_one:
        return re.sub(r"\(e?s\)", "", name).replace("feet", "foot")
    return name.replace("(", "").replace(")", "")


def _unit(found: re.Match[str]) -> str:
    is_one = found[1] == "1" or found[2] == "-" or _is_adjective(found)
    return f"{found[1]} {_unit_name(found[3], is_one=is_one)}"


def _temperature(found: re.Match[str]) -> str:
    """21C is a temperature only in talk of one; elsewhere it is a seat or a flat."""
    nearby = found.string[max(0, found.start() - 60) : found.end() + 30]
    return f"°{found[1]}" if _WARMTH.search(nearby) else found[0]


def _money(found: re.Match[str]) -> str:
    names, amount, scale = _MONEY[found[1]], found[2], found[3]
    whole, _, cents = amount.partition(".")
    is_plural = not _is_adjective(found)
    if scale:
        return f"{amount} {_SCALES.get(scale, scale.strip())} {names[is_plural]}"
    if len(cents) != 2 or len(names) == 2:
        return f"{amount} {names[is_plural and amount != '1']}"
    parts = [f"{whole} {names[is_plural and whole != '1']}"] * (whole != "0" or cents == "00")
    small = f"{int(cents)} {names[2 + (is_plural and cents != '01')]}"
    return " and ".join(parts + [small] * (cents != "00"))


def _fraction(found: re.Match[str]) -> str:
    whole, top, bottom, symbol, measure = found[1], int(found[2]), int(found[3]), found[4], found[5]
    if top >= bottom:
        return found[0]
    part = ({2: "half", 4: "quarter"}.get(bottom) or ordinal(bottom)) + "s" * (top > 1)
    unit = _unit_name(symbol, is_one=not whole) if symbol else measure or ""
    count = top if top > 1 else "an" if bottom == 8 else "a"
    if whole:
        return f"{whole} and {count} {part} {unit}".strip()
    if not unit:
        return f"{top} {part}"
    if _is_adjective(found) or re.search(r"/\d+-", found[0]):
        return f"{f'{top} ' * (top > 1)}{part.removesuffix('s')} {unit}"
    one = f"{'an' if unit.startswith(('inch', 'ounce', 'hour')) else 'a'} {unit}"
    return f"half {one}" if bottom == 2 else f"{count} {part} of {one}"


_SIGN = any_of(_MONEY)
_CODE = any_of(_CURRENCIES)

RULES: tuple[Rule, ...] = (
    (any_of(FRACTION_SIGNS), lambda m: f" {FRACTION_SIGNS[m[0]]}"),
    (r"  +", " "),
    (r"(?<![\w.,)$])\.(\d+)", lambda m: f"point {' '.join(m[1])}"),
    (r"\b(\d{1,3}) to \1\b(?= (?:draw|tie|all|split)\b|[.,]|$)", r"\1 \1"),
    (rf"(?<![\w.,)])[-−](?=(?:{_SIGN})?\d)", "minus "),
    (rf"\b({_CODE}) ?(?=\d)", lambda m: _CURRENCIES[m[1]]),
    (
        rf"(?:{_SIGN})?({NUMBER}(?: \w+illion)?) ?({_CODE}|{_SIGN})(?!\w)",
        lambda m: f"{_CURRENCIES.get(m[2], m[2])}{m[1]}",
    ),
    (rf"({_SIGN})(\d[\d,]{{0,18}}) to (?:\1)?(?=\d[\d,]{{0,18}}(?![\d.,]?\d|%))", r"\2 to \1"),
    (
        rf"({_SIGN}) ?({NUMBER})((?:{any_of(_SCALES)}| thousand| \w+illion)\b)?",
        _money,
    ),
    (r"""\b(\d)['′’] ?(\d\d?)(?:["″”]|'')?""", r"\1 foot \2"),
    (r"""^([^"“]*?\d)"(?= )(?![^"]*"\W*$)""", r"\1″"),
    (rf"(?<=\d) ?in(?:\.(?= [a-z]){STOP}|(?<=\din)\b)", "″"),
    (r"(?<=\d) ?([CF])\b(?!-)", _temperature),
    (r"(?<=\d) ?° ([CF])\b", r"°\1"),
    (r"(?<=\d)( ?[a-z]{2}|″)? ?x ?(?=\d)", lambda m: f"{m[1] or ''} by "),
    (r"(?<=\d)x\b", " times"),
    (rf"(?<=\d)\+ ?{_UNIT}", lambda m: f" plus {_unit_name(m[1], is_one=False)}"),
    (r"(?<=\d)(k|(?<=\.\d)[MB]|M)\b", lambda m: f" {_SCALES[m[1]]}"),
    (
        rf"(?<![\d/.])(?:(\d++)[ -])?(\d)/(10|16|[2-9])(?![\d/°]| stars)"
        rf"(?:[ -]?{_UNIT}|[ -]({_MEASURE}s?)\b)?",
        _fraction,
    ),
    (r"(?<=[\d°])/(?=(?:minus )?-?\d++°)", " and "),
    (r"(?<=\d)/(?=(?:5|10|100)\b)", " out of "),
    (r"(?<=\d)/(?=\d)", " over "),
    (rf"({NUMBER})([ -]?){_UNIT}", _unit),
    (rf"(?<=[a-z])(?:/| per ){_UNIT}", lambda m: f" per {_unit_name(m[1], is_one=True)}"),
    (r"(?<=[a-z]s)/(?=(?:hour|day|night|week|month|year|person|gallon|serving)\b)", " per "),
    (r"\b(\d{1,15})(?:st|nd|rd|th)\b", lambda m: ordinal(m[1])),
    (r"(?<=\d) - (?=\d)", " minus "),
    (r"(?<=\d):(?=\d)", " to "),
    (r"(?<=\d) ?([≺≻])", lambda m: f" is {'less' if m[1] == '≺' else 'greater'} than"),
    (r"#(?=\d)", "number "),
    (r"(?<=\bA)(?=\d)", "-"),  # or it would be read as the article
    (r"(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])", " "),
    (NUMBER, lambda m: number(m[0])),
)
