"""Logging where something failed, without what anyone said."""

import logging
import traceback
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def log_fault(log: logging.Logger, what: str, error: BaseException) -> None:
    """One line with the error's type and place, and at DEBUG every frame of it and its causes.

    Never its message or its variables, which may hold a transcript or samples.
    """
    chain = list(_with_causes(error))
    log.error("%s: %s", what, ", from ".join(map(_place, chain)))
    if log.isEnabledFor(logging.DEBUG):
        log.debug("%s", "\ncaused by ".join(map(_stack, chain)))


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _place(error: BaseException) -> str:
    """The innermost frame in voxken, since a library's own line rarely says what was asked."""
    frames = [(Path(f.f_code.co_filename), n) for f, n in traceback.walk_tb(error.__traceback__)]
    own = [(p.relative_to(_PACKAGE.parent), n) for p, n in frames if p.is_relative_to(_PACKAGE)]
    places = [f" at {path.as_posix()}:{line}" for path, line in (own or frames)[-1:]]
    return "".join([type(error).__name__, *places])


def _stack(error: BaseException) -> str:
    return f"{type(error).__name__}:\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
