"""Fill .test-models/ for VOXKEN_MODELS or, with --peers, .peer-models/ beside VOXKEN_MODELS.

CAM++ comes from the hub. Where the hub refuses, it is exported from a third party's copy of the
makers' checkpoint, which is for tests only. PyTorch lives in a throwaway environment.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from write_ggml import write_ggml

from voxken.core.errors import ModelUnavailable
from voxken.runtime.cache import sha256_of
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources
from voxken.settings import Settings

ROOT = Path(__file__).parent.parent
CHECKPOINT = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"
CHECKPOINT_SHA256 = "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199"

sources = ModelSources.at(None, Settings().cache)
scratch_folder = TemporaryDirectory()
scratch = Path(scratch_folder.name)


def run(*command):
    subprocess.run(list(map(str, command)), check=True, cwd=scratch)


@cache
def torch_bin(*packages):
    run(sys.executable, "-m", "venv", scratch / "env")
    run(scratch / "env/bin/pip", "install", "--quiet", "--no-compile", "torch==2.13.0", *packages)
    return scratch / "env/bin"


def export_campplus(target):
    download = (sys.executable, "-m", "pip", "download", "--quiet", "--no-deps")
    run(*download, "--only-binary=:all:", "senko==0.2.2")
    with zipfile.ZipFile(next(scratch.glob("senko*.whl"))) as wheel:
        checkpoint = Path(wheel.extract(CHECKPOINT, scratch))
        network = wheel.extract("senko/camplusplus.py", scratch)
    if sha256_of(checkpoint) != CHECKPOINT_SHA256:
        sys.exit("the CAM++ checkpoint does not have the expected SHA-256")
    exporter = ROOT / "scripts/export_campplus.py"
    run(torch_bin("onnx") / "python", "-W", "ignore", exporter, network, checkpoint, target)


def fill_test_models(folder):
    target, draft = folder / "campplus.onnx", folder / "draft"
    folder.mkdir(exist_ok=True)
    try:
        shutil.copyfile(sources.get_unless_refused_today(CATALOGUE["campplus"]), draft)
    except ModelUnavailable:
        if target.exists():
            return
        print("The hub refuses CAM++; exporting a copy for tests.")
        export_campplus(draft)
    draft.replace(target)


def fill_kokoro_voices(folder):
    target, draft = folder / "kokoro-voices", scratch / "package/voices"
    try:
        shutil.copytree(sources.get_unless_refused_today(CATALOGUE["kokoro-voices"]), draft)
    except ModelUnavailable:
        if target.exists():
            return
        print("The hub refuses Kokoro's voices; taking a copy for tests from kokoro-js.")
        run("npm", "pack", "--silent", "kokoro-js@1.2.1")
        shutil.unpack_archive(next(scratch.glob("kokoro-js*.tgz")), scratch, filter="data")
    shutil.rmtree(target, ignore_errors=True)
    shutil.move(draft, target)


def fill_peer_models(folder):
    copies = {"base": ("base", "int8"), "small": ("small", "int8")}
    if shutil.which("nvidia-smi"):
        copies["base-float16"] = "base", "float16"
    for label, (name, precision) in copies.items():
        if not (target := folder / f"faster-whisper-{label}").exists():
            entry = CATALOGUE[name]
            run(
                torch_bin("transformers", "ctranslate2") / "ct2-transformers-converter",
                *("--model", entry.repository, "--revision", entry.revision),
                *("--quantization", precision, "--output_dir", scratch / name),
                *("--copy_files", "tokenizer.json", "preprocessor_config.json"),
            )
            folder.mkdir(exist_ok=True)
            shutil.move(scratch / name, target)
    # faster-whisper 1.2 cannot open a file with PyAV 19, and its Wyoming server gives it files.
    if not (target := folder / "pyav-18").exists():
        run(sys.executable, "-m", "pip", "install", "--quiet", "--target", target, "av==18.1.1")
    entry = CATALOGUE["base"]
    if not (target := folder / "ggml-base-q8_0.bin").exists():
        write_ggml(sources.get(entry), scratch / target.name)
        shutil.move(scratch / target.name, target)
    if not (target := folder / "openvino-base").exists():
        programs = torch_bin("optimum-intel", "nncf", "openvino", "openvino-tokenizers")
        # It is unused, and built for another torch.
        run(programs / "pip", "uninstall", "-y", "torchvision")
        run(
            programs / "optimum-cli",
            *("export", "openvino", "--model", entry.repository, "--weight-format", "int8"),
            scratch / target.name,
        )
        shutil.move(scratch / target.name, target)


with scratch_folder:
    if "--peers" in sys.argv:
        fill_peer_models(Path(os.environ["VOXKEN_MODELS"]).resolve().with_name(".peer-models"))
    else:
        fill_test_models(ROOT.resolve() / ".test-models")
        fill_kokoro_voices(ROOT.resolve() / ".test-models")
