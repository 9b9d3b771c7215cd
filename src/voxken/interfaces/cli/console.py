"""Results go to stdout; progress, warnings and errors to stderr."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import typer

from voxken.core.errors import VoxkenError

T = TypeVar("T")


def show(as_json: bool, fields: Mapping[str, Any], text: str) -> None:
    print(json.dumps(fields, ensure_ascii=False) if as_json else text, flush=True)


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def complain(error: object) -> None:
    tell("error: " + " ".join(str(error).splitlines()))


def for_each(
    items: Iterable[T], run: Callable[[T], bool | None], *survivable: type[VoxkenError]
) -> None:
    """One bad item does not stop the rest, but it makes the exit status 1; so does a False."""
    has_failed = False
    for item in items:
        try:
            has_failed |= run(item) is False
        except survivable as error:
            complain(error)
            has_failed = True
    if has_failed:
        raise typer.Exit(1)


def meter(rms: float, width: int) -> str:
    return f"{'█' * round(width * min(1, (rms / 0.3) ** 0.5)):·<{width}}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.cells import cell_len

    lines = [headings, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        )
        print("  ".join(cells).rstrip())


def tracked(items: Sequence[T], description: str) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        items, description, console=console, transient=True, disable=not console.is_terminal
    )
