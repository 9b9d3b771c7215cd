"""`turn` and `transcribe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from voxken.core.errors import AudioError
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import complain, for_each, show

if TYPE_CHECKING:
    from voxken.core.turn import Turn


def turn(
    files: o.Files,
    as_json: o.Json = False,
    language: o.Language = None,
    languages: o.Languages = None,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
    provider: o.Provider = None,
    npu_bundle: o.NpuBundle = None,
    vocabulary: o.Vocabulary = None,
    threads: o.Threads = None,
    serial: Annotated[bool, Option("--serial", help="Run one lane after the other.")] = False,
) -> None:
    """Say what was said in each file, and by whom."""

    def run(file: str) -> bool:
        result = voxken.turn(o.source_of(file))
        prefix = f"{file}: " if len(files) > 1 else ""
        show(as_json, {**result.to_dict(), "file": file}, prefix + describe(result))
        for error in result.errors:
            complain(f"{file}: the {error.lane} lane failed: {error.message}")
        return not result.errors

    with o.open_voxken(
        language=language, languages=languages, model=model, speaker_model=speaker_model,
        provider=provider, npu_bundle=npu_bundle, vocabulary=vocabulary, threads=threads,
        serial=serial or None,
    ) as voxken:  # fmt: skip
        for_each(files, run, AudioError)


def describe(result: "Turn") -> str:
    who = result.speaker.name or f"({result.speaker.status.replace('_', ' ')})"
    return f"{who} [{result.language}]: {result.text}" if result.text else who


def transcribe(
    file: Annotated[str, Argument(help="A recording of any length; - is standard input.")],
    form: Annotated[Literal["text", "json", "srt", "vtt", "rttm"], Option("--format")] = "text",
    as_json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
    language: o.Language = None,
    languages: o.Languages = None,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
    vocabulary: o.Vocabulary = None,
    threads: o.Threads = None,
) -> None:
    """Say who said what and when in a long recording."""
    from rich.console import Console
    from rich.progress import Progress

    from voxken.audio.decode import stated_seconds
    from voxken.interfaces.transcripts import FORMATS

    console = Console(stderr=True)
    total = stated_seconds(file) if Path(file).is_file() else None
    with (
        o.open_voxken(
            language=language, languages=languages, model=model, speaker_model=speaker_model,
            vocabulary=vocabulary, threads=threads,
        ) as voxken,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):  # fmt: skip
        task = bar.add_task("Transcribing", total=total)
        result = voxken.transcribe(
            o.source_of(file), on_progress=lambda seconds: bar.update(task, completed=seconds)
        )
    print(FORMATS["json" if as_json else form](result, Path(file).stem), end="")
