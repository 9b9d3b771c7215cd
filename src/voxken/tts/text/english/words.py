"""The ways to say one number in English."""

from voxken.tts.text.numbers import is_code, spelled

# A short form's full stop is dropped, unless it also ends the sentence.
STOP = r"""(?:\.(?![)"'”’]*$))?"""


def digits(written: str) -> str:
    return " ".join(spelled(digit, "en", "cardinal") for digit in written)


def number(written: str) -> str:
    whole, _, fraction = written.replace(",", "").partition(".")
    said = digits(whole) if is_code(whole) else spelled(whole, "en", "cardinal")
    return f"{said} point {digits(fraction)}" if fraction else said


def ordinal(written: int | str) -> str:
    return spelled(written, "en", "ordinal")


def year(written: str) -> str:
    return spelled(written, "en", "numbering-year")


def in_pairs(written: str) -> str:
    """As houses, rooms and flights are numbered: three oh five, fifteen forty-nine."""
    hundreds, rest = written[:-2], written[-2:]
    if is_code(written) or len(written) > 4:
        return digits(written)
    if not hundreds or written.endswith("000"):
        return number(written)
    return f"{number(hundreds)} {'hundred' if rest == '00' else two_digits(rest)}"


def two_digits(written: str) -> str:
    return f"oh {digits(written[1])}" if written[0] == "0" else number(written)
