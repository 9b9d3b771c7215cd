"""`doctor`."""

import platform
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING

from voxken.core.errors import DeviceError, ModelUnavailable, VoxkenError
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import for_each, show

if TYPE_CHECKING:
    from voxken.app import Voxken


def doctor(
    as_json: o.Json = False,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
    provider: o.Provider = None,
    npu_bundle: o.NpuBundle = None,
) -> None:
    """Load everything, and say what runs where and why."""

    def run(name: str) -> bool:
        try:
            is_ok, finding = True, _CHECKS[name](voxken)
        except VoxkenError as error:
            is_ok, finding = False, str(error)
        mark = "" if is_ok else "FAILED: "
        show(as_json, {"check": name, "ok": is_ok, "detail": finding}, f"{name:<11}{mark}{finding}")
        return is_ok

    with o.open_voxken(
        model=model, speaker_model=speaker_model, provider=provider, npu_bundle=npu_bundle
    ) as voxken:
        for_each(_CHECKS, run)


def _system(voxken: "Voxken") -> str:
    import onnxruntime  # its package may be onnxruntime-gpu

    packages = f"voxken {version('voxken')}, onnxruntime {onnxruntime.__version__}"
    machine = f"{platform.system()} {platform.machine()}, {voxken.settings.threads} threads"
    return f"{packages}, Python {platform.python_version()}, {machine}"


def _folders(voxken: "Voxken") -> str:
    own = voxken.settings.models
    chosen = f"{own}, then " if own else ""
    return f"models from {chosen}the hub; converted in {voxken.settings.cache}"


def _cache(voxken: "Voxken") -> str:
    from voxken.runtime.sources import ModelSources

    sources = ModelSources.at(None, voxken.settings.cache)
    names = list(filter(sources.cache.has_hashes, sources.converted_names()))
    if damaged := list(filter(sources.cache.damaged_files, names)):
        for name in damaged:
            sources.cache.discard(name)
        raise VoxkenError(f"damaged, and converted again at the next use: {', '.join(damaged)}")
    return f"{len(names)} converted models, unchanged; `voxken models verify` reads every byte"


def _speaker(voxken: "Voxken") -> str:
    inspector = voxken.inspector()
    roster = inspector.roster()
    thresholds = "built-in thresholds" if roster.calibration.far else "not calibrated"
    if inspector.stored_calibration():
        thresholds = "your thresholds"
    finding = f"{roster.space.model} on {roster.space.provider}, {thresholds}"
    if voxken.settings.speaker_model == "auto" and roster.space.model == "ge2e":
        finding += "; the standby, because CAM++ could not be had (`voxken models fetch campplus`)"
    return finding


def _turn(voxken: "Voxken") -> str:
    from voxken.audio.samples import SHORT_SENTENCE

    turn = voxken.turn(SHORT_SENTENCE, language="en")
    if turn.errors or "door" not in turn.text:
        raise VoxkenError(turn.errors[0].message if turn.errors else f"misheard as {turn.text!r}")
    if turn.fallbacks:
        raise VoxkenError("; ".join(turn.fallbacks))
    return f"heard the sample correctly in {turn.timings_ms['total']:.0f} ms, cold"


def _npu(voxken: "Voxken") -> str:
    from voxken.engines.speaker.npu import htp

    if htp.is_emulated():
        return "no HTP here; --provider qnn would use the emulator, whose times are not a device's"
    return "a real HTP" if htp.is_present() else "no HTP: there is no FastRPC device"


def _speech(voxken: "Voxken") -> str:
    try:
        routes = {code: voxken.speech_route(code) for code in ("en", "ko")}
    except ModelUnavailable as missing:
        return str(missing)
    return "; ".join(f"{code}: {', then '.join(names) or 'none'}" for code, names in routes.items())


def _microphone(_: "Voxken") -> str:
    from voxken.audio.devices import input_devices

    try:
        return ", ".join(input_devices()) or "none found; files still work"
    except DeviceError as error:
        return str(error)


_CHECKS: dict[str, Callable[["Voxken"], str]] = {
    "system": _system,
    "folders": _folders,
    "cache": _cache,
    "profiles": lambda voxken: f"{len(voxken.profiles.list())} in {voxken.store.path}",
    "stt": lambda voxken: f"{voxken.settings.model}, {voxken.describe_recognizer()}",
    "speaker": _speaker,
    "turn": _turn,
    "npu": _npu,
    "speech": _speech,
    "microphone": _microphone,
}
