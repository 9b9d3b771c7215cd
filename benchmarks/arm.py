r"""One turn on the processors of the Raspberry Pi 3, 4 and 5 under QEMU, counting instructions.

It needs `cc`, Debian 12's `qemu-user`, and an arm64 tree with Python and voxken's dependencies:

    mmdebstrap --variant=extract --arch=arm64 --include=python3.11,libstdc++6 bookworm ROOT
    pip install ".[speech]" -c locks/test.txt --target ROOT/packages --only-binary :all: \
        --python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64
    VOXKEN_TEST_ARM_ROOT=ROOT python benchmarks/figures.py arm

Counts are not times. Without a dot product, int8 takes about 2.5 times the instructions; a
higher ratio means that an operator has no kernel there.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from figures import publish, table

import voxken
from voxken.audio import samples
from voxken.runtime.session import INT8_PROBE, Session

# The Pi 3's Cortex-A53 runs the same instructions as the Pi 4's A72. Each with its part number.
PROCESSORS = {"cortex-a72": "0xd08", "cortex-a76": "0xd0b"}
CPUINFO = """processor\t: {number}
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: {part}
CPU revision\t: 0

"""
# For QEMU 7's plug-in interface. It counts in a file that the emulated Python maps too.
PLUGIN = """
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
size_t qemu_plugin_tb_n_insns(void *);
void qemu_plugin_register_vcpu_tb_exec_inline(void *, int, void *, size_t);
void qemu_plugin_register_vcpu_tb_trans_cb(size_t, void *);
int qemu_plugin_version = 1;
static void *counter;
static void translated(size_t id, void *block) {
    qemu_plugin_register_vcpu_tb_exec_inline(block, 0, counter, qemu_plugin_tb_n_insns(block));
}
int qemu_plugin_install(size_t id, void *info, int argc, char **argv) {
    int file = open(getenv("QEMU_COUNTER"), O_RDWR);
    counter = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    return counter == MAP_FAILED;
}
"""


def emulated(speech):
    """Runs under QEMU. Prints the words, the name, and the instructions that each model took."""
    counter, counts, lock = (
        np.memmap(os.environ["QEMU_COUNTER"], "i8", "r"),
        Counter(),
        threading.Lock(),
    )
    load, run = Session.__init__, Session.run

    def named(session, path, *arguments, **options):
        model = path.parent.name.split("-")[0]
        session.label = f"{model} {path.stem}" if model == "whisper" else model
        session.is_probe = path.name == INT8_PROBE
        load(session, path, *arguments, **options)

    def counted(session, *arguments, **options):
        with lock:
            before = counter[0]
            outputs = run(session, *arguments, **options)
            counts[session.label] += 0 if session.is_probe else int(counter[0] - before)
            return outputs

    Session.__init__, Session.run = named, counted
    with voxken.Voxken() as voice:
        turn = voice.turn(samples.turn("linda"), language="en")
        if speech:
            list(voice.say("Yes.", engine="kokoro"))
    print(json.dumps([turn.text, turn.speaker.name, +counts]))


def converted_natively(environment):
    """Whisper's graphs with blockwise kernels and without, since emulation would take minutes."""
    beyond_baseline = " ".join(np.show_config(mode="dicts")["SIMD Extensions"]["found"])
    for hidden in ("", beyond_baseline):
        command = [sys.executable, "-c", "import voxken; voxken.Voxken().warm()"]
        subprocess.run(command, env=environment | {"NPY_DISABLE_CPU_FEATURES": hidden}, check=True)


def emulate(root, processor, scratch, environment):
    # QEMU looks in this tree first. onnxruntime reads /proc/cpuinfo, and crashes on the host's.
    (tree := scratch / processor).joinpath("proc").mkdir(parents=True)
    part, numbers = PROCESSORS[processor], range(os.cpu_count())
    (tree / "proc/cpuinfo").write_text(
        "".join(CPUINFO.format(number=n, part=part) for n in numbers)
    )
    for name in ("lib", "usr"):
        (tree / name).symlink_to(root / name)
    qemu = ["qemu-aarch64", "-cpu", processor, "-L", tree, "-plugin", scratch / "count.so"]
    command = [*qemu, root / "usr/bin/python3.11", __file__, *sys.argv[1:]]
    (scratch / "counter").write_bytes(bytes(8))
    paths = f"{Path(voxken.__file__).parents[1]}:{root / 'packages'}"
    own = {"QEMU_COUNTER": str(scratch / "counter"), "PYTHONPATH": paths}
    return json.loads(subprocess.check_output(command, env=environment | own))


def main(root, model, speech, scratch):
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", scratch / "count.so"]
    subprocess.run(compiler, input=PLUGIN, text=True, check=True)
    settings = {"home": str(scratch / "home"), "threads": "1", "model": model}
    with voxken.Voxken(settings=settings) as voice:
        for name in samples.ENROLLED:
            voice.enroll(name.title(), samples.enrolment(name))
        native = voice.turn(samples.turn("linda"), language="en")
        if speech:
            list(voice.say("Yes.", engine="kokoro"))
    environment = os.environ | {f"VOXKEN_{key.upper()}": value for key, value in settings.items()}
    converted_natively(environment)
    counts = []
    for processor in PROCESSORS:
        text, name, counted = emulate(root, processor, scratch, environment)
        if (text, name) != (native.text, "Linda"):
            sys.exit(f"{processor} heard {name} say {text!r}, not Linda say {native.text!r}")
        counts.append(counted)
    old, new = counts
    rows = [
        (n, f"{old[n] / 1e6:.0f}", f"{new[n] / 1e6:.0f}", f"{old[n] / new[n]:.1f}") for n in new
    ]
    header = ("Millions of instructions", "Cortex-A72 (Pi 4)", "Cortex-A76 (Pi 5)", "Ratio")
    publish("arm", table(header, rows), f"With `{model}`, both gave this machine's words and name.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--model", default="base")
    parser.add_argument("--no-speech", dest="speech", action="store_false", help="skip Kokoro")
    options = parser.parse_args()
    if "QEMU_COUNTER" in os.environ:
        emulated(options.speech)
    elif not (root := os.environ.get("VOXKEN_TEST_ARM_ROOT")):
        sys.exit("Set VOXKEN_TEST_ARM_ROOT to an arm64 tree; --help says how to make one.")
    else:
        with TemporaryDirectory() as folder:
            main(Path(root).resolve(), options.model, options.speech, Path(folder))
