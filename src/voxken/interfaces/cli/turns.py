"""`turn`, `identify` and `transcribe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from voxken.core.errors import AudioError
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import complain, for_each, show

if TYPE_CHECKING:
    from voxken.core.turn import Speaker, Turn

_Explain = Annotated[bool, Option("--explain", help="Say why the voice got a name, or none.")]


def turn(
    files: o.Files,
    as_json: o.Json = False,
    explain: _Explain = False,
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
        text = prefix + describe(result) + explanation_of(result.speaker) * explain
        show(as_json, {**result.to_dict(explain=explain), "file": file}, text)
        for error in result.errors:
            complain(f"{file}: the {error.lane} lane failed: {error.message}")
        return not result.errors

    with o.open_voxken(
        language=language, languages=languages, model=model, speaker_model=speaker_model,
        provider=provider, npu_bundle=npu_bundle, vocabulary=vocabulary, threads=threads,
        serial=serial or None,
    ) as voxken:  # fmt: skip
        for_each(files, run, AudioError)


def identify(
    files: o.Files,
    as_json: o.Json = False,
    explain: _Explain = False,
    speaker_model: o.SpeakerModel = None,
    provider: o.Provider = None,
    npu_bundle: o.NpuBundle = None,
) -> None:
    """Say who spoke in each file, without transcribing it."""

    def run(file: str) -> bool:
        speaker = voxken.identify(o.source_of(file))
        prefix = f"{file}: " if len(files) > 1 else ""
        text = prefix + _who(speaker) + explanation_of(speaker) * explain
        show(as_json, {**speaker.to_dict(explain=explain), "file": file}, text)
        return True

    with o.open_voxken(
        speaker_model=speaker_model, provider=provider, npu_bundle=npu_bundle
    ) as voxken:
        for_each(files, run, AudioError)


def describe(result: "Turn") -> str:
    who = _who(result.speaker)
    return f"{who} [{result.language}]: {result.text}" if result.text else who


def _who(speaker: "Speaker") -> str:
    return speaker.name or f"({speaker.status.replace('_', ' ')})"


def explanation_of(speaker: "Speaker") -> str:
    """Indented lines, each after a line break."""
    if (why := speaker.explanation) is None:
        return ""
    bar = (
        "" if why.required_score is None else f"; a name needs a score of {why.required_score:.2f}"
    )
    lines = [f"{why.speech_seconds:.1f} s of speech{bar}"]
    for match in why.nearest:
        sure = "" if match.confidence is None else f", confidence {match.confidence:.3f}"
        lines.append(f"{match.name}: score {match.score:.2f}{sure}")
    return "".join(f"\n  {line}" for line in (*lines, why.advice) if line)


def transcribe(
    file: Annotated[str, Argument(help="A recording of any length; - is standard input.")],
    form: Annotated[Literal["text", "json", "srt", "vtt", "rttm"], Option("--format")] = "text",
    speakers: Annotated[
        int | None, Option(min=1, help="How many people speak, if you know.")
    ] = None,
    track: Annotated[
        int | None,
        Option(min=1, help="The audio track, from 1. Default: a player's, unless silent."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
    no_names: Annotated[
        bool, Option("--no-names", help="Leave the speakers out of text, srt or vtt.")
    ] = False,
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
    from voxken.interfaces.transcripts import writer

    write = writer("json" if as_json else form, names=not no_names)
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
            o.source_of(file),
            speakers=speakers,
            track=track,
            on_progress=lambda seconds: bar.update(task, completed=seconds),
        )
    print(write(result, Path(file).stem), end="")
