"""`models ...`"""

from functools import partial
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
        place = str(path) if path else None  # only a plug-in knows where its files are
        return show(as_json, {"name": name, "path": place}, f"{name}: {place or 'ready'}")

    speaker = [settings.speaker_model] * (settings.speaker_model in ("auto", "campplus", "ge2e"))
    names = [*(names or ()), *(_KOKORO_PARTS if "kokoro" in (names or ()) else ())]
    for_each(names or [settings.model, "silero", "segmentation", *speaker], run, ModelError)


@app.command()
def verify(as_json: o.Json = False, npu_bundle: o.NpuBundle = None) -> None:
    """Hash every downloaded and converted model, and an NPU bundle. Exit 1 if any is damaged."""
    from voxken.engines.speaker.npu.bundle import Bundle
    from voxken.runtime.catalogue import CATALOGUE, Entry
    from voxken.settings import Settings

    sources = _sources()
    cache = sources.cache

    def report(name: str, damaged: list[Path], remedy: str, state: str = "ok") -> bool:
        files = [str(path) for path in damaged]
        text = f"damaged: {', '.join(files)}; {remedy}" if files else state
        show(as_json, {"name": name, "ok": not files, "damaged": files}, f"{name}: {text}")
        return not files

    def downloaded(entry: Entry) -> bool:
        if not ((damaged := sources.damaged_files(entry)) or sources.present(entry)):
            return True
        state = "your own copy, not checked" if sources.in_folder(entry) else "ok"
        return report(entry.name, damaged, f"run `voxken models fetch {entry.name}`", state)

    def converted(name: str) -> bool:
        if not cache.has_hashes(name):
            return report(name, [], "", "from an earlier release; its next use converts it again")
        if damaged := cache.damaged_files(name, afresh=True):
            cache.discard(name)
        return report(name, damaged, "its next use converts it again")

    def bundled(folder: Path) -> bool:
        return report("npu", Bundle.at(folder).damaged_files(), "convert or copy it again")

    bundle = Path(npu_bundle) if npu_bundle else Settings().npu_bundle
    checks = [
        *(partial(downloaded, entry) for entry in CATALOGUE.values()),
        *(partial(converted, name) for name in sources.converted_names()),
        *([partial(bundled, bundle)] if bundle else []),
    ]
    for_each(checks, lambda check: check(), ModelError)


def _sources() -> "ModelSources":
    from voxken.runtime.sources import ModelSources
    from voxken.settings import Settings

    settings = Settings()
    return ModelSources.at(settings.models, settings.cache)
