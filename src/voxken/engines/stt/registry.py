"""Every recogniser by name: ours, and other packages' entry points."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from voxken.core.engines import Recognizer
from voxken.engines.stt import sensevoice
from voxken.engines.stt.context import RecognizerContext
from voxken.engines.stt.plugin import Plugin
from voxken.engines.stt.whisper import engine as whisper
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources

Factory = Callable[[RecognizerContext], Recognizer]

ENGINES: dict[str, Factory] = {
    "whisper": whisper.load,
    "sensevoice": sensevoice.load,
}


def load_recognizer(
    name: str, sources: ModelSources, threads: int, provider: str = "cpu"
) -> Recognizer:
    factory, model = engine_of(name)
    return factory(RecognizerContext(model, sources, threads, provider))


def engine_of(name: str) -> tuple[Factory, str]:
    """The engine and the model in `ENGINE` or `ENGINE:MODEL`. Any other name is a model's."""
    engine, _, model = name.partition(":")
    if factory := ENGINES.get(engine) or (None if name in CATALOGUE else _plugin(engine)):
        return factory, model
    is_sensevoice = (Path(name).expanduser() / "tokens.txt").is_file()
    return ENGINES["sensevoice" if is_sensevoice else "whisper"], name


def _plugin(name: str) -> Factory | None:
    from importlib.metadata import entry_points  # slow, and the usual models do not need it

    found = entry_points(group="voxken.recognizers", name=name)
    return next((partial(Plugin, entry) for entry in found), None)
