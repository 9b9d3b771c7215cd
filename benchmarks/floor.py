"""The least that a `base` turn could take here, from measured int8 throughput and bandwidth."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, print_row, spread
from peers import THREADS
from turns import SETS

from voxken import CancelToken, Voxken
from voxken.engines.stt.whisper.network import Decoding
from voxken.runtime.graph import Graph
from voxken.runtime.quantise import int8_linear
from voxken.runtime.session import Session

WIDTH, LAYERS, VOCABULARY = 512, 6, 50_257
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


def main(folder):
    macs = 1024 * 512 * 2048 / best_seconds(folder, 1024, 512, 2048)
    columns = DECODER_BYTES // WIDTH
    bandwidth = DECODER_BYTES / best_seconds(folder, 1, WIDTH, columns)
    print(f"int8: {macs / 1e9:.0f} GMAC/s; reading weights: {bandwidth / 1e9:.0f} GB/s")
    counts, run = {"steps": 0}, Decoding._run

    def counted(decoding, *arguments):
        counts.update(steps=counts["steps"] + 1, positions=decoding._heard["kept_0"].shape[1])
        return run(decoding, *arguments)

    Decoding._run, rows = counted, []
    with Voxken(folder, THREADS) as voice:
        voice.warm()
        for clip in spread(SETS["English"], 60):
            counts["steps"] = 0
            total = voice.turn(audio_of(clip), language="en").timings_ms["total"]
            encoder = 1000 * counts["positions"] * ENCODER_MACS / macs
            decoder = 1000 * counts["steps"] * DECODER_BYTES / bandwidth
            rows.append(
                (counts["positions"], counts["steps"], encoder, decoder, encoder + decoder, total)
            )
    print_row("Positions", "Decoder calls", "Encoder ms", "Decoder ms", "Floor ms", "Turn ms")
    print_row(*(f"{median:.0f}" for median in np.median(rows, axis=0)))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(scratch)
