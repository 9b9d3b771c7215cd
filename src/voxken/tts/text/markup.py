"""Markdown, links and emoji out; the words stay."""

import re
import unicodedata

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_PRODUCT = re.compile(r"(?<=\d) ?\* ?(?=\d)")
_LINE_MARKS = re.compile(r"^(?:[>#•*+-]+\s+|\[[ xX]\]\s+)+")
_TAG = re.compile(
    r"</?(?:a|b|i|u|p|br|em|strong|span|div|code|li|ul|ol|sub|sup)\b[^<>]*>|\[\^?\d+\](?!\()"
)
_ADDRESS = re.compile(r"\b(?:https?://(?:www\.)?|www\.)([\w.-]*\w)(?:[^\s<>]*[^\s<>.,!?)])?", re.A)
_LEFT_OVER = re.compile(r"[*_`\[\]{}<>\\^]|#(?!\d)(?<![A-G]#)|~(?! ?-?[$€£₩]?\d)")
_ROUGHLY = re.compile(r"(?<![^\s(])(?<![\d%°CF가-힣] )~(?=[$€£₩]?\d)")
_COMPARISON = re.compile(r"(?:(?<=\d) ?|(?<![^\s(]))([<>]) ?(?=[$€£₩]?\d)")
_SAID_SYMBOLS = "°℃℉×÷±−"
_INVISIBLE = re.compile("[\ufe00-\ufe0f\u20e3]|[ㄱ-ㅣ]{2,}")  # emoji marks, and laughs such as ㅋㅋ
_SPACE_BEFORE_MARK = re.compile(r" (?=[,.!?;:](?: |$))")


def plain(sentence: str) -> str:
    """Empty if nothing in it can be said."""
    text = _LINE_MARKS.sub("", _PRODUCT.sub(" × ", unicodedata.normalize("NFC", sentence)))
    tokens = _MARKDOWN.parseInline(_TAG.sub(" ", text))[0].children or []
    said = ("text", "code_inline", "image")
    text = "".join(t.content if t.type in said else " " * t.type.endswith("break") for t in tokens)
    text = ", ".join(filter(None, map(str.strip, _ADDRESS.sub(r"\1", text).split("|"))))
    text = _COMPARISON.sub(lambda sign: f" {'≺≻'[sign[1] == '>']} ", _ROUGHLY.sub("≈", text))
    text = _LEFT_OVER.sub(" ", _INVISIBLE.sub("", "".join(map(_audible, text))))
    text = _SPACE_BEFORE_MARK.sub("", " ".join(text.split()))
    return text if any(map(str.isalnum, text)) else ""


def _audible(character: str) -> str:
    kind = unicodedata.category(character)
    if character in _SAID_SYMBOLS:
        return character
    if character in "㎡㎢㎥":
        return {"㎡": "m²", "㎢": "km²", "㎥": "m³"}[character]
    if (
        "㎀" <= character <= "㏟"
        or "Ⅰ" <= character <= "Ⅻ"
        or ("！" <= character <= "ｚ" and kind[0] in "LN")
    ):
        return unicodedata.normalize("NFKC", character)
    if kind == "Cf":
        return ""
    return " " if kind in ("So", "Sk") or kind[0] == "C" or character in "→←↑↓" else character
