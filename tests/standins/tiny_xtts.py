"""Write a small XTTS with random weights into a folder. Run by an interpreter with coqui-tts."""

import sys
from pathlib import Path

import torch
from tokenizers import Tokenizer, models
from TTS.tts.configs.xtts_config import XttsConfig
from TTS.tts.models.xtts import Xtts, XttsArgs

WIDTH = 64
folder = Path(sys.argv[1])
torch.manual_seed(0)
pieces = ["[STOP]", "[UNK]", "[SPACE]", "[START]", "[ko]", *"abcdefghijklmnopqrstuvwxyz.-"]
tokenizer = Tokenizer(models.BPE({p: n for n, p in enumerate(pieces)}, [], unk_token="[UNK]"))
tokenizer.add_special_tokens(pieces[:5])
tokenizer.save(str(folder / "vocab.json"))
sizes = XttsArgs(
    gpt_layers=1, gpt_n_model_channels=WIDTH, gpt_n_heads=2, decoder_input_dim=WIDTH,
    gpt_number_text_tokens=len(pieces), gpt_start_text_token=3, gpt_stop_text_token=0,
    gpt_num_audio_tokens=1026, gpt_start_audio_token=1024, gpt_stop_audio_token=1025,
    gpt_max_audio_tokens=40, gpt_use_perceiver_resampler=True,
)  # fmt: skip
config = XttsConfig(model_args=sizes)
config.save_json(folder / "config.json")
torch.save({"model": Xtts(config).state_dict()}, folder / "model.pth")
voice = {"gpt_cond_latent": torch.randn(1, 32, WIDTH), "speaker_embedding": torch.randn(1, 512, 1)}
torch.save({"Daisy Studious": voice}, folder / "speakers_xtts.pth")
