"""Options that several commands share. Each overrides the setting of the same name."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

from typer import Argument, Option

if TYPE_CHECKING:
    from voxken.app import Voxken

Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Files = Annotated[list[str], Argument(metavar="FILE...", help="Audio files; - is standard input.")]
Person = Annotated[str, Argument(metavar="NAME_OR_ID")]
Language = Annotated[
    str | None, Option(help="The language spoken, such as ko. Default: detect it.")
]
Languages = Annotated[str | None, Option(help="The only languages to detect, such as en,ko.")]
Model = Annotated[
    str | None,
    Option(help="tiny, base (default), small, sensevoice, a plug-in, a hub name or a folder."),
]
SpeakerModel = Annotated[str | None, Option(help="auto (default), campplus, ge2e or an ONNX file.")]
Provider = Annotated[
    str | None, Option(help="auto (default), cpu, cuda, or qnn for the speaker model.")
]
NpuBundle = Annotated[str | None, Option(metavar="DIR", help="From `voxken npu convert`.")]
Vocabulary = Annotated[str | None, Option(help="Names to favour, separated by commas.")]
Voice = Annotated[str | None, Option(help="One from `voxken voices`.")]
Engine = Annotated[str | None, Option(help="The speech engine. Default: auto, by language.")]
Threads = Annotated[int | None, Option(min=1, help="Default: every CPU allowed.")]
DifferentPerson = Annotated[
    bool, Option("--different-person", help="This is not the enrolled person who sounds alike.")
]


def open_voxken(**settings: Any) -> "Voxken":
    from voxken.app import Voxken

    return Voxken(settings={name: value for name, value in settings.items() if value is not None})


def source_of(file: str) -> str | BinaryIO:
    return sys.stdin.buffer if file == "-" else file
