"""Leaving out what a model thinks before it answers."""

import re
from collections.abc import Iterable, Iterator

_TAGS = ("<think>", "</think>", "<thinking>", "</thinking>")
_TAG = re.compile("|".join(_TAGS))


def without_reasoning(pieces: Iterable[str]) -> Iterator[str]:
    """The text outside <think>...</think>, as soon as it cannot be the start of a tag.

    Some models' templates open the tag for them, so a closing tag alone drops what is still held.
    """
    held, is_thinking = "", False
    for piece in pieces:
        held, said, done = held + piece, "", 0
        for tag in _TAG.finditer(held):
            opens = not tag[0].startswith("</")
            if not is_thinking:
                said = said + held[done : tag.start()] if opens else ""
            is_thinking, done = opens, tag.end()
        start = held.rfind("<", done)
        may_be_tag = start >= 0 and any(tag.startswith(held[start:]) for tag in _TAGS)
        end = start if may_be_tag else len(held)
        said, held = said + ("" if is_thinking else held[done:end]), held[end:]
        if said:
            yield said
    if held and not is_thinking:
        yield held
