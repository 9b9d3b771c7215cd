"""`say` and `voices`."""

import codecs
import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import print_table, show

if TYPE_CHECKING:
    from voxken.audio.encode import Format
    from voxken.tts.reply import Reply


def say(
    text: Annotated[str, Argument(help="- reads standard input, speaking as it arrives.")],
    output: Annotated[
        str | None, Option("-o", "--output", help="A file, or - for stdout. Default: play it.")
    ] = None,
    as_json: o.Json = False,
    language: Annotated[str | None, Option(help="Default: tell it from the text.")] = None,
    voice: o.Voice = None,
    engine: o.Engine = None,
    to: Annotated[str | None, Option(metavar="NAME_OR_ID", help="Address this person.")] = None,
    speed: Annotated[float | None, Option(help="From 0.25 to 4.")] = None,
    form: Annotated[
        str | None, Option("--format", help="wav, flac, opus, mp3, aac, m4a or pcm.")
    ] = None,
    rate: Annotated[int | None, Option(help="Samples a second. Default: the engine's.")] = None,
    channels: Annotated[int, Option(min=1, max=2)] = 1,
    provider: o.Provider = None,
    threads: o.Threads = None,
) -> None:
    """Speak a text."""
    from voxken.audio import encode

    if output == "-" and as_json:
        raise typer.BadParameter("--json and -o - would both write to stdout")
    chosen = encode.format_named(form or Path(output or "").suffix or "wav")
    if rate and output:
        encode.rate_for(chosen, rate, exactly=True)
    with o.open_voxken(provider=provider, threads=threads) as voxken:
        reply = voxken.say(
            _typed() if text == "-" else text,
            language=language, voice=voice, engine=engine, to=to, speed=speed, sample_rate=rate,
        )  # fmt: skip
        if output is None:
            voxken.play(reply)
            rate = reply.sample_rate
        else:
            rate = _write(reply, output, chosen, channels)
    if as_json:
        show(True, {**reply.to_dict(), "sample_rate": rate}, "")


def voices(as_json: o.Json = False) -> None:
    """List the voices that can speak. Any other Piper voice can be given by its name too."""
    with o.open_voxken() as voxken:
        rows = [(v.name, v.engine, v.language or "any", v.installed) for v in voxken.voices()]
    if not as_json:
        cells = [(*row, "yes" if installed else "at first use") for *row, installed in rows]
        return print_table(("Voice", "Engine", "Language", "Installed"), cells)
    for row in rows:
        show(True, dict(zip(("voice", "engine", "language", "installed"), row, strict=True)), "")


def _typed() -> Iterator[str]:
    return codecs.iterdecode(iter(lambda: os.read(0, 4096), b""), "utf-8-sig", "replace")


def _write(reply: "Reply", output: str, form: "Format", channels: int) -> int:
    from voxken.audio.encode import rate_for
    from voxken.interfaces.cli.playback import writing

    first = list(islice(reply, 1))  # it settles the rate
    rate = rate_for(form, reply.sample_rate, exactly=False)
    with writing(output, form, rate, channels) as encoder:
        for chunk in chain(first, reply):
            encoder.write(chunk)
    return rate
