"""A Whisper checkpoint as whisper.cpp's q8_0 file, for the benchmarks."""

import struct

import kaldi_native_fbank as knf
import numpy as np
from safetensors import safe_open

from voxken.engines.stt.whisper.conversion.checkpoint import Checkpoint
from voxken.engines.stt.whisper.tokens import pieces_of

NAMES = {
    "layers": "blocks", "layer_norm": "ln", "self_attn": "attn", "self_attn_layer_norm": "attn_ln",
    "encoder_attn": "cross_attn", "encoder_attn_layer_norm": "cross_attn_ln", "q_proj": "query",
    "k_proj": "key", "v_proj": "value", "out_proj": "out", "fc1": "mlp.0", "fc2": "mlp.2",
    "final_layer_norm": "mlp_ln", "embed_tokens": "token_embedding",
    "embed_positions": "positional_embedding",
}  # fmt: skip
SIZES = (
    "vocab_size max_source_positions d_model encoder_attention_heads encoder_layers "
    "max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins"
).split()
FLOAT32, FLOAT16, Q8_0, ALL_Q8_0 = 0, 1, 8, 2007


def stored(name, values):
    if "conv" in name:
        return (FLOAT16, values.astype("<f2")) if values.ndim == 3 else (FLOAT32, values)
    if values.ndim == 1 or "positional" in name:
        return FLOAT32, values
    rows = values.reshape(-1, 32)
    blocks = np.zeros(len(rows), [("scale", "<f2"), ("levels", "i1", 32)])
    blocks["scale"] = scales = np.abs(rows).max(axis=1) / 127
    blocks["levels"] = np.round(rows / np.maximum(scales, 1e-12)[:, None])
    return Q8_0, blocks


def write_ggml(source, target):
    checkpoint, options, framing = (
        Checkpoint(source),
        knf.MelBanksOptions(),
        knf.FrameExtractionOptions(),
    )
    options.num_bins, options.is_librosa, options.low_freq = (
        checkpoint.config["num_mel_bins"],
        True,
        0,
    )
    framing.round_to_power_of_two = False
    filters = np.asarray(knf.MelBanks(options, framing).get_matrix(), "<f4")
    pieces = pieces_of(checkpoint.tokenizer, checkpoint.spec().end)
    with open(target, "wb") as file, safe_open(source / "model.safetensors", "np") as tensors:
        file.write(
            struct.pack("<12i", 0x67676D6C, *(checkpoint.config[k] for k in SIZES), ALL_Q8_0)
        )
        file.write(struct.pack("<2i", *filters.shape) + filters.tobytes())
        file.write(
            struct.pack("<i", len(pieces)) + b"".join(struct.pack("<i", len(p)) + p for p in pieces)
        )
        for key in tensors.keys():  # noqa: SIM118 - it is not a dictionary
            name = ".".join(NAMES.get(part, part) for part in key.split(".")[1:])
            name = name.replace("encoder.ln.", "encoder.ln_post.").replace(
                "al_embedding.weight", "al_embedding"
            )
            values = tensors.get_tensor(key).astype("<f4")
            values = values[:, None] if "conv" in name and values.ndim == 1 else values
            kind, data = stored(name, values)
            file.write(
                struct.pack(
                    f"<{3 + values.ndim}i", values.ndim, len(name), kind, *values.shape[::-1]
                )
            )
            file.write(name.encode() + data.tobytes())
