"""Starts `voxken serve` with the options from the add-on's Configuration tab."""

import json
import os
from pathlib import Path
from typing import Any


def variables(options: dict[str, Any]) -> dict[str, str]:
    return {
        "VOXKEN_MODEL": options["model"],
        "VOXKEN_LANGUAGES": ",".join(options["languages"]),
        "VOXKEN_VOCABULARY": ",".join(options["vocabulary"]),
        "VOXKEN_SERVE__HOST": "0.0.0.0",
        "VOXKEN_SERVE__PORT": str(options["port"]),
        "VOXKEN_SERVE__ZEROCONF": "true",
    }


if __name__ == "__main__":
    chosen = json.loads(Path("/data/options.json").read_bytes())
    os.execvpe("voxken", ["voxken", "serve"], os.environ | variables(chosen))
