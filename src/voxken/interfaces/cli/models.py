"""`models ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxken.core.errors import ModelError, ModelUnavailable
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import for_each, print_table, show, tell

if TYPE_CHECKING:
    from voxken.runtime.sources import ModelSources

_KOKORO_PARTS = ("kokoro-tokens", "kokoro-voices")

app = typer.Typer(help="List, download and verify models.", no_args_is_help=True)


@app.command("list")
def list_models(as_json: o.Json = False) -> None:
    """List the models known by name, and where each is on this machine."""
    from voxken.runtime.catalogue import CATALOGUE

    sources = _sources()
    rows = [
        (entry.name, entry.job, entry.licence, str(sources.present(entry) or ""))
        for entry in CATALOGUE.values()
    ]
    if not as_json:
        return print_table(("Name", "Job", "Licence", "On this machine"), rows)
    for name, job, licence, path in rows:
        show(True, {"name": name, "job": job, "licence": licence, "path": path or None}, "")


@app.command()
def fetch(
    names: Annotated[
        list[str] | None, typer.Argument(help="Default: all that a turn needs.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Download and convert models now, so that later runs need no network."""
    from voxken.engines import loading
    from voxken.settings import Settings

    settings, sources = Settings(), _sources()

    def run(name: str) -> None:
        try:
            path = loading.prepare("campplus" if name == "auto" else name, sources)
        except ModelUnavailable as refusal:
            if name != "auto":
                raise
            tell(f"fetching the standby instead: {refusal}")
            return run("ge2e")
        name = "campplus" if name == "auto" else name
        return show(as_json, {"name": name, "path": str(path)}, f"{name}: {path}")

    speaker = [settings.speaker_model] * (settings.speaker_model in ("auto", "campplus", "ge2e"))
    names = [*(names or ()), *(_KOKORO_PARTS if "kokoro" in (names or ()) else ())]
    for_each(names or [settings.model, "silero", "segmentation", *speaker], run, ModelError)


@app.command()
def verify(as_json: o.Json = False, npu_bundle: o.NpuBundle = None) -> None:
    """Hash every downloaded model, and an NPU bundle, again. Exit 1 if any is damaged."""
    from voxken.engines.speaker.npu.bundle import Bundle
    from voxken.runtime.catalogue import CATALOGUE, Entry
    from voxken.settings import Settings

    sources = _sources()

    def run(entry: Entry | Path) -> bool:
        if isinstance(entry, Path):
            files = [str(path) for path in Bundle.at(entry).damaged_files()]
            state = f"damaged: {', '.join(files)}; convert or copy it again" if files else "ok"
            show(as_json, {"name": "npu", "ok": not files, "damaged": files}, f"npu: {state}")
            return not files
        damaged = [str(path) for path in sources.damaged_files(entry)]
        state = "your own copy, not checked" if sources.in_folder(entry) else "ok"
        if damaged:
            state = f"damaged: {', '.join(damaged)}; run `voxken models fetch {entry.name}`"
        if damaged or sources.present(entry):
            fields = {"name": entry.name, "ok": not damaged, "damaged": damaged}
            show(as_json, fields, f"{entry.name}: {state}")
        return not damaged

    bundle = Path(npu_bundle) if npu_bundle else Settings().npu_bundle
    items: list[Entry | Path] = [*CATALOGUE.values(), *filter(None, [bundle])]
    for_each(items, run, ModelError)


def _sources() -> "ModelSources":
    from voxken.runtime.sources import ModelSources
    from voxken.settings import Settings

    settings = Settings()
    return ModelSources.at(settings.models, settings.cache)
