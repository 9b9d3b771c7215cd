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
            is_ok, finding = True, _CHECKS[name](voice)
        except VoxkenError as error:
            is_ok, finding = False, str(error)
        mark = "" if is_ok else "FAILED: "
        show(as_json, {"check": name, "ok": is_ok, "detail": finding}, f"{name:<11}{mark}{finding}")
        return is_ok

    with o.open_voxken(
        model=model, speaker_model=speaker_model, provider=provider, npu_bundle=npu_bundle
    ) as voice:
        for_each(_CHECKS, run)


def _system(voice: "Voxken") -> str:
    import onnxruntime  # its package may be onnxruntime-gpu

    packages = f"voxken {version('voxken')}, onnxruntime {onnxruntime.__version__}"
    machine = f"{platform.system()} {platform.machine()}, {voice.settings.threads} threads"
    return f"{packages}, Python {platform.python_version()}, {machine}"


def _folders(voice: "Voxken") -> str:
    own = voice.settings.models
    chosen = f"{own}{'' if own.is_dir() else ' (missing)'}, then " if own else ""
    return f"models from {chosen}the hub; converted in {voice.settings.cache}"


def _speaker(voice: "Voxken") -> str:
    wiring = voice.wiring()
    with wiring.lanes.job(None) as cancel:
        side, roster = wiring.active_side(cancel), wiring.roster(cancel)
    thresholds = "built-in thresholds" if roster.thresholds else "not calibrated"
    if voice.store.snapshot(side.maker.space_id).calibration:
        thresholds = "your thresholds"
    finding = f"{roster.space.model} on {roster.space.provider}, {thresholds}"
    if voice.settings.speaker_model == "auto" and roster.space.model == "ge2e":
        finding += "; the standby, because CAM++ could not be had (`voxken models fetch campplus`)"
    return finding


def _turn(voice: "Voxken") -> str:
    from voxken.audio.samples import SHORT_SENTENCE

    turn = voice.turn(SHORT_SENTENCE, language="en")
    if turn.errors or "door" not in turn.text:
        raise VoxkenError(turn.errors[0].message if turn.errors else f"misheard as {turn.text!r}")
    if turn.fallbacks:
        raise VoxkenError("; ".join(turn.fallbacks))
    return f"heard the sample correctly in {turn.timings_ms['total']:.0f} ms, cold"


def _npu(voice: "Voxken") -> str:
    from voxken.engines.npu import htp

    if htp.is_emulated():
        return "no HTP here; --provider qnn would use the emulator, whose times are not a device's"
    return "a real HTP" if htp.is_present() else "no HTP: there is no FastRPC device"


def _speech(voice: "Voxken") -> str:
    from voxken.speech.router import Wishes

    try:
        router = voice.wiring().speaking().router
    except ModelUnavailable as missing:
        return str(missing)
    routes = {
        code: [each.engine for each in router.candidates(code, Wishes())] for code in ("en", "ko")
    }
    return "; ".join(f"{code}: {', then '.join(names)}" for code, names in routes.items())


def _microphone(_: "Voxken") -> str:
    from voxken.audio.devices import input_devices

    try:
        return ", ".join(input_devices()) or "none found; files still work"
    except DeviceError as error:
        return str(error)


_CHECKS: dict[str, Callable[["Voxken"], str]] = {
    "system": _system,
    "folders": _folders,
    "profiles": lambda voice: f"{len(voice.profiles.list())} in {voice.store.path}",
    "stt": lambda voice: f"{voice.settings.model}, {voice.wiring().recognizer().summary}",
    "speaker": _speaker,
    "turn": _turn,
    "npu": _npu,
    "speech": _speech,
    "microphone": _microphone,
}
