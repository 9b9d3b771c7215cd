"""From process start to the result, with models cached: each command beside its peers' scripts."""

import compileall
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from clients import over_wyoming, wyoming_peer
from corpus import clips, reading, size_and_parts, spread
from figures import publish, table
from peers import (
    CONVERTED,
    THREADS,
    converted,
    installed,
    kokoro_voices,
    model_file,
    sherpa_diarizer,
    skipped,
)
from serving import served, wav
from speech import REPLIES
from timing import race, ratio, timed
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
files = ({str(CONVERTED / "sherpa-whisper-base/base-")!r} + name for name in names)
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
TURNS = {
    "faster-whisper": EMBED + WHISPER + TURN,
    "sherpa-onnx Whisper": EMBED + SHERPA_WHISPER + TURN,
}
LISTEN = {"faster-whisper": f"{EMBED}{WHISPER}{EACH}embed(samples); hear(samples, vad_filter=True)"}
DIARIZE = f"{DIARIZER}{EACH}diarizer.process(samples)"
CHECK = {"sherpa-onnx diarization": DIARIZE}
IDENTIFY = {"CAM++ alone": f"{EMBED}{EACH}embed(samples)"}
ENROL = {"sherpa-onnx diarization and CAM++": f"{EMBED}{DIARIZE}; embed(samples)", **IDENTIFY}
TRANSCRIBE = {"faster-whisper and sherpa-onnx diarization": f"{WHISPER}{DIARIZE}; hear(samples)"}
SAY = {
    "kokoro-onnx": f"""
import sys, soundfile, kokoro_onnx
kokoro = kokoro_onnx.Kokoro({str(model_file("kokoro"))!r}, {kokoro_voices()!r})
soundfile.write(sys.argv[2], *kokoro.create(sys.argv[1], "af_heart"))
"""
}
# What shows that a peer is installed. A script needs each one that its name mentions.
NEEDS = {
    "faster-whisper": partial(converted, "faster-whisper-base"),
    "sherpa-onnx Whisper": partial(converted, "sherpa-whisper-base"),
    "sherpa-onnx diarization": partial(sherpa_diarizer, 0.5),  # this also writes its models
    "kokoro-onnx": partial(import_module, "kokoro_onnx"),
    "wyoming-faster-whisper": partial(import_module, "wyoming_faster_whisper"),
}


def row(job, runners, rounds, absent):
    runners = {name: run for name, run in runners.items() if not any(a in name for a in absent)}
    own = (runs := race(runners, range(rounds))).pop("voxken")
    peers = (f"{name} {each.ms() / 1000:.2f} ({ratio(each, own)})" for name, each in runs.items())
    return job, f"{own.ms() / 1000:.2f}", ", ".join(peers)


def commands(home, sized):
    def saved(name, audio):
        (path := Path(home, name)).write_bytes(wav(audio))
        return path

    def run(line, _):
        own, command = os.environ | {"VOXKEN_HOME": home}, [sys.executable, *map(str, line)]
        subprocess.run(command, env=own, capture_output=True, check=True)

    one, many = SETS["English"][7].path, spread(SETS["English"], sized(10))
    sets = [clip.path for clip in clips("english", "enrol")[:5]]
    paths = [clip.path for clip in many]
    rows = ["path\ttext\n", *(f"{clip.path}\t{clip.text}\n" for clip in many)]
    (manifest := Path(home, "clips.tsv")).write_text("".join(rows))
    meeting, _ = reading(sized(5))
    talk, length = saved("talk.wav", meeting), f"{meeting.seconds:.0f} s"
    out, speech = f"{home}/out.wav", " ".join(REPLIES[: sized(4)])
    jobs = [  # the command, its peers, their arguments, and how many rounds
        ("`enroll`, five sets", ["enroll", "A", *sets, "--replace"], ENROL, sets, 3),
        ("`check`, five sets", ["check", *sets], CHECK, sets, 3),
        ("`identify`, one file", ["identify", one], IDENTIFY, [one], 3),
        ("`turn`, one file", ["turn", one], TURNS, [one], 5),
        (f"`turn`, {len(paths)} files", ["turn", *paths], TURNS, paths, 1),
        (f"`eval`, {len(paths)} files", ["eval", manifest], {}, [], 1),
        ("`listen --input`, one turn", ["listen", "--input", one], LISTEN, [one], 3),
        (f"`listen --input`, {length}", ["listen", "--input", talk], LISTEN, [talk], 1),
        (f"`transcribe`, {length}", ["transcribe", talk], TRANSCRIBE, [talk], 1),
        ("`say`, one sentence", ["say", REPLIES[0], "-o", out], SAY, [REPLIES[0], out], 3),
        (f"`say`, {len(speech.split())} words", ["say", speech, "-o", out], SAY, [speech, out], 1),
        ("`profiles list`", ["profiles", "list"], {}, [], 3),
        ("`--help`", ["--help"], {}, [], 3),
    ]
    for job, ours, peers, arguments, rounds in jobs:
        lines = {name: ["-c", script, *arguments] for name, script in peers.items()}
        lines["voxken"] = ["-m", "voxken", *ours]
        yield job, {name: partial(run, line) for name, line in lines.items()}, sized(rounds)


def servers(home, sized):
    def until_first_turn(begin, _):
        with ExitStack() as started:
            return timed(lambda: begin(started)(SETS["English"][7]).result)

    def ours(started):
        return over_wyoming(started.enter_context(served(home)).wyoming)

    begins = {"wyoming-faster-whisper": wyoming_peer, "voxken": ours}
    runners = {name: partial(until_first_turn, begin) for name, begin in begins.items()}
    return "`serve`, to its first turn", runners, sized(3)


def main(home, sized):
    compileall.compile_dir(Path(voxken.__file__).parent, quiet=1)  # as pip does for the peers
    with voxken.Voxken(home) as voice:
        voice.warm(speech=True)  # converts any model that is not in the cache yet
    absent = [name for name, find in NEEDS.items() if not installed(name, find)]
    rows = [row(*job, absent) for job in (*commands(home, sized), servers(home, sized))]
    publish("startup", table(("Command", "voxken, s", "Peers, s"), rows), skipped(*NEEDS))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(folder, size_and_parts(__doc__)[0])
