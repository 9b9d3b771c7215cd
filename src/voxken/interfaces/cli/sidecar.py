"""`sidecar ...`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from voxken.interfaces.cli.console import complain

app = typer.Typer(help="Stand in for papercup's Python sidecars.", no_args_is_help=True)


@app.command()
def stt() -> None:
    """Answer speech-to-text frames on standard input."""
    from voxken.engines.tts.scripts.framing import Pipes

    pipes = Pipes()
    from voxken.interfaces.papercup.sidecars import serve_stt

    serve_stt(pipes)


@app.command()
def tts(
    engine: Annotated[str | None, typer.Option(help="Default: TTS_ENGINE, or auto.")] = None,
) -> None:
    """Answer text-to-speech frames on standard input."""
    from voxken.engines.tts.scripts.framing import Pipes

    chosen = (engine or os.environ.get("TTS_ENGINE") or "auto").lower()
    reference = os.environ.get("XTTS_REFERENCE_WAV")
    if chosen == "xtts" and reference and not Path(reference).is_file():
        complain(f"XTTS_REFERENCE_WAV names {reference}, which does not exist")
        raise typer.Exit(2)
    pipes = Pipes()
    from voxken.interfaces.papercup.sidecars import serve_tts

    serve_tts(pipes, chosen)


@app.command()
def install(checkout: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the four sidecar scripts into a papercup checkout, keeping its own as .orig."""
    from voxken.interfaces.papercup.install import install

    print(*install(checkout), sep="\n")
