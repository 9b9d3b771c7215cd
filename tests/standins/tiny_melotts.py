"""Fill HF_HUB_CACHE with a small Korean MeloTTS and the BERTs that it loads, with random weights.

Run by an interpreter that has MeloTTS.
"""

import json
import os
from pathlib import Path
from zipfile import ZipFile

import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

BERTS = (
    "kykim/bert-kor-base bert-base-uncased bert-base-multilingual-uncased "
    "tohoku-nlp/bert-base-japanese-v3 dbmdz/bert-base-french-europeana-cased "
    "dccuchile/bert-base-spanish-wwm-uncased"
)


def snapshot(repository):
    root = Path(os.environ["HF_HUB_CACHE"], "models--" + repository.replace("/", "--"))
    (root / "refs").mkdir(parents=True)
    (root / "refs/main").write_text("0" * 40)
    (folder := root / "snapshots" / ("0" * 40)).mkdir(parents=True)
    return folder


torch.manual_seed(0)
syllables = [chr(code) for code in range(ord("가"), ord("힣") + 1)]
pieces = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    ".",
    *syllables,
    *("##" + s for s in syllables),
]
for number, name in enumerate(BERTS.split()):
    (vocabulary := (folder := snapshot(name)) / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    BertTokenizer(str(vocabulary), do_lower_case=False).save_pretrained(folder)
    sizes = BertConfig(len(pieces), num_hidden_layers=2, intermediate_size=32)
    (sizes if number else BertForMaskedLM(sizes)).save_pretrained(folder)

corpora = Path(os.environ["NLTK_DATA"], "corpora")
corpora.mkdir(parents=True)
with ZipFile(corpora / "cmudict.zip", "w") as archive:
    archive.writestr("cmudict/", "")
    archive.writestr("cmudict/cmudict", "A 1 AH0\n")
(taggers := corpora.with_name("taggers")).mkdir()  # or importing g2p_en would download it
with ZipFile(taggers / "averaged_perceptron_tagger.zip", "w") as archive:
    archive.writestr("averaged_perceptron_tagger/", "")

from melo.models import SynthesizerTrn  # noqa: E402 - importing MeloTTS loads the tokenizers above
from melo.text.symbols import num_languages, num_tones, symbols  # noqa: E402

config = {
    "train": {"segment_size": 16_384},
    "data": {
        "sampling_rate": 44_100, "filter_length": 2048, "hop_length": 512, "add_blank": True,
        "spk2id": {"KR": 0}, "n_speakers": 1,
    },
    "model": {
        "inter_channels": 32, "hidden_channels": 32, "filter_channels": 32, "n_heads": 2,
        "n_layers": 3, "n_layers_trans_flow": 3, "kernel_size": 3, "p_dropout": 0.1,
        "resblock": "1", "resblock_kernel_sizes": [3], "resblock_dilation_sizes": [[1, 3, 5]],
        "upsample_rates": [8, 8, 8], "upsample_kernel_sizes": [16, 16, 16],
        "upsample_initial_channel": 32,
    },
}  # fmt: skip
config |= {"symbols": symbols, "num_tones": num_tones, "num_languages": num_languages}
model = SynthesizerTrn(
    len(symbols), 1025, 32, n_speakers=1, num_tones=num_tones, num_languages=num_languages,
    **config["model"],
)  # fmt: skip
folder = snapshot("myshell-ai/MeloTTS-Korean")
(folder / "config.json").write_text(json.dumps(config))
torch.save({"model": model.state_dict()}, folder / "checkpoint.pth")
