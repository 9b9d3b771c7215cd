"""The two graphs, and the tables that go with them."""

from pathlib import Path

import numpy as np

from voxken.audio.spectrum import MelBank
from voxken.core.audio import Floats
from voxken.engines.stt.whisper.batched_decoder import BatchedDecoder
from voxken.engines.stt.whisper.encoder import Encoder
from voxken.engines.stt.whisper.padding import Padding
from voxken.engines.stt.whisper.spec import Spec
from voxken.engines.stt.whisper.table import TokenTable
from voxken.runtime.session import Provider, Session, on_cpu

_BLANK = 220  # a lone space, which must not begin the text
_WIDEST_POOLED = 768  # up to `small`; with pooled padding, large-v3-turbo takes Korean for English


class Network:
    def __init__(self, folder: Path, threads: int, provider: Provider = on_cpu) -> None:
        self.spec = Spec.load(folder)
        bank = MelBank(self.spec.mel_bins, kaldi=False)
        self.padding = Padding(bank, np.load(folder / "sinks.npy"))
        self.can_pool = self.spec.width <= _WIDEST_POOLED
        self.encoder = Encoder(folder, threads, provider)
        self.decoder = BatchedDecoder(
            Session(folder / "decoder.onnx", threads, provider, int8=True)
        )
        window = "pooled padding" if self.can_pool else "full window"
        kind = "unsigned int8, since signed saturates here" if self.encoder.is_unsigned else "int8"
        front, back = self.encoder.threads
        place = f"{kind}, on cpu; threads: encoder {front} then {back}, decoder {threads}"
        self.summary = f"{window}, {place if provider is on_cpu else 'float16, on cuda'}"
        self.positions: Floats = np.load(folder / "positions.npy")
        self.table = TokenTable(folder / "tokens.npy")
        self.banned = np.array(self.spec.suppressed, np.int64)
        self.banned_first = np.append(self.banned, [_BLANK, self.spec.end])

    def logits(self, states: Floats, tokens: list[int]) -> Floats:
        """The exact logits of a few tokens, for one state or for each of several."""
        return np.asarray(np.einsum("td,...d->...t", self.table.rows(tokens), states), np.float32)
