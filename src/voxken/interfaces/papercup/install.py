"""Replacing the four scripts in a papercup checkout."""

import sys
from pathlib import Path

from voxken.core.errors import InvalidInput

_ARGUMENTS = {
    "stt.py": ["stt"],
    "tts_kokoro.py": ["tts", "--engine", "kokoro"],
    "tts_melotts.py": ["tts", "--engine", "melotts"],
    "tts_xtts.py": ["tts", "--engine", "xtts"],
}
_MARK = "# Written by `voxken sidecar install`. To undo it, put the .orig file back.\n"
_SCRIPT = """\
import os
import subprocess
import sys
from importlib.util import find_spec

# papercup's own interpreter is the one that has MeloTTS or XTTS.
for engine, module in (("MELOTTS", "melo"), ("XTTS", "TTS")):
    if find_spec(module):
        os.environ.setdefault(f"VOXKEN_SPEECH__{{engine}}__PYTHON", sys.executable)
command = {command!a}
if sys.platform == "win32":
    # There execv starts another process and ends this one, which is the one that Node watches.
    # The sidecar ends when Node closes its input.
    sys.exit(subprocess.call(command, stdin=sys.stdin, stdout=sys.stdout, stderr=sys.stderr))
os.execv(command[0], command)
"""


def install(checkout: Path) -> list[Path]:
    places = (checkout / "packages/voice-stack/sidecar", checkout / "sidecar", checkout)
    folder = next((place for place in places if (place / "stt.py").is_file()), None)
    folder = folder or next((place for place in places[:2] if place.is_dir()), None)
    if folder is None:
        raise InvalidInput(
            f"{checkout} is not a papercup checkout: no packages/voice-stack/sidecar"
        )
    for name, arguments in _ARGUMENTS.items():
        path = folder / name
        if path.exists() and not path.read_bytes().startswith(_MARK.encode()):
            backups = (path.with_name(f"{name}.orig{number or ''}") for number in range(1000))
            path.rename(next(backup for backup in backups if not backup.exists()))
        command = [sys.executable, "-P", "-m", "voxken", "sidecar", *arguments]
        path.write_bytes((_MARK + _SCRIPT.format(command=command)).encode())
    return [folder / name for name in _ARGUMENTS]
