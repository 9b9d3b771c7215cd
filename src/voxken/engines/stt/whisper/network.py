"""The two graphs, and one pass of the decoder over an encoded clip."""

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxken.audio.spectrum import MelBank
from voxken.core.audio import Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.engines.stt.whisper.padding import Padding
from voxken.engines.stt.whisper.spec import Spec
from voxken.engines.stt.whisper.table import TokenTable
from voxken.runtime.session import INT8_PROBE, Provider, Session, on_cpu, signed_int8_saturates

_SHORTLIST_MARGIN = 5.0  # in logits: several times the error of four-bit weights
_SHORTLIST_LIMIT = 64
_WIDEST_POOLED = 768  # up to `small`; with pooled padding, large-v3-turbo takes Korean for English


class Network:
    def __init__(self, folder: Path, threads: int, provider: Provider = on_cpu) -> None:
        self.spec = Spec.load(folder)
        bank = MelBank(self.spec.mel_bins, kaldi=False)
        self.padding = Padding(bank, np.load(folder / "sinks.npy"))
        self.can_pool = self.spec.width <= _WIDEST_POOLED
        # The speaker lane runs beside the encoder. A pooled encoder is short, and loses more by
        # sharing that core than it gains. A full-window one would leave it idle, as would any
        # on a processor with no int8 dot product, where it takes twice as long as that lane.
        is_short = self.can_pool and not signed_int8_saturates(folder / INT8_PROBE)
        encoder_threads = max(1, threads - 1) if is_short else threads
        self.encoder = Session(folder / "encoder.onnx", encoder_threads, provider, int8=True)
        self.decoder = Session(folder / "decoder.onnx", threads, provider)
        window = "pooled padding" if self.can_pool else "full window"
        kind = "unsigned int8, since signed saturates here" if self.encoder.is_unsigned else "int8"
        place = f"{kind}, on cpu; threads: encoder {encoder_threads}, decoder {threads}"
        self.summary = f"{window}, {place if provider is on_cpu else 'float16, on cuda'}"
        self.positions: Floats = np.load(folder / "positions.npy")
        self.table = TokenTable(folder / "tokens.npy")

    def logits(self, state: Floats, tokens: list[int]) -> Floats:
        """The exact logits of a few tokens."""
        return np.asarray(np.einsum("td,d->t", self.table.rows(tokens), state), np.float32)


class Decoding:
    """Encodes a clip once; then takes tokens and says what comes next."""

    def __init__(
        self, network: Network, audio: Audio, cancel: CancelToken, *, pooled: bool
    ) -> None:
        self._network, self._cancel = network, cancel
        inputs = network.padding.feeds(audio.samples, pooled=pooled)
        heard = network.encoder.run(inputs, cancel)
        self._feeds: dict[str, NDArray[Any]] = {f"kept_{n}": part for n, part in enumerate(heard)}
        self._feeds["log_weights"] = inputs["log_weights"]
        self._past_names = [f"past_{n}" for n in range(len(heard))]
        self.restart()

    def restart(self) -> None:
        """Forget the tokens, and keep the audio."""
        self.length = 0
        self._feeds |= dict.fromkeys(self._past_names, self._feeds["kept_0"][:, :0])

    def feed(self, tokens: list[int]) -> None:
        network, total = self._network, self.length + len(tokens)
        feeds = self._feeds
        feeds["embedded"] = network.table.rows(tokens) + network.positions[self.length : total]
        is_future = np.arange(total) > np.arange(self.length, total)[:, None]
        feeds["mask"] = is_future * np.float32(-1e9)
        self.states, rough, alignment, *past = network.decoder.run(feeds, self._cancel)
        feeds.update(zip(self._past_names, past, strict=True))
        self.rough_logits: Floats = rough[0]
        self.alignment: Floats = alignment[-1]  # where in the audio the next token is heard
        self.length = total

    def after(self, token: int) -> "Decoding":
        """A copy that has taken one more token."""
        following = copy(self)
        following._feeds = dict(self._feeds)
        following.feed([token])
        return following

    def probability_of(self, tokens: NDArray[np.int64]) -> float:
        """Roughly, that the next token is one of these. Ask before `likeliest` bans any."""
        odds = np.exp(self.rough_logits - self.rough_logits.max())
        return float(odds[tokens].sum() / odds.sum())

    def likeliest(self, banned: NDArray[np.int64], count: int) -> list[tuple[int, float]]:
        """At most `count` next tokens, with their log probabilities."""
        rough = self.rough_logits
        rough[banned] = -np.inf
        shortlist = np.flatnonzero(rough > rough.max() - _SHORTLIST_MARGIN)
        rest = 0.0
        if len(shortlist) > _SHORTLIST_LIMIT:
            shortlist = shortlist[np.argsort(-rough[shortlist])]
            rest = np.exp(rough[shortlist[_SHORTLIST_LIMIT:]] - rough[shortlist[0]]).sum()
            shortlist = shortlist[:_SHORTLIST_LIMIT]
        exact = self._network.logits(self.states[-1], shortlist.tolist())
        exact -= exact.max()
        exact -= np.log(np.exp(exact).sum() + rest)
        return [(int(shortlist[n]), float(exact[n])) for n in np.argsort(-exact)[:count]]
