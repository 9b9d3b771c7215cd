"""Qualcomm's runtime: finding the HTP, and making a context on it."""

import os
import platform
import re
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime as ort

from voxken.core.errors import ModelError, first_line, needing_extra
from voxken.engines.speaker.fbank.embedder import WholeNetwork

MEMINFO = Path("/proc/meminfo")

_DSP_DEVICES = ("/dev/fastrpc-cdsp", "/dev/fastrpc-cdsp-secure", "/dev/adsprpc-smd")


@dataclass(frozen=True, slots=True)
class Chip:
    """What a context is compiled for. 0 leaves a choice to Qualcomm's compiler."""

    htp_arch: int
    soc_model: int = 0  # Qualcomm's number for the chip
    vtcm_mb: int = 0  # on-chip memory; a context that asks for more than there is does not load


QCS6490 = Chip(htp_arch=68, soc_model=35, vtcm_mb=2)  # for v68 the compiler would assume 4 MB


def is_emulated() -> bool:
    """Off ARM, Qualcomm's library is an exact but very slow emulator."""
    return platform.machine().lower() not in ("aarch64", "arm64")


def is_present() -> bool:
    has_driver = platform.system() == "Windows" or any(Path(each).exists() for each in _DSP_DEVICES)
    return has_driver and not is_emulated()


def check_memory(reserve_mib: int) -> None:
    """Where contiguous memory runs out, the kernel kills processes; so this is asked first."""
    text = MEMINFO.read_text() if MEMINFO.exists() else ""
    sizes = {name: int(size) // 1024 for name, size in re.findall(r"Cma(\w+): +(\d+)", text)}
    if sizes.get("Total") and (free := sizes.get("Free", 0)) < reserve_mib:
        raise ModelError(
            f"only {free} MiB of CMA memory is free, under the reserve of {reserve_mib}"
        )


@cache
def load_runtime() -> Any:
    with needing_extra("npu"):
        import onnxruntime_qnn

    try:
        ort.register_execution_provider_library(
            onnxruntime_qnn.EP_NAME, onnxruntime_qnn.get_library_path()
        )
    except Exception as error:
        raise ModelError(f"cannot load Qualcomm's runtime: {first_line(error)}") from error
    return onnxruntime_qnn


def load(context: Path, architecture: int) -> WholeNetwork:
    return _network(context, Chip(architecture))


def compile_context(model: Path, chip: Chip, context: Path) -> None:
    _network(model, chip, context)


def _network(path: Path, chip: Chip, keep_context_at: Path | None = None) -> WholeNetwork:
    def provider(options: Any) -> None:
        plug_in = load_runtime()
        devices = [each for each in ort.get_ep_devices() if each.ep_name == plug_in.EP_NAME]
        devices.sort(key=lambda each: each.device.type != ort.OrtHardwareDeviceType.NPU)
        if not devices:
            raise ModelError("Qualcomm's runtime finds no device")
        own = {name: str(value) for name, value in asdict(chip).items() if value}
        own["backend_path"] = plug_in.get_qnn_htp_path()
        # Otherwise the first and last nodes go to the CPU, which is forbidden below.
        options.add_provider_for_devices(devices[:1], own | {"offload_graph_io_quantization": "0"})
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        if keep_context_at:
            options.add_session_config_entry("ep.context_enable", "1")
            options.add_session_config_entry("ep.context_embed_mode", "1")
            options.add_session_config_entry("ep.context_file_path", str(keep_context_at))

    stdout = os.dup(1)
    os.dup2(2, 1)  # the runtime greets on stdout, which is for results
    try:
        return WholeNetwork(path, provider)
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
