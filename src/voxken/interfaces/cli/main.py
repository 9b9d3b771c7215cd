"""The command tree, and how every command ends."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from voxken.core.errors import VoxkenError
from voxken.core.faults import log_fault
from voxken.interfaces.cli import (
    demo,
    doctor,
    enrolment,
    listen,
    measuring,
    models,
    npu,
    profiles,
    say,
    serve,
    sidecar,
    turns,
)
from voxken.interfaces.cli.console import complain

log = logging.getLogger("voxken")

app = typer.Typer(
    help="A local voice front end that knows who is speaking.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print variables, which may hold voices
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command()(turns.turn)
app.command()(turns.identify)
app.command()(turns.transcribe)
app.command()(listen.listen)
app.command()(serve.serve)
app.command()(say.say)
app.command()(say.voices)
app.command()(enrolment.enroll)
app.command()(enrolment.check)
app.command("eval")(measuring.evaluate)
app.command()(measuring.calibrate)
app.command()(measuring.bench)
app.command()(doctor.doctor)
app.add_typer(profiles.app, name="profiles")
app.add_typer(sidecar.app, name="sidecar")
app.add_typer(npu.app, name="npu")
app.add_typer(models.app, name="models")


@app.callback()
def _set_up_logging(
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Log details, and the stack of each fault.")
    ] = False,
) -> None:
    if verbose:
        log.setLevel(logging.DEBUG)
        for handler in log.handlers:
            handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Korean must survive a pipe in any locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False  # some libraries give the root logger a handler
    try:
        sys.argv[1:] = _verbose_first(sys.argv[1:])
        app()
    except Exception as error:
        is_expected = isinstance(error, VoxkenError | OSError)
        if not is_expected or log.isEnabledFor(logging.DEBUG):
            log_fault(log, "the command failed", error)
        complain(error if is_expected else "this is a fault in voxken; --verbose shows where")
        sys.exit(1)
    finally:
        gc.freeze()  # or the exit would search every object for garbage


def _verbose_first(arguments: list[str]) -> list[str]:
    """So that it works after the command's name too."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return sorted(arguments[:end], key=lambda word: word != "--verbose") + arguments[end:]
