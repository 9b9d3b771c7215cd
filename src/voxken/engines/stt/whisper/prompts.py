"""The tokens that come before the text."""

from collections.abc import Iterable
from dataclasses import replace

from voxken.core.engines import Hints
from voxken.core.errors import InvalidInput
from voxken.engines.stt.whisper.spec import Spec
from voxken.engines.stt.whisper.tokens import Tokens

_CONTEXT_TOKENS = 200
_LONGEST_PROMPT = 2000  # characters; only its end fits in any case


def task(spec: Spec, language: str, hints: Hints) -> list[int]:
    job = spec.transcribe - hints.translate  # <|translate|> is the token before
    named = [spec.languages[language], job] if spec.languages else []
    return [spec.start, *named, spec.no_timestamps]


def context(spec: Spec, tokenizer: Tokens, hints: Hints) -> list[int]:
    """The vocabulary and the prompt as text that came before, which Whisper then follows."""
    tokens = tokenizer.encode(f" {', '.join(hints.vocabulary)}.") if hints.vocabulary else []
    if len(tokens) > _CONTEXT_TOKENS:
        raise InvalidInput(
            f"the vocabulary takes {len(tokens)} tokens and the limit is {_CONTEXT_TOKENS}"
        )
    if (prompt := hints.prompt.strip()) and (room := _CONTEXT_TOKENS - len(tokens)):
        tokens += tokenizer.encode(f" {prompt[-_LONGEST_PROMPT:]}")[-room:]
    return [spec.previous, *tokens] if tokens else []


def without(words: Iterable[str], hints: Hints) -> Hints:
    """With no prompt, and no term of the vocabulary that holds one of `words` or is part of one."""
    gone = [_letters(word) for word in words]
    kept = (
        term
        for term in hints.vocabulary
        if not any(word in _letters(term) or _letters(term) in word for word in gone)
    )
    return replace(hints, vocabulary=tuple(kept), prompt="")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
