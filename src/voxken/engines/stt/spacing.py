"""Removing the spaces that SenseVoice puts inside Korean, Japanese and Chinese words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

from voxken.core.audio import Span
from voxken.core.engines import Word
from voxken.core.errors import needing_extra

_HANGUL_PAIR = re.compile(r"[\w%] [가-힣]")
_UNSPACED_PAIR = re.compile(r"[\u3000-\u9fff\uff00-\uffef] [\u3000-\u9fff\uff00-\uffef]")


def respaced(words: Sequence[Word], language: str) -> tuple[Word, ...]:
    if language == "ko" and len(words) > 1:
        return _korean(words)
    return tuple(
        replace(word, text=word.text.lstrip())
        if n and _UNSPACED_PAIR.match(words[n - 1].text[-1] + word.text)
        else word
        for n, word in enumerate(words)
    )


def _korean(words: Sequence[Word]) -> tuple[Word, ...]:
    """Join words where Kiwi's analysis has no space. Splitting too would spoil good spacing."""
    text = "".join(word.text for word in words)
    ends = set(accumulate(map(len, _spacer()(text).split())))
    joined, letters = [words[0]], len(words[0].text.strip())
    for word in words[1:]:
        last = joined[-1]
        if letters not in ends and _HANGUL_PAIR.match(last.text[-1] + word.text):
            span = Span(last.span.start, word.span.end)
            joined[-1] = replace(last, text=last.text + word.text.lstrip(), span=span)
        else:
            joined.append(word)
        letters += len("".join(word.text.split()))
    return tuple(joined)


@cache
def _spacer() -> Callable[[str], str]:
    """Loaded at the first Korean, for it takes a second and 300 MB."""
    with needing_extra("sensevoice"):
        from kiwipiepy import Kiwi

    kiwi = Kiwi(num_workers=1, load_multi_dict=False, load_typo_dict=False)
    return lambda text: str(kiwi.space(text, reset_whitespace=True))
