"""Test the plug-ins in the real pipecat and LiveKit, and the integration in a real Home Assistant.

They get environments of their own, because their pins conflict with the locks. pipecat and LiveKit
are unlocked, as users install them. Home Assistant needs Python 3.14: it comes from conda-forge
where micromamba is installed, and otherwise uv finds or downloads it.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
HOME_ASSISTANT = "pytest-homeassistant-custom-component==0.13.375"  # Home Assistant 2026.10
COMPONENTS = (
    "assist_pipeline assist_satellite camera conversation ffmpeg tts wyoming zeroconf".split()
)


def run(*command, **variables):
    print("+", *command, flush=True)
    if status := subprocess.call(list(map(str, command)), cwd=ROOT, env=os.environ | variables):
        sys.exit(status)


def environment(folder, python, *packages):
    uv = folder.parent / "uv/bin/uv"
    if not uv.exists():
        run(sys.executable, "-m", "venv", uv.parents[1])
        run(uv.with_name("pip"), "install", "--quiet", "uv")
    if not folder.exists():
        run(uv, "venv", "--quiet", "--python", python, folder)
    run(uv, "pip", "install", "--quiet", "--python", folder, *packages, UV_SYSTEM_CERTS="1")
    return folder / "bin/python"


def python_314(folder):
    if not shutil.which("micromamba"):
        return "3.14"
    if not folder.exists():
        run("micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge", "python=3.14")
    return folder / "bin/python"


def home_assistant(folder):
    """A running Home Assistant installs each component's requirements itself; its tests do not."""
    python = python_314(folder.with_name("python"))
    environment(folder, python, HOME_ASSISTANT, "mypy")
    (components,) = folder.glob("lib/*/site-packages/homeassistant/components")
    used = [ROOT / "custom_components/voxken", *(components / name for name in COMPONENTS)]
    manifests = [json.loads((each / "manifest.json").read_bytes()) for each in used]
    return environment(folder, python, *(r for m in manifests for r in m["requirements"]))


def main(folder, parts):
    os.environ.setdefault("VOXKEN_MODELS", str(ROOT / ".test-models"))
    own = ("--editable", ".[pipecat,livekit,serve]")
    tools = ("httpx2", "mypy", "pytest", "pipecat-ai[kokoro,whisper]")  # the last, for benchmarks
    agents = environment(folder / "agents", sys.executable, *own, *tools)
    mypy = ("-m", "mypy", "--config-file", "integration_tests/mypy.ini", "--cache-dir")
    if "agents" in parts:
        run(agents, *mypy, folder / "agents/mypy", "src/voxken/integrations")
        run(agents, "-m", "pytest", "-q", "integration_tests/agents")
    if "home-assistant" in parts:
        python = home_assistant(folder / "home-assistant")
        run(python, *mypy, folder / "home-assistant/mypy", "custom_components/voxken")
        tests = "integration_tests/home_assistant"
        run(python, "-m", "pytest", "-q", tests, VOXKEN_TEST_PYTHON=str(agents))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environments", type=Path, default=ROOT / ".venv/integrations")
    parser.add_argument("--only", choices=(both := ("agents", "home-assistant")))
    arguments = parser.parse_args()
    main(arguments.environments.absolute(), [arguments.only] if arguments.only else both)
