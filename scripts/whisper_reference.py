"""Record what Hugging Face's Whisper computes, for the tests to compare our graphs with.

Run it where `torch`, `transformers` and `av` are installed, with src/ on PYTHONPATH.
"""

from pathlib import Path

import numpy as np
import torch
from transformers import WhisperModel, WhisperProcessor

from voxken.audio import decode, samples

speech = np.array(decode.load(samples.turn("linda"), None, 30).samples)
recorded = {}
for name in ("tiny", "tiny.en"):
    processor = WhisperProcessor.from_pretrained(f"openai/whisper-{name}")
    features = processor(speech, sampling_rate=16_000, return_tensors="pt").input_features
    tokens = processor.tokenizer(" Turn off the lights").input_ids[:-1]
    model = WhisperModel.from_pretrained(f"openai/whisper-{name}")
    with torch.no_grad():
        states = model(features, decoder_input_ids=torch.tensor([tokens])).last_hidden_state
    recorded |= {f"{name} tokens": np.array(tokens), f"{name} states": states[0].numpy()}
np.savez(Path(__file__).parent.parent / "tests/engines/stt/whisper_reference.npz", **recorded)
