"""The W8A16 model against float32, calibrated on English and measured on other speakers."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import SPEECH, audio_of, clips, print_row, spread
from peers import model_file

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
    for place, network, count in (
        ("CPU", WholeNetwork(folder / bundle.MODEL), 150),
        ("HTP", htp.load(folder / bundle.CONTEXT, 68), 20),
    ):
        own = cosines(original, network, spread(korean, count))
        print_row("Korean", place, count, f"mean {np.mean(own):.4f}", f"least {min(own):.4f}")
    if "--cosines-only" not in sys.argv:
        speakers = Path(__file__).with_name("speakers.py")
        subprocess.run([sys.executable, speakers, "--models", folder / bundle.MODEL], check=True)
