"""Install the wheel as a user would, with the newest dependencies, and run it outside the checkout.

The cache starts empty, so every converter runs on those dependencies too.
"""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent


def check(folder):
    environment = {
        name: value
        for name, value in os.environ.items()
        if name == "VOXKEN_MODELS" or not name.startswith(("VOXKEN_", "PYTHON"))
    }
    environment |= {"VOXKEN_HOME": str(folder / "home"), "VOXKEN_CACHE": str(folder / "cache")}

    def run(program, *arguments):
        print("$", program, *arguments, flush=True)
        programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        command = [programs / program, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
        print(output := done.stdout.decode(), end="", flush=True)
        if done.returncode:
            sys.exit(f"{program} ended with status {done.returncode}")
        return output

    def expect(found, wanted):
        if found != wanted:
            sys.exit(f"expected {wanted}, but found {found}")

    venv.create(folder / "env", with_pip=True, symlinks=os.name != "nt")
    pip = ("python", "-m", "pip", "--quiet", "--disable-pip-version-check")
    run(*pip, "wheel", "--no-deps", ROOT)
    (wheel,) = folder.glob("voxken-*.whl")
    run(*pip, "install", wheel)
    run("python", "-m", "pip", "freeze")
    turns = [json.loads(line) for line in run("voxken", "demo", "--json").splitlines()]
    expect([turn["speaker"]["name"] for turn in turns], ["Linda", "John", None])
    expect("lights" in turns[0]["text"], True)

    run(*pip, "install", f"{wheel}[speech,serve]")
    run("voxken", "say", "Close the window.", "--engine", "piper", "-o", "said.opus")
    expect("window" in run("voxken", "turn", "said.opus"), True)
    run("python", "-c", "import voxken.interfaces.server.server")


with TemporaryDirectory() as scratch:
    check(Path(scratch))
print("The unlocked install works.")
