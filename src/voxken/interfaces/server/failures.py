"""What a network client is told about an error. It never holds a path on the server."""

import re
from dataclasses import dataclass, replace

from voxken.core import errors
from voxken.core.turn import Turn


class Busy(errors.VoxkenError):
    """A limit on work under way has been reached."""


@dataclass(frozen=True, slots=True)
class Failure:
    status: int  # HTTP's
    message: str
    code: str | None = None
    param: str | None = None
    limit: float | None = None


class Refused(errors.VoxkenError):
    """An error that states its own answer."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


OUT_OF_MEMORY = Failure(503, "the server is short of memory; try again shortly", "out_of_memory")

_KINDS: tuple[tuple[type[Exception], int, str], ...] = (
    (errors.AudioTooLong, 413, "audio_too_long"),
    (errors.TextTooLong, 413, "text_too_long"),
    (errors.AudioError, 400, "invalid_audio"),
    (errors.NameTaken, 409, "name_taken"),
    (errors.InvalidInput, 400, "invalid_value"),
    (errors.ProfileNotFound, 404, "profile_not_found"),
    (errors.ModelUnavailable, 400, "model_unavailable"),
    (Busy, 429, "busy"),
    (errors.Cancelled, 499, "cancelled"),
    (errors.VoxkenError, 503, "unavailable"),
)
_ANY_PATH = re.compile(r"(?<!\S)\S*[/\\]")
_ABSOLUTE_PATH = re.compile(r"""(?<![^\s'"(=])(~?/[\w.]|[A-Za-z]:[/\\]|\\\\\w)""")


def failure_of(error: BaseException) -> Failure:
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    if isinstance(error, Refused):
        return error.failure
    if not isinstance(error, errors.VoxkenError):
        return Failure(500, f"an internal error: {type(error).__name__}", "internal_error")
    _, status, code = next(kind for kind in _KINDS if isinstance(error, kind[0]))
    # These quote the client's own words, such as the name "a/b".
    quotes_client = isinstance(error, errors.InvalidInput | errors.ProfileNotFound)
    message = _cut_at(_ABSOLUTE_PATH if quotes_client else _ANY_PATH, str(error))
    return Failure(status, message, code, getattr(error, "field", None) or None)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Libraries and our own code restate errors, so those behind `error` count too."""
    while error is not None:
        # A thread's stack is memory too, and Python has no type for failing to get one.
        if isinstance(error, MemoryError) or error.args == ("can't start new thread",):
            return True
        error = error.__context__
    return False


def without_paths(message: str) -> str:
    return _cut_at(_ANY_PATH, message)


def for_clients(turn: Turn) -> Turn:
    if not (turn.errors or turn.fallbacks):
        return turn
    lanes = tuple(replace(each, message=without_paths(each.message)) for each in turn.errors)
    return replace(turn, errors=lanes, fallbacks=tuple(map(without_paths, turn.fallbacks)))


def _cut_at(path: re.Pattern[str], message: str) -> str:
    """All the rest goes too: a path may hold spaces, so nobody can tell where it ends."""
    found = path.search(message)
    return f"{message[: found.start()]}[a file on the server]" if found else message
