"""A Whisper as the hub stores it: safetensors, configuration and a tokenizer."""

import json
import re
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from safetensors import safe_open
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from voxken.core.audio import Floats
from voxken.core.errors import ModelError
from voxken.engines.stt.whisper.spec import Spec

_FIRST_MULTILINGUAL_SIZE = 51865


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.config = self._json("config.json")
        shards: list[Any] = [
            safe_open(path, "numpy") for path in sorted(folder.glob("model*.safetensors"))
        ]
        if self.config.get("model_type") != "whisper" or not shards:
            raise ModelError(f"{folder} is not a Whisper: it needs config.json and safetensors")
        self._shard_of = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118
        self._generation = self._json("generation_config.json")
        self.tokenizer, self._special = self._read_tokenizer()

    def __getitem__(self, name: str) -> Floats:
        name = f"model.{name}"
        return np.array(self._shard_of[name].get_tensor(name), np.float32)

    def linear(self, name: str) -> tuple[Floats, Floats]:
        weight = self[f"{name}.weight"]
        if f"model.{name}.bias" in self._shard_of:
            return weight, self[f"{name}.bias"]
        return weight, np.zeros(len(weight), np.float32)

    @property
    def alignment_heads(self) -> list[list[int]]:
        """The [layer, head] pairs whose attention follows the audio."""
        layers, heads = self.config["decoder_layers"], self.config["decoder_attention_heads"]
        stated = self._generation.get("alignment_heads") or []
        if stated and all(layer < layers for layer, _ in stated):
            return list(stated)
        return [[layer, head] for layer in range(layers // 2, layers) for head in range(heads)]

    def spec(self) -> Spec:
        config, special = self.config, self._special
        languages = {
            match[1]: token
            for name, token in special.items()
            if (match := re.fullmatch(r"<\|([a-z]{2,3})\|>", name))
        }
        end = config["eos_token_id"]
        suppressed = self._generation.get("suppress_tokens") or config.get("suppress_tokens") or []
        return Spec(
            mel_bins=config["num_mel_bins"],
            width=config["d_model"],
            heads=config["decoder_attention_heads"],
            layers=config["decoder_layers"],
            context=config["max_target_positions"],
            end=end,
            start=special["<|startoftranscript|>"],
            previous=special["<|startofprev|>"],
            transcribe=special["<|transcribe|>"],
            no_speech=special["<|notimestamps|>"] - 1,  # its name differs between releases
            no_timestamps=special["<|notimestamps|>"],
            languages=languages if config["vocab_size"] >= _FIRST_MULTILINGUAL_SIZE else {},
            suppressed=[token for token in suppressed if token < end],
        )

    def _read_tokenizer(self) -> tuple[Any, dict[str, int]]:
        if (path := self._folder / "tokenizer.json").exists():
            tokenizer = Tokenizer.from_file(str(path))
            added = tokenizer.get_added_tokens_decoder()
            return tokenizer, {token.content: number for number, token in added.items()}
        # Fine-tuned models are often saved with the older three files only.
        vocabulary, merges = (str(self._folder / name) for name in ("vocab.json", "merges.txt"))
        return ByteLevelBPETokenizer(vocabulary, merges), self._json("added_tokens.json")

    def _json(self, name: str) -> dict[str, Any]:
        path = self._folder / name
        return dict(json.loads(path.read_text("utf-8"))) if path.exists() else {}
