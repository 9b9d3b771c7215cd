"""A folder with Supertonic's files and tensors, whose weights only make noise."""

import json

import numpy as np

from voxken.runtime.graph import Graph

CHUNK, LATENT = 512 * 6, 24 * 6
SHAPES = {
    "text_ids": [1, "n"], "text_mask": [1, 1, "n"], "style_dp": [1, 8, 16],
    "style_ttl": [1, 50, 256], "text_emb": [1, 1, "n"], "noisy_latent": [1, LATENT, "t"],
    "latent": [1, LATENT, "t"], "latent_mask": [1, 1, "t"], "current_step": [1], "total_step": [1],
}  # fmt: skip


def save(path, inputs, body):
    graph = Graph()
    for name in inputs.split():
        graph.input(name, SHAPES[name], np.int64 if name == "text_ids" else np.float32)
    graph.output(body(graph.op))
    graph.save(path)


def make(folder):
    (onnx := folder / "onnx").mkdir(parents=True)
    weights = np.random.default_rng(0).normal(0, 0.01, (LATENT, CHUNK)).astype(np.float32)
    per_letter = np.array(0.03, np.float32)
    save(
        onnx / "duration_predictor.onnx",
        "text_ids style_dp text_mask",
        lambda op: op("Mul", op("ReduceSum", "text_mask", [1, 2], keepdims=0), per_letter),
    )
    save(
        onnx / "text_encoder.onnx",
        "text_ids style_ttl text_mask",
        lambda op: op("Neg", "text_mask"),
    )
    save(
        onnx / "vector_estimator.onnx",
        "noisy_latent text_emb style_ttl text_mask latent_mask current_step total_step",
        lambda op: op("Mul", "noisy_latent", "latent_mask"),
    )
    save(
        onnx / "vocoder.onnx",
        "latent",
        lambda op: op("Flatten", op("MatMul", op("Transpose", "latent", perm=[0, 2, 1]), weights)),
    )
    sizes = {"chunk_compress_factor": 6, "latent_dim": 24}
    config = {"ae": {"sample_rate": 44_100, "base_chunk_size": 512}, "ttl": sizes}
    (onnx / "tts.json").write_text(json.dumps(config))
    indexer = [code if code < 128 or 0x1100 <= code < 0x1200 else -1 for code in range(1 << 16)]
    (onnx / "unicode_indexer.json").write_text(json.dumps(indexer))
    (folder / "voice_styles").mkdir()
    style = {
        name: {"dims": SHAPES[name], "data": np.zeros(SHAPES[name]).tolist()}
        for name in ("style_ttl", "style_dp")
    }
    for voice in ("F1", "M1"):
        (folder / f"voice_styles/{voice}.json").write_text(json.dumps(style))
