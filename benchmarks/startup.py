"""From process start to the result, with models cached: each command beside its peers' scripts."""

import compileall
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import clips, print_row
from interfaces import over_wyoming, wyoming_peer
from peers import CONVERTED, THREADS, kokoro_voices, model_file, sherpa_diarizer
from recordings import reading
from rivals import SHERPA
from serving import served
from sounds import encoded
from speech import REPLIES
from turns import SETS

import voxken

# Only what a user's own script would import. Each reads `samples` from every file it is given.
EMBED = f"""
import sys, numpy as np, onnxruntime, kaldi_native_fbank as knf, soundfile
session = onnxruntime.InferenceSession({str(model_file("campplus"))!r})
options = knf.FbankOptions(); options.mel_opts.num_bins = 80
def embed(samples):
    bank = knf.OnlineFbank(options); bank.accept_waveform(16000, samples)
    frames = np.array([bank.get_frame(n) for n in range(bank.num_frames_ready)])
    return session.run(None, {{"x": (frames - frames.mean(0))[None]}})[0]
"""
WHISPER = f"""
import faster_whisper
folder = {str(CONVERTED / "faster-whisper-base")!r}
whisper = faster_whisper.WhisperModel(folder, compute_type="int8", cpu_threads={THREADS})
def hear(samples, **options):
    print(*(p.text for p in whisper.transcribe(samples, beam_size=1, temperature=0, **options)[0]))
"""
SHERPA_WHISPER = f"""
import sherpa_onnx
names = "encoder.int8.onnx", "decoder.int8.onnx", "tokens.txt"
files = ({str(SHERPA / "base-")!r} + name for name in names)
whisper = sherpa_onnx.OfflineRecognizer.from_whisper(*files, "", num_threads={THREADS})
def hear(samples, **_):
    (stream := whisper.create_stream()).accept_waveform(16000, samples)
    whisper.decode_stream(stream); print(stream.result.text)
"""
DIARIZER = f"""
import sherpa_onnx as s
folder = {str(CONVERTED)!r}
pyannote = s.OfflineSpeakerSegmentationPyannoteModelConfig(folder + "/sherpa-segmentation.onnx")
diarizer = s.OfflineSpeakerDiarization(s.OfflineSpeakerDiarizationConfig(
    s.OfflineSpeakerSegmentationModelConfig(pyannote, {THREADS}),
    s.SpeakerEmbeddingExtractorConfig(folder + "/sherpa-campplus.onnx", {THREADS}),
    s.FastClusteringConfig()))
"""
EACH = """
import sys, soundfile
for path in sys.argv[1:]:
    samples = soundfile.read(path, dtype="float32")[0]
    """
TURN = f"{EACH}embed(samples); hear(samples, without_timestamps=True)"
TURNS = {"faster-whisper": EMBED + WHISPER + TURN}
TURNS |= {"sherpa-onnx": EMBED + SHERPA_WHISPER + TURN} if SHERPA.exists() else {}
LISTEN = {"faster-whisper": f"{EMBED}{WHISPER}{EACH}embed(samples); hear(samples, vad_filter=True)"}
CHECK = {"sherpa-onnx": f"{DIARIZER}{EACH}diarizer.process(samples)"}
ENROL = {
    "sherpa-onnx, CAM++": f"{EMBED}{CHECK['sherpa-onnx']}; embed(samples)",
    "CAM++ alone": f"{EMBED}{EACH}embed(samples)",
}
TRANSCRIBE = {"faster-whisper, sherpa-onnx": f"{WHISPER}{CHECK['sherpa-onnx']}; hear(samples)"}
SAY = {
    "kokoro-onnx": f"""
import sys, soundfile, kokoro_onnx
kokoro = kokoro_onnx.Kokoro({str(model_file("kokoro"))!r}, {kokoro_voices()!r})
soundfile.write(sys.argv[2], *kokoro.create(sys.argv[1], "af_heart"))
"""
}


def seconds(home, *command):
    start = time.perf_counter()
    own = os.environ | {"VOXKEN_HOME": home}
    subprocess.run([sys.executable, *map(str, command)], env=own, capture_output=True, check=True)
    return time.perf_counter() - start


def report(job, peers, runs):
    own, *theirs = np.median(runs, axis=0)
    pairs = zip(peers, theirs, strict=True)
    print_row(job, f"{own:.2f}", *(f"{peer} {each:.2f}, {each / own:.1f}x" for peer, each in pairs))


def commands(home):
    def saved(name, audio):
        (path := Path(home, name)).write_bytes(encoded(audio, "wav", "pcm_s16le"))
        return path

    one, many = SETS["English"][7].path, SETS["English"][::25]
    sets = [clip.path for clip in clips("english", "enrol")[:5]]
    paths = [clip.path for clip in many]
    rows = ["path\ttext\n", *(f"{clip.path}\t{clip.text}\n" for clip in many)]
    (manifest := Path(home, "clips.tsv")).write_text("".join(rows))
    short, long = saved("short.wav", reading(5)[0]), saved("long.wav", reading(25)[0])
    out, speech = f"{home}/out.wav", " ".join(REPLIES[:4])
    jobs = [  # the command, its peers, their arguments, and how many rounds
        ("enroll, five sets", ["enroll", "A", *sets, "--replace"], ENROL, sets, 5),
        ("check, five sets", ["check", *sets], CHECK, sets, 5),
        ("turn, one file", ["turn", one], TURNS, [one], 7),
        (f"turn, {len(paths)} files", ["turn", *paths], TURNS, paths, 1),
        (f"eval, {len(paths)} files", ["eval", manifest], TURNS, paths, 1),
        ("listen, one turn", ["listen", "--input", one], LISTEN, [one], 7),
        ("listen, 25 turns", ["listen", "--input", long], LISTEN, [long], 1),
        ("transcribe, 5 turns", ["transcribe", short], TRANSCRIBE, [short], 3),
        ("transcribe, 25 turns", ["transcribe", long], TRANSCRIBE, [long], 1),
        ("say, one sentence", ["say", REPLIES[0], "-o", out], SAY, [REPLIES[0], out], 7),
        ("say, ten sentences", ["say", speech, "-o", out], SAY, [speech, out], 3),
        ("--help", ["--help"], {}, [], 3),
        ("profiles list", ["profiles", "list"], {}, [], 3),
    ]
    for job, ours, peers, arguments, rounds in jobs:
        lines = [["-m", "voxken", *ours], *(["-c", own, *arguments] for own in peers.values())]
        report(job, peers, [[seconds(home, *line) for line in lines] for _ in range(rounds)])


def servers(home):
    def until_first_turn(begin):
        with ExitStack() as started:
            start = time.perf_counter()
            begin(started)(SETS["English"][7], None)
            return time.perf_counter() - start

    def ours(started):
        return over_wyoming(started.enter_context(served(home)).wyoming)

    runs = [[until_first_turn(begin) for begin in (ours, wyoming_peer)] for _ in range(3)]
    report("serve, to its first turn", ["wyoming-faster-whisper"], runs)


if __name__ == "__main__":
    compileall.compile_dir(Path(voxken.__file__).parent, quiet=1)  # as pip does for the peers
    sherpa_diarizer(0.5)  # writes its models
    print_row("Command", "voxken, s", "Peers, s")
    with TemporaryDirectory() as folder:
        commands(folder)
        servers(folder)
