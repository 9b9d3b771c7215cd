"""The W8A16 model against float32, calibrated on English and measured on other speakers."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import SPEECH, audio_of, clips, spread
from figures import publish
from peers import model_file
from speakers import publish_in_brief

from voxken import CancelToken
from voxken.core.audio import unit
from voxken.engines.speaker.fbank.embedder import WholeNetwork, features_of
from voxken.engines.speaker.fbank.features import Filterbank
from voxken.engines.speaker.fbank.windows import windows_of
from voxken.engines.speaker.npu import bundle, htp


def cosines(first, second, chosen):
    windows = [windows_of(features_of(audio_of(clip), Filterbank("x", {})))[0] for clip in chosen]
    return [unit(first.run(w, CancelToken())) @ unit(second.run(w, CancelToken())) for w in windows]


with TemporaryDirectory() as scratch:
    folder, english = Path(scratch, "bundle"), SPEECH / "english"
    convert = ["npu", "convert", "--calibration", english, "-o", folder, "--htp-clips", "20"]
    subprocess.run([sys.executable, "-m", "voxken", *convert], check=True)
    original, korean = WholeNetwork(model_file("campplus")), clips("korean", "test", "stranger")
    on_cpu = cosines(original, WholeNetwork(folder / bundle.MODEL), spread(korean, 150))
    on_npu = cosines(original, htp.load(folder / bundle.CONTEXT, 68), spread(korean, 20))
    publish(
        "npu",
        f"The mean cosine is {np.mean(on_cpu):.3f} on the CPU ({len(on_cpu)} clips), and "
        f"{np.mean(on_npu):.3f} on the emulated NPU ({len(on_npu)} clips).",
    )
    if "--cosines-only" not in sys.argv:
        publish_in_brief(str(folder / bundle.MODEL))
