"""The command tree, and how every command ends."""

import gc
import io
import logging
import sys

import typer

from voxken.core.errors import VoxkenError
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

app = typer.Typer(
    help="A local voice front end that knows who is speaking.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print variables, which may hold voices
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command()(turns.turn)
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


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Korean must survive a pipe in any locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("voxken")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False  # some libraries give the root logger a handler
    try:
        app()
    except (VoxkenError, OSError) as error:
        complain(error)
        sys.exit(1)
    finally:
        gc.freeze()  # or the exit would search every object for garbage
