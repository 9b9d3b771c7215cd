"""A whole turn beside the other fast Whispers, each followed by CAM++: `base`, 8 bits, greedy."""

import argparse
import time
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, enrolment_sets, error_percent, print_row, spread
from peers import CONVERTED, THREADS, Campplus
from turns import SETS

from voxken import Voxken

SHERPA = CONVERTED / "sherpa-whisper-base"


def whisper_cpp(positions):
    """`positions` gives its audio_ctx for a length in seconds; there are 50 to a second."""
    from pywhispercpp.model import Model

    model = Model(
        str(CONVERTED / "ggml-base-q8_0.bin"), n_threads=THREADS, redirect_whispercpp_logs_to=None
    )
    fixed = {
        "no_timestamps": True,
        "temperature_inc": 0.0,
        "print_progress": False,
        "greedy": {"best_of": 1},
    }

    def run(samples, language):
        context = min(1500, positions(len(samples) / 16_000))
        return " ".join(
            s.text for s in model.transcribe(samples, language=language, audio_ctx=context, **fixed)
        )

    return run


def openvino():
    import openvino_genai

    pipeline = openvino_genai.WhisperPipeline(
        CONVERTED / "openvino-base", "CPU", INFERENCE_NUM_THREADS=THREADS
    )
    return lambda samples, language: pipeline.generate(
        samples, language=f"<|{language}|>", task="transcribe"
    ).texts[0]


def sherpa():
    import sherpa_onnx

    @cache
    def recognizer(language):
        files = (
            str(SHERPA / f"base-{name}")
            for name in ("encoder.int8.onnx", "decoder.int8.onnx", "tokens.txt")
        )
        return sherpa_onnx.OfflineRecognizer.from_whisper(*files, language, num_threads=THREADS)

    def run(samples, language):
        (stream := recognizer(language).create_stream()).accept_waveform(16_000, samples)
        recognizer(language).decode_stream(stream)
        return stream.result.text

    return run


def main(count, set_names):
    embed = Campplus()
    rivals = {
        "whisper.cpp": whisper_cpp(lambda _: 1500),
        "whisper.cpp, audio_ctx + 10 s": whisper_cpp(lambda seconds: int(50 * seconds) + 500),
        "whisper.cpp, audio_ctx + 2.5 s": whisper_cpp(lambda seconds: int(50 * seconds) + 128),
        "OpenVINO GenAI": openvino(),
        **({"sherpa-onnx": sherpa()} if SHERPA.exists() else {}),
    }
    runners = {name: lambda *a, run=run: (run(*a), embed(a[0]))[0] for name, run in rivals.items()}
    with TemporaryDirectory() as home, Voxken(home, THREADS) as voice:
        for name, own in list(enrolment_sets("en").items())[:5]:
            voice.enroll(name, own)
        runners["voxken"] = lambda samples, language: (
            voice.turn(samples, 16_000, language=language).text
        )
        print_row("Clips", "Runner", "P50 ms", "Times voxken's", "Errors %")
        for name in set_names:
            chosen = spread(SETS[name], count // (2 if name == "long" else 1))
            times, texts = {label: [] for label in runners}, {label: [] for label in runners}
            for clip in [chosen[0], *chosen]:
                for label, run in runners.items():
                    time.sleep(0.02)
                    start = time.perf_counter()
                    texts[label].append(run(audio_of(clip).samples, clip.language))
                    times[label].append(1000 * (time.perf_counter() - start))
            for label in runners:
                own, ours = (np.median(times[each][1:]) for each in (label, "voxken"))
                print_row(
                    name,
                    label,
                    f"{own:.0f}",
                    f"{own / ours:.1f}x",
                    f"{error_percent(chosen, texts[label][1:]):.1f}",
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=30)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=["English", "Korean", "long"])
    arguments = parser.parse_args()
    main(arguments.clips, arguments.sets)
