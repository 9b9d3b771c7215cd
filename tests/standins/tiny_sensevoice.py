"""A folder with SenseVoice's tensors and metadata, which greets in the language asked for."""

import numpy as np
import onnx

from voxken.runtime.graph import Graph

LANGUAGES = {"auto": 0, "zh": 3, "en": 4, "yue": 7, "ja": 11, "ko": 12, "nospeech": 13}
TAGS = ["<|NEUTRAL|>", "<|Speech|>", "<|withitn|>"]
SAID = {
    "en": ["<|en|>", *TAGS, "▁He", "llo", "<unk>", "▁there", "."],
    "ko": ["<|ko|>", *TAGS, "안", "녕", "<unk>", "▁친구", "."],
    "zh": ["<|zh|>", *TAGS, "你", "好", "。"],
}
PIECES = list(dict.fromkeys(["<unk>", *(piece for row in SAID.values() for piece in row)]))
METADATA = {
    "model_type": "sense_voice_ctc", "version": 2, "vocab_size": len(PIECES), "with_itn": 14,
    "without_itn": 15, "lfr_window_size": 7, "lfr_window_shift": 6, "normalize_samples": 0,
    "neg_mean": ",".join(["-8.3"] * 560), "inv_stddev": ",".join(["0.15"] * 560),
    **{f"lang_{code}": number for code, number in LANGUAGES.items()},
}  # fmt: skip


def make(folder, **changes):
    """Asked to detect the language, it finds Mandarin."""
    logits = np.zeros((14, 600, len(PIECES)), np.float32)
    for code, number in LANGUAGES.items():
        for position, piece in enumerate(SAID.get(code, SAID["zh"])):
            logits[number, position, PIECES.index(piece)] = 9
    graph = Graph()
    x = graph.input("x", ["N", "T", 560])
    _, language, _ = (
        graph.input(n, ["N"], np.int32) for n in ("x_length", "language", "text_norm")
    )
    length = graph.op("Add", graph.op("Shape", x, start=1, end=2), [4])
    graph.output(graph.op("Slice", graph.op("Gather", logits, language), [0], length, [1]))
    model = graph._model
    model.graph.node[-1].output[0] = model.graph.output[0].name = "logits"
    metadata = {key: str(value) for key, value in (METADATA | changes).items() if value is not None}
    onnx.helper.set_model_props(model, metadata)
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")
    (folder / "tokens.txt").write_text("".join(f"{piece} {n}\n" for n, piece in enumerate(PIECES)))
    return folder
