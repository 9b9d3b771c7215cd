"""The least that a `base` turn could take here, from measured int8 throughput and bandwidth."""

import time
from pathlib import Path

import numpy as np
from corpus import audio_of, size_and_parts, spread
from figures import publish, table
from peers import model_file
from timing import THREADS, household
from tokenizers import Tokenizer
from turns import SETS

from voxken import CancelToken
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import int8_linear
from voxken.runtime.session import Session

WIDTH, LAYERS, VOCABULARY, POSITIONS_A_SECOND = 512, 6, 50_257, 50
# Attention, feed-forward, and the decoder's keys and values.
ENCODER_MACS = LAYERS * (4 + 8 + 2) * WIDTH**2
# Each token reads the decoder at 8 bits and the output layer at 4.
DECODER_BYTES = LAYERS * (4 + 2 + 8) * WIDTH**2 + VOCABULARY * WIDTH // 2


def best_seconds(folder, rows, inputs, outputs):
    graph, weight = Graph(), np.ones((outputs, inputs), np.float32)
    graph.output(int8_linear(graph, graph.input("x", [rows, inputs]), weight, None))
    graph.save(path := Path(folder, f"{rows}.onnx"))
    session, feeds, times = Session(path, THREADS), {"x": np.ones((rows, inputs), np.float32)}, []
    for _ in range(50):
        start = time.perf_counter()
        session.run(feeds, CancelToken())
        times.append(time.perf_counter() - start)
    return min(times)


def main(voice, chosen):
    folder = voice.settings.home
    macs = 1024 * 512 * 2048 / best_seconds(folder, 1024, 512, 2048)
    bandwidth = DECODER_BYTES / best_seconds(folder, 1, WIDTH, DECODER_BYTES // WIDTH)
    tokenizer, rows = Tokenizer.from_file(str(model_file("base") / "tokenizer.json")), []
    for audio in map(audio_of, chosen):
        turn = voice.turn(audio, language="en")
        positions = POSITIONS_A_SECOND * audio.seconds
        calls = 1 + len(tokenizer.encode(f" {turn.text}", add_special_tokens=False))
        encoder = 1000 * positions * ENCODER_MACS / macs
        decoder = 1000 * calls * DECODER_BYTES / bandwidth
        lanes = (turn.timings_ms[name] for name in ("total", "stt", "speaker"))
        rows.append((positions, calls, encoder, decoder, encoder + decoder, *lanes))
    header = "Positions", "Tokens", "Encoder ms", "Decoder ms", "Floor ms", "Turn ms"
    medians = [f"{median:.0f}" for median in np.median(rows, axis=0)]
    publish(
        "floor",
        f"This processor multiplies int8 at {macs / 1e9:.0f} GMAC/s, and reads weights at "
        f"{bandwidth / 1e9:.0f} GB/s. These are the medians of {len(rows)} short English turns.",
        table([*header, "Its words lane", "Its speaker lane"], [medians]),
    )


if __name__ == "__main__":
    sized, _ = size_and_parts(__doc__)
    with household() as opened:
        main(opened, spread(SETS["English"], sized(60)))
