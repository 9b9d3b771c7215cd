"""From a model's name or folder to converted graphs."""

import logging
from collections.abc import Callable
from pathlib import Path

from voxken.core.errors import ModelError, ModelUnavailable
from voxken.runtime.cache import short_key
from voxken.runtime.catalogue import CATALOGUE, Entry
from voxken.runtime.processor import has_blockwise_kernels
from voxken.runtime.sources import ModelSources, hub_refusal

log = logging.getLogger(__name__)

JOB = "speech to text"

_CONVERTER_VERSION = 8  # raise it with any change to what `convert` writes
_CHECKPOINT_FILES = ["*.json", "merges.txt", "model.safetensors", "model-*.safetensors"]


def converted(name: str, sources: ModelSources, *, half: bool = False) -> Path:
    """The graphs for a catalogue name, a folder or a hub repository; built on first use."""
    entry = _catalogued(name)
    if entry and not sources.in_folder(entry):
        # The catalogue knows the hashes, so the checkpoint is needed only to convert.
        return _built(sources, name, sorted(entry.files.values()), lambda: sources.get(entry), half)
    folder = sources.get(entry) if entry else _checkpoint(name, sources)
    files = {path for pattern in _CHECKPOINT_FILES for path in folder.glob(pattern)}
    return _built(sources, name, sorted(map(sources.cache.digest, files)), lambda: folder, half)


def _built(
    sources: ModelSources, name: str, hashes: list[str], source: Callable[[], Path], half: bool
) -> Path:
    # The variant is part of the name, since a cache may be copied to another kind of processor.
    variant = "-half" if half else "" if has_blockwise_kernels() else "-rowwise"

    def build(target: Path) -> None:
        from voxken.engines.stt.whisper.conversion.convert import HALF, INT8, ROWWISE, convert

        folder = source()
        log.info("converting Whisper '%s' for fast turns; this happens once", name)
        convert(folder, target, {"": INT8, "-half": HALF, "-rowwise": ROWWISE}[variant])

    return sources.cache.built(f"whisper-{short_key(hashes, _CONVERTER_VERSION)}{variant}", build)


def _catalogued(name: str) -> Entry | None:
    whispers = (entry for entry in CATALOGUE.values() if entry.job == JOB)
    return next((e for e in whispers if name in (e.name, e.local, e.repository)), None)


def _checkpoint(name: str, sources: ModelSources) -> Path:
    folders = [Path(name).expanduser()]
    if sources.folder:
        folders += [sources.folder / name, sources.folder / f"whisper-{name}"]
    if folder := next((folder for folder in folders if folder.is_dir()), None):
        return folder
    if name.startswith(("/", ".", "~")):
        raise ModelError(f"the Whisper folder {name} does not exist")
    return _from_hub(
        name if "/" in name else f"openai/whisper-{name.removeprefix('whisper-')}", sources
    )


def _from_hub(repository: str, sources: ModelSources) -> Path:
    key = short_key("snapshot", repository)  # noted only once whole, unlike the hub's own cache
    if (known := sources.cache.recall(key)) and Path(known).is_dir():
        return Path(known)
    from huggingface_hub import snapshot_download

    try:
        folder = str(snapshot_download(repository, allow_patterns=_CHECKPOINT_FILES))
    except Exception as error:
        raise ModelUnavailable(
            f"cannot get the model '{repository}': {hub_refusal(error)}. "
            "Name one from `voxken models list`, a Whisper on the hub, or a folder."
        ) from error
    sources.cache.remember(key, folder)
    return Path(folder)
