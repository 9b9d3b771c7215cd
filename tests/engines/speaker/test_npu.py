"""The real conversion, and Qualcomm's real runtime on its emulator."""

import ctypes
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from time import sleep

import numpy as np
import onnx
import pytest
from sounds import eventually, sets_of, turn_of

from voxken import InvalidInput, Voxken
from voxken.audio import samples
from voxken.core.audio import Span
from voxken.engines.speaker.fbank.windows import windows_of
from voxken.engines.speaker.npu import bundle as bundles
from voxken.engines.speaker.npu import htp
from voxken.engines.speaker.npu.calibration_clips import calibration_clips

qnn = pytest.importorskip("onnxruntime_qnn")

KILLS = min(20, int(os.environ.get("VOXKEN_TEST_KILLS", 2)))
JOHN, CORI = (turn_of(name).cut(Span(0, 2.2)) for name in ("john", "cori"))


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "voxken", *map(str, arguments)], capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npu") / "bundle"
    root = os.environ.get("VOXKEN_TEST_SPEECH")
    speech = f"{root}/english" if root else samples.FOLDER
    done = command(
        "npu", "convert", "--calibration", speech, "-o", folder, "--htp-clips", 2, "--json"
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == json.loads((folder / "report.json").read_text())
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with Voxken(folder := tmp_path_factory.mktemp("npu-home")) as voice:
        voice.enroll("John", sets_of("john"))
    return folder


def on_npu(home, bundle, **options):
    return Voxken(home, settings={"provider": "qnn", "npu_bundle": bundle, "npu": options})


def test_the_bundle_keeps_the_embedding(bundle, corpus):
    report = json.loads((bundle / "report.json").read_text())
    assert [step["nodes"] for step in report["rewrites"].values()][1:] == [52, 56, 55]
    assert report["cosine"]["cpu"]["mean"] >= 0.995
    assert report["cosine"]["htp"]["mean"] >= 0.985
    assert max(report["bytes"].values()) <= 11e6


def vtcm_asked_for(context):
    """In bytes, as Qualcomm's own reader finds it in the binary (QnnSystemContext.h)."""
    binary = onnx.helper.get_node_attr_value(onnx.load(context).graph.node[0], "ep_cache_context")
    system = ctypes.CDLL(Path(qnn.get_qnn_htp_path()).with_name("libQnnSystem.so"))

    def field(address, offset, kind=ctypes.c_uint64):
        return kind.from_address(address + offset).value

    providers, handle, info, size = (ctypes.c_uint64() for _ in range(4))
    system.QnnSystemInterface_getProviders(ctypes.byref(providers), ctypes.byref(size))
    create, describe = (
        ctypes.CFUNCTYPE(ctypes.c_uint64)(field(field(providers.value, 0), at)) for at in (32, 40)
    )
    assert create(ctypes.byref(handle)) == 0
    length = ctypes.c_uint64(len(binary))
    assert describe(handle, binary, length, ctypes.byref(info), ctypes.byref(size)) == 0
    graph = field(info.value, 104)
    assert [field(each, 0, ctypes.c_uint32) for each in (info.value, graph)] == [3, 3]  # layouts
    return field(field(graph, 72), 16, ctypes.c_uint32)


@pytest.mark.skipif(sys.platform != "linux", reason="it names the Linux library")
def test_the_context_fits_the_qcs6490(bundle):
    report = json.loads((bundle / "report.json").read_text())
    assert (report["htp_arch"], report["soc_model"]) == (68, 35)
    assert vtcm_asked_for(bundle / "context.onnx") == 2 << 20


def test_w8a8_is_refused_by_measurement(tmp_path):
    done = command(
        "npu",
        "convert",
        "--calibration",
        samples.FOLDER,
        "-o",
        tmp_path / "b",
        "--activation-bits",
        8,
    )
    assert (done.returncode, "W8A8 has lost the embedding" in done.stderr) == (1, True)
    assert not list(tmp_path.iterdir())


def test_too_little_speech_is_refused(tmp_path, household):
    shutil.copy(samples.turn("john"), tmp_path)
    with pytest.raises(InvalidInput, match="has 1 recordings"):
        calibration_clips(tmp_path, household._wiring().backend().detector)


@pytest.mark.parametrize(("frames", "count"), [(40, 1), (300, 1), (360, 1), (361, 2), (1000, 4)])
def test_any_length_becomes_whole_windows(frames, count):
    windows = np.array(windows_of(np.random.default_rng(0).normal(size=(frames, 80))))
    assert windows.shape == (count, 300, 80)
    assert np.allclose(windows.mean(axis=1), 0)


def test_turns_run_on_the_htp_and_survive_kills_of_the_companion(home, bundle, monkeypatch):
    monkeypatch.setattr("voxken.runtime.child._BACK_OFF", (0,))
    probability = random.Random(0)
    with on_npu(home, bundle) as voice:
        turn = voice.turn(JOHN)
        assert (turn.speaker.provider, turn.speaker.name, turn.fallbacks) == ("qnn", "John", ())
        assert turn.speaker.calibrated
        turn = voice.turn(CORI)
        assert (turn.speaker.provider, turn.speaker.status) == ("qnn", "unknown")
        companion, providers = voice._wiring().companion, []
        for number in range(KILLS):
            # A turn is what starts the companion again.
            pid = eventually(lambda: companion.child.pid or (voice.turn(JOHN) and sleep(1)), 120)
            delay = probability.uniform(0, 1.2) * turn.timings_ms["total"] / 1000 * (number % 4 > 0)
            (killer := threading.Timer(delay, os.kill, (pid, signal.SIGKILL))).start()
            result = voice.turn([JOHN, CORI][number % 2])
            killer.join()
            eventually(lambda: companion.child.pid != pid)  # noqa: B023
            assert (result.errors, result.speaker.name) == ((), ["John", None][number % 2])
            assert result.text
            assert bool(result.fallbacks) == (result.speaker.provider == "cpu")
            providers.append(result.speaker.provider)
    assert providers.count("cpu") >= KILLS // 2


def test_the_context_can_live_in_this_process_but_not_without_memory(
    home, bundle, tmp_path, monkeypatch
):
    monkeypatch.setattr(htp, "MEMINFO", meminfo := tmp_path / "meminfo")
    for free, provider in ((300, "qnn"), (100, "cpu")):
        meminfo.write_text(f"CmaTotal:  {432 * 1024} kB\nCmaFree:  {free * 1024} kB\n")
        with on_npu(home, bundle, companion=False) as voice:
            turn = voice.turn(JOHN)
        assert (turn.speaker.provider, turn.speaker.name) == (provider, "John")
    assert "only 100 MiB of CMA" in turn.fallbacks[0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("manifest", "cannot read the NPU bundle"), ("file", "missing or damaged"),
     ("context", "cannot load"), ("probe", "probe's embedding is wrong")],
)  # fmt: skip
def test_each_failure_falls_back_visibly(home, bundle, tmp_path, caplog, fault, cause):
    broken = shutil.copytree(bundle, tmp_path / "broken")
    if fault == "probe":
        with np.load(bundle / "probe.npz") as probe:
            np.savez(
                broken / "probe.npz", features=probe["features"], embedding=-probe["embedding"]
            )
    else:
        (broken / {"manifest": "manifest.json"}.get(fault, "context.onnx")).write_text("no")
    if fault in ("context", "probe"):
        bundles.seal(broken, 68, "campplus")
    with on_npu(home, broken) as voice:
        turns = [voice.turn(JOHN) for _ in range(2)]
    assert {(turn.speaker.provider, turn.speaker.name) for turn in turns} == {("cpu", "John")}
    assert cause in turns[1].to_dict()["fallbacks"][0]
    assert caplog.text.count("runs on cpu") == 1
    if fault == "file":
        done = command("models", "verify", "--npu-bundle", broken)
        assert (done.returncode, "npu: damaged" in done.stdout) == (1, True)


def test_the_emulator_is_never_chosen_automatically(home, bundle):
    with Voxken(home, settings={"npu_bundle": bundle}) as voice:
        turn = voice.turn(JOHN)
    assert (turn.speaker.provider, turn.fallbacks) == ("qnn" if htp.is_present() else "cpu", ())
