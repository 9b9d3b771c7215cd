"""Numbers that name something and count nothing: telephones, houses, rooms, passcodes."""

import re

from voxken.tts.text.english.short_forms import STREET
from voxken.tts.text.english.words import digits, in_pairs
from voxken.tts.text.numbers import Rule

_ALONE = r"(?![.,:/-]?\d)"


def _telephone(found: re.Match[str]) -> str:
    groups = re.findall(r"\d+", found[0])
    return ", ".join("eight hundred" if group == "800" else digits(group) for group in groups)


RULES: tuple[Rule, ...] = (
    (r"(?<=\+)\d{1,3}(?:[ .-]\(?\d{2,4}\)?){2,4}(?!\d)", _telephone),
    (
        r"(?<![\d-])(?:1[ .-])?(?:\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|"
        r"\d{3}[.-](?:0\d{3}|\d{4}(?<!00)))(?![\d-])",
        _telephone,
    ),
    (
        rf"\b((?i:call|dial|calling|extension) )(911|112|999|119|988|[2-8]11){_ALONE}",
        lambda m: m[1] + digits(m[2]),
    ),
    (
        r"\b((?:(?i:(?:pass|zip ?|post)?code|zip|extension|ending in|ending with"
        r"|(?:order|tracking|confirmation|account|reference|booking) number)|PIN)(?: is|:)? #?"
        rf"|, [A-Z]{{2}} (?=\d{{5}}\b))(\d{{3,}}){_ALONE}",
        lambda m: m[1].removesuffix("#") + digits(m[2]),
    ),
    (
        rf"\b((?i:room|suite|apartment|flight|route|highway) (?:[A-Z]{{2}} ?)?#?|I-)(\d{{3,4}})"
        rf"(?=[A-Z]?\b){_ALONE}",
        lambda m: f"{m[1].removesuffix('#').strip()} {in_pairs(m[2])} ".replace("- ", " "),
    ),
    (
        r"(?<![\d$.,])\b(\d{3,5})([A-Z]?)"
        rf"(?= (?:(?:[A-Z][a-z']+|\d+[a-z]{{2}}|north|south|east|west) ){{1,3}}(?:{STREET}|Way)\b)",
        lambda m: f"{in_pairs(m[1])} {m[2]}",
    ),
    (r"\b24/7\b", "twenty-four seven"),
    (r"\b401\(?[kK]\)?", "four oh one K"),
    (r"\b(\d+)ers\b", lambda m: f"{in_pairs(m[1]).removesuffix('e')}ers"),
    (r"\bv(?=\d+\.\d)", "version "),
    (r"(?<!\d)\d++(?:\.\d++){2,}", lambda m: " dot ".join(m[0].split("."))),
)
