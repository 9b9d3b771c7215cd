"""`npu ...`"""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import show

app = typer.Typer(help="Prepare the speaker model for Qualcomm's NPU.", no_args_is_help=True)


@app.command()
def convert(
    calibration: Annotated[Path, Option(metavar="DIR", help="Recordings of several people.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The bundle to write.")],
    arch: Annotated[int, Option(help="The HTP's version. 68 compiles for the QCS6490.")] = 68,
    soc_model: Annotated[int, Option(min=0, help="Qualcomm's number for another chip.")] = 0,
    vtcm_mb: Annotated[int, Option(min=0, help="The VTCM of another chip, in MB.")] = 0,
    activation_bits: Annotated[int, Option(help="16; 8 is measured, and then refused.")] = 16,
    htp_clips: Annotated[int, Option(min=1, help="How many clips to check on the HTP.")] = 4,
    speaker_model: Annotated[str, Option(help="campplus, or its ONNX file.")] = "campplus",
    as_json: o.Json = False,
) -> None:
    """Quantise CAM++, compile it for the HTP, check both, and write a bundle."""
    from voxken.engines.speaker.loading import speaker_file
    from voxken.engines.speaker.npu.calibration_clips import calibration_clips
    from voxken.engines.speaker.npu.convert import Recipe, convert
    from voxken.engines.speaker.npu.htp import QCS6490, Chip
    from voxken.engines.vad.loading import load_detector
    from voxken.runtime.sources import ModelSources
    from voxken.settings import Settings

    if activation_bits not in (8, 16):
        raise typer.BadParameter("--activation-bits is 8 or 16")
    settings = Settings()
    sources = ModelSources.at(settings.models, settings.cache)
    clips = calibration_clips(calibration, load_detector(sources))
    usual = QCS6490 if arch == QCS6490.htp_arch else Chip(arch)
    chip = Chip(arch, soc_model or usual.soc_model, vtcm_mb or usual.vtcm_mb)
    recipe = Recipe(chip, activation_bits, htp_clips)
    report = convert(speaker_file(speaker_model, sources), *clips, output, recipe)
    show(as_json, report, json.dumps(report, indent=2))
