"""`eval`, `calibrate` and `bench`."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from voxken.core.errors import InvalidInput, needing_extra
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import print_table, show, tell, tracked

if TYPE_CHECKING:
    from voxken.core.audio import Audio

_Manifest = Annotated[Path, Argument(help="A CSV or TSV table of labelled recordings.")]


def evaluate(
    manifest: _Manifest,
    report: Annotated[Path | None, Option(metavar="DIR", help="Write DIR/report.html.")] = None,
    cut: Annotated[
        list[float] | None, Option(min=0.1, help="Also try clips cut to this many seconds.")
    ] = None,
    rooms: Annotated[Path | None, Option(help="A manifest of room responses to apply.")] = None,
    noise: Annotated[Path | None, Option(help="A manifest of noises to mix in.")] = None,
    snr: Annotated[list[float] | None, Option(help="In dB, for the noises. Default: 15.")] = None,
    household: Annotated[int, Option(min=1, help="How many are enrolled at a time.")] = 5,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also report by this column of the manifest."),
    ] = None,
    as_json: o.Json = False,
    language: o.Language = None,
    languages: o.Languages = None,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
) -> None:
    """Measure word and speaker errors on labelled recordings."""
    from voxken.evaluation import evaluate as evaluation
    from voxken.evaluation.manifest import read_manifest
    from voxken.evaluation.report import html_page, tables
    from voxken.evaluation.trials import Condition

    clips = read_manifest(manifest)
    if report:  # fail before the long run, not after it
        with needing_extra("report"):
            import matplotlib  # noqa: F401
        report.mkdir(parents=True, exist_ok=True)
    responses = _sounds(rooms or manifest, "room", is_needed=bool(rooms))
    noises = _sounds(noise or manifest, "noise", is_needed=True) if noise or snr else []
    cuts = [None, *(cut or ())]
    conditions = [Condition(seconds) for seconds in cuts]
    if responses or noises:
        conditions += [
            Condition(s, responses, noises, db) for s, db in product(cuts, snr or [15.0])
        ]

    with o.open_voxken(
        language=language, languages=languages, model=model, speaker_model=speaker_model
    ) as voxken:
        rows = evaluation.evaluate(voxken, clips, conditions, household, tracked, by or ())
        models = f"Whisper {voxken.settings.model} and {voxken.inspector().roster().space.model}"
    if report:
        subject = f"{manifest.name}, with {models}, in households of up to {household}."
        (page := report / "report.html").write_text(html_page(rows, subject), "utf-8", "replace")
        tell(f"wrote {page}")
    if as_json:
        for row in rows:
            show(True, row.to_dict(), "")
    for title, headings, cells in () if as_json else tables(rows):
        print(f"\n{title}, with 95% intervals")
        print_table(headings, cells)


def calibrate(
    manifest: Annotated[Path | None, Argument(help="As for eval.")] = None,
    far: Annotated[
        float, Option(help="The share of a stranger's turns that may get a name.")
    ] = 0.01,
    reset: Annotated[bool, Option("--reset", help="Go back to the built-in thresholds.")] = False,
    as_json: o.Json = False,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
) -> None:
    """Fit the speaker thresholds to your own recordings, and store them."""
    import typer

    from voxken.evaluation import calibrate as calibration
    from voxken.evaluation.manifest import read_manifest

    if reset == bool(manifest):
        raise typer.BadParameter("give either a manifest or --reset")
    with o.open_voxken(model=model, speaker_model=speaker_model) as voxken:
        if manifest is None:
            voxken.inspector().store_calibration(None)
            return tell("The stored thresholds were removed.")
        fitted = calibration.calibrate(voxken.inspector(), read_manifest(manifest), far, tracked)
    for code, bars in fitted.items():
        text = ", ".join(f"{bar} at {seconds:.1f} s" for seconds, bar in bars.items())
        show(
            as_json, {"language": code, "far": far, "thresholds": bars}, f"{code or 'all'}: {text}"
        )


def bench(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE...]", help="Default: the samples.")
    ] = None,
    rounds: Annotated[int, Option(min=1)] = 10,
    as_json: o.Json = False,
    language: o.Language = None,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
    provider: o.Provider = None,
    npu_bundle: o.NpuBundle = None,
    threads: o.Threads = None,
) -> None:
    """Time turns on this machine, with the lanes in parallel and in series."""
    from voxken.audio import samples
    from voxken.evaluation.latency import STAGES, measure_latency

    sources = files or [samples.turn(name) for name in (*samples.ENROLLED, samples.STRANGER)]
    with o.open_voxken(
        language=language,
        model=model,
        speaker_model=speaker_model,
        provider=provider,
        npu_bundle=npu_bundle,
        threads=threads,
    ) as voxken:
        rows = measure_latency(voxken, sources, rounds)
    first = rows["parallel"]
    if first["is_emulated"]:
        tell("warning: the HTP is emulated here, so these are not a device's times")
    if as_json:
        for row in rows.values():
            show(True, row, "")
        return
    print(f"stt: {first['stt']}\nspeaker: on {' and '.join(first['speaker_providers'])}")
    print(f"loading the models: {first['cold_ms']['load']:.0f} ms")
    cells = [["cold", *(f"{first['cold_ms'][stage]:.0f}" for stage in STAGES)]]
    cells += [
        [mode, *("{p50:.0f} / {p95:.0f}".format(**row["timings_ms"][stage]) for stage in STAGES)]
        for mode, row in rows.items()
    ]
    print_table(("P50 / P95, ms", *STAGES), cells)


def _sounds(manifest: Path, role: str, *, is_needed: bool) -> "list[Audio]":
    from voxken.audio import decode
    from voxken.evaluation.manifest import read_manifest

    paths = [clip.path for clip in read_manifest(manifest) if clip.role == role]
    if is_needed and not paths:
        raise InvalidInput(f"{manifest} has no rows with the role '{role}'")
    return [decode.load(path, None, 600) for path in paths]
