"""English as a person reads it aloud. Each module has a table of rules; their order matters."""

from voxken.tts.text.english import amounts, codes, dates, roman, short_forms
from voxken.tts.text.numbers import has_number, rewritten


def spelled_out(text: str) -> str:
    text = rewritten(text, (*roman.RULES, *short_forms.RULES))
    if has_number(text):
        text = rewritten(text, (*codes.RULES, *dates.RULES, *amounts.RULES))
    return rewritten(text, short_forms.SIGN_RULES)
