"""Turns and replies on an NVIDIA GPU, beside faster-whisper in float16 and beside the CPU."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import onnxruntime
from corpus import audio_of, size_and_parts, spread
from figures import bullets, publish, table
from peers import FasterWhisper
from speech import REPLIES, first_ms, spoken, word_errors
from timing import errors, household, ms, race, ratio, timed
from turns import SETS

CLIPS = {"English": 80, "Korean": 80, "long": 20}
CLIENTS = 16


def heard_by(voice):
    return lambda clip: voice.turn(audio_of(clip), language=clip.language)


def turn_row(name, chosen, peer, gpu, cpu):
    runners = {
        "peer": lambda clip: peer(audio_of(clip).samples, clip.language),
        "gpu": lambda clip: turns.append(heard_by(gpu)(clip)) or turns[-1].text,
        "cpu": lambda clip: names.append(heard_by(cpu)(clip)) or names[-1].text,
    }
    turns, names = [], []
    for clip in chosen:
        audio_of(clip)
    runs = race(runners, chosen, warm_up=chosen[0])
    if notes := {note for turn in turns for note in turn.fallbacks}:
        sys.exit(f"It did not run on the GPU: {notes}")
    same = sum(a.speaker.name == b.speaker.name for a, b in zip(turns[1:], names[1:], strict=True))
    times = (" / ".join(ms(own, p) for own in runs.values()) for p in (50, 95))
    wrong = " / ".join(map(errors, runs.values()))
    return name, len(chosen), *times, ratio(runs["peer"], runs["gpu"]), wrong, same


def load(voice, chosen):
    def rate(clients):
        with ThreadPoolExecutor(clients) as pool:
            return len(chosen) / timed(lambda: list(pool.map(heard_by(voice), chosen))).seconds

    return f"One client gets {rate(1):.0f} turns a second, and {CLIENTS} get {rate(CLIENTS):.0f}."


def replies(texts, gpu, cpu):
    def said_by(voice):
        return lambda text: spoken(lambda: (chunk.samples for chunk in voice.say(text)))

    runs = race({"GPU": said_by(gpu), "CPU": said_by(cpu)}, texts, warm_up="Good morning.")
    for place, own in runs.items():
        yield (
            f"On the {place}, Kokoro's first audio comes after {first_ms(own):.0f} ms and a whole "
            f"reply after {ms(own)} ms. `base` hears {word_errors(cpu, texts, own)}% word errors."
        )


def main(size):
    query = "nvidia-smi", "--query-gpu=name", "--format=csv,noheader"
    card = subprocess.check_output(query, text=True).splitlines()[0]
    chosen = {name: spread(SETS[name], size(count)) for name, count in CLIPS.items()}
    with household(provider="cuda") as gpu, household(provider="cpu") as cpu:
        peer = FasterWhisper("base", "cuda")
        rows = [turn_row(name, own, peer, gpu, cpu) for name, own in chosen.items()]
        notes = [load(gpu, chosen["English"] + chosen["Korean"])]
        notes += replies(REPLIES[: size(len(REPLIES))], gpu, cpu)
    header = "Clips", "n", "P50 ms", "P95 ms", "Ratio", "Errors %", "Same name on both"
    publish("cuda", table(header, rows), bullets(*notes), f"The GPU is an {card}.")


if __name__ == "__main__":
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        sys.exit("Install onnxruntime-gpu; see docs/guides/accelerators.md.")
    main(size_and_parts(__doc__)[0])
