"""Every speech engine by name: ours, the user's commands, and other packages' entry points."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import EntryPoint, entry_points

from voxken.core.errors import ModelError, first_line
from voxken.core.speech import SpeechEngine
from voxken.engines.tts import sidecar
from voxken.engines.tts.context import EngineContext
from voxken.engines.tts.kokoro.engine import Kokoro
from voxken.engines.tts.piper import Piper
from voxken.engines.tts.supertonic import Supertonic

Factory = Callable[[EngineContext], SpeechEngine]

ENGINES: dict[str, Factory] = {
    "kokoro": Kokoro,
    "piper": Piper,
    "supertonic": Supertonic,
    "melotts": sidecar.melotts,
    "xtts": sidecar.xtts,
}


def factories(context: EngineContext) -> dict[str, Factory]:
    plugins = {e.name: partial(_plugin, e) for e in entry_points(group="voxken.speech_engines")}
    commands = context.options.commands.items()
    own = {name: partial(sidecar.command, name, options) for name, options in commands}
    return {**ENGINES, **plugins, **own}


def _plugin(entry: EntryPoint, context: EngineContext) -> SpeechEngine:
    try:
        engine: SpeechEngine = entry.load()(context)
    except Exception as error:
        raise ModelError(f"cannot load the engine '{entry.name}': {first_line(error)}") from error
    return engine
