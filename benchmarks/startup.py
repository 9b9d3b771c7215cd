"""From process start to the result, with models cached: each command beside its peer's script."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
from corpus import clips, print_row
from peers import CONVERTED, THREADS, kokoro_voices, model_file
from speech import REPLIES
from turns import SETS

# Only what a user's own script would import.
EMBED = f"""
import sys, numpy as np, onnxruntime, kaldi_native_fbank as knf, faster_whisper as fw
session = onnxruntime.InferenceSession({str(model_file("campplus"))!r})
options = knf.FbankOptions(); options.mel_opts.num_bins = 80
def embed(samples):
    bank = knf.OnlineFbank(options); bank.accept_waveform(16000, samples)
    frames = np.array([bank.get_frame(n) for n in range(bank.num_frames_ready)])
    return session.run(None, {{"x": (frames - frames.mean(0))[None]}})[0]
"""
TURN = f"""{EMBED}
folder = {str(CONVERTED / "faster-whisper-base")!r}
whisper = fw.WhisperModel(folder, compute_type="int8", cpu_threads={THREADS})
for path in sys.argv[1:]:
    embed(samples := fw.decode_audio(path))
    parts, _ = whisper.transcribe(samples, beam_size=1, temperature=0, without_timestamps=True)
    print(*(part.text for part in parts))
"""
ENROL = f"{EMBED}print(np.mean([embed(fw.decode_audio(path)) for path in sys.argv[1:]], 0).shape)"
SAY = f"""
import sys, soundfile, kokoro_onnx
kokoro = kokoro_onnx.Kokoro({str(model_file("kokoro"))!r}, {kokoro_voices()!r})
soundfile.write(sys.argv[2], *kokoro.create(sys.argv[1], "af_heart"))
"""


def seconds(home, *command):
    start = time.perf_counter()
    own = os.environ | {"VOXKEN_HOME": home}
    subprocess.run([sys.executable, *map(str, command)], env=own, capture_output=True, check=True)
    return time.perf_counter() - start


def main(home):
    one, many = SETS["English"][7].path, SETS["English"][::25]
    sets, paths = (
        [clip.path for clip in clips("english", "enrol")[:5]],
        [clip.path for clip in many],
    )
    with open(manifest := f"{home}/clips.tsv", "w") as file:
        file.writelines(["path\ttext\n", *(f"{clip.path}\t{clip.text}\n" for clip in many)])
    out, long = f"{home}/out.wav", " ".join(REPLIES[:4])
    jobs = {
        "enroll, five sets": (["enroll", "A", *sets, "--replace"], [ENROL, *sets]),
        "check, five sets": (["check", *sets], None),
        "turn, one file": (["turn", one], [TURN, one]),
        f"turn, {len(paths)} files": (["turn", *paths], [TURN, *paths]),
        f"eval, {len(paths)} files": (["eval", manifest], [TURN, *paths]),
        "listen, one file": (["listen", "--input", one], [TURN, one]),
        "say, one sentence": (["say", REPLIES[0], "-o", out], [SAY, REPLIES[0], out]),
        "say, ten sentences": (["say", long, "-o", out], [SAY, long, out]),
        "--help": (["--help"], None),
        "profiles list": (["profiles", "list"], None),
    }
    print_row("Command", "Peer, s", "voxken, s", "Ratio")
    for name, (ours, theirs) in jobs.items():
        runs = [
            (
                seconds(home, "-c", *theirs) if theirs else np.nan,
                seconds(home, "-m", "voxken", *ours),
            )
            for _ in range(1 if "files" in name else 3)
        ]
        peer, own = np.median(runs, axis=0)
        print_row(
            name,
            *(
                [f"{peer:.2f}", f"{own:.2f}", f"{peer / own:.1f}x"]
                if theirs
                else ["", f"{own:.2f}", ""]
            ),
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(folder)
