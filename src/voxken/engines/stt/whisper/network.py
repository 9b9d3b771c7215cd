"""The two graphs, and one pass of the decoder over an encoded clip."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxken.audio.spectrum import MelBank
from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.engines.stt.whisper.padding import POSITION_SECONDS, Padding
from voxken.engines.stt.whisper.spec import Spec
from voxken.engines.stt.whisper.table import TokenTable
from voxken.runtime.session import INT8_PROBE, Provider, Session, on_cpu, signed_int8_saturates

_BLANK = 220  # a lone space, which must not begin the text
_HIDDEN = np.float32(-1e9)  # added to a logit of attention
_SHORTLIST_MARGIN = 5.0  # in logits: several times the error of four-bit weights
_SHORTLIST_LIMIT = 64
# For merging encoder positions. Whisper is surer of English, so it bears more; Korean would not.
_TOLERANCE, _ENGLISH_TOLERANCE = 0.04, 0.07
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
        self.decoder = Session(folder / "decoder.onnx", threads, provider, int8=True)
        window = "pooled padding" if self.can_pool else "full window"
        kind = "unsigned int8, since signed saturates here" if self.encoder.is_unsigned else "int8"
        place = f"{kind}, on cpu; threads: encoder {encoder_threads}, decoder {threads}"
        self.summary = f"{window}, {place if provider is on_cpu else 'float16, on cuda'}"
        self.positions: Floats = np.load(folder / "positions.npy")
        self.table = TokenTable(folder / "tokens.npy")
        self.banned = np.array(self.spec.suppressed, np.int64)
        self.banned_first = np.append(self.banned, [_BLANK, self.spec.end])

    def logits(self, states: Floats, tokens: list[int]) -> Floats:
        """The exact logits of a few tokens, for one state or for each of several."""
        return np.asarray(np.einsum("td,...d->...t", self.table.rows(tokens), states), np.float32)


class Decoding:
    """An encoded clip and the tokens taken so far, which says what comes next.

    Taking tokens makes a new one, so that searches and second tries share one encoding.
    """

    states: Floats  # one for each token of the latest call
    stretch_states: Floats
    alignment: Floats  # how much each position of the audio is heard for the next token

    def __init__(
        self,
        network: Network,
        audio: Audio,
        cancel: CancelToken,
        *,
        pooled: bool,
        is_english: bool = False,
    ) -> None:
        self.network, self.seconds, self.is_pooled = network, audio.seconds, pooled
        tolerance = _ENGLISH_TOLERANCE if is_english else _TOLERANCE
        inputs = network.padding.feeds(audio.samples, pooled=pooled, tolerance=tolerance)
        positions, log_weights, *heard = network.encoder.run(inputs, cancel)
        self._cancel, self._log_weights = cancel, log_weights[None]
        # Merged neighbours share a row. The padding's rows come later, and in no order.
        count = max(1, round(audio.seconds / POSITION_SECONDS))
        self._row_at = np.searchsorted(positions[positions < count], range(count), "right") - 1
        self._heard = {f"kept_{n}": part for n, part in enumerate(heard)}
        self._no_past = {f"past_{n}": part[:, :0] for n, part in enumerate(heard)}
        self._past = self._no_past
        self._rough_logits: Floats = np.zeros((0, 0), np.float32)
        self.length = 0  # in tokens

    def begun(self, tokens: list[int], stretches: Sequence[Span] = ()) -> "Decoding":
        """The same audio, with only `tokens` taken.

        For each of `stretches` the same call runs one more start token, which can attend to no
        audio outside that stretch. Their states, in `stretch_states`, give each one's language.
        """
        count, total = len(stretches), len(stretches) + len(tokens)
        is_hidden = ~np.tri(total, dtype=bool)
        is_hidden[:, :count] = ~np.eye(total, count, dtype=bool)
        log_weights = np.repeat(self._log_weights, total if count else 1, axis=0)
        for row, stretch in zip(log_weights, stretches, strict=False):
            first, last = (int(time / POSITION_SECONDS) for time in (stretch.start, stretch.end))
            row[self._row_at[:first]] = row[self._row_at[last:]] = _HIDDEN
        rows = [self.network.spec.start] * count + tokens
        places = [0] * count + list(range(len(tokens)))
        fresh = self._run(rows, places, is_hidden, self._no_past, log_weights)
        fresh._past = {name: part[:, count:] for name, part in fresh._past.items()}
        fresh.stretch_states, fresh.states = fresh.states[:count], fresh.states[count:]
        fresh.length = len(tokens)
        return fresh

    def after(self, *tokens: int, scored: Sequence[int] = (-1,)) -> "Decoding":
        """With these tokens taken too. Only the rows in `scored` get logits."""
        total = self.length + len(tokens)
        is_future = np.arange(total) > np.arange(self.length, total)[:, None]
        places = range(self.length, total)
        following = self._run(tokens, places, is_future, self._past, self._log_weights, scored)
        following.length = total
        return following

    def probability_of(self, tokens: NDArray[np.int64]) -> float:
        """Roughly, that the next token is one of these."""
        rough = self._rough_logits[-1]
        odds = np.exp(rough - rough.max())
        return float(odds[tokens].sum() / odds.sum())

    def log_probs_at(self, text: list[int], places: Sequence[int]) -> list[float]:
        """Roughly, if `text` came next: the log probability of its token at each of `places`."""
        rows = [self._rough_logits[-1:]] if places[0] == 0 else []
        if before := [place - 1 for place in places if place]:
            rows.append(self.after(*text[: places[-1]], scored=before)._rough_logits)
        logits = np.concatenate(rows)
        logits[:, self.network.banned] = -np.inf
        logits -= logits.max(axis=1, keepdims=True)
        chosen = logits[np.arange(len(places)), [text[place] for place in places]]
        return list((chosen - np.log(np.exp(logits).sum(axis=1))).tolist())

    def likeliest(self, banned: NDArray[np.int64], count: int) -> list[tuple[int, float]]:
        """At most `count` next tokens, with their log probabilities."""
        rough = self._rough_logits[-1].copy()
        rough[banned] = -np.inf
        shortlist = np.flatnonzero(rough > rough.max() - _SHORTLIST_MARGIN)
        rest = 0.0
        if len(shortlist) > _SHORTLIST_LIMIT:
            shortlist = shortlist[np.argsort(-rough[shortlist])]
            rest = np.exp(rough[shortlist[_SHORTLIST_LIMIT:]] - rough[shortlist[0]]).sum()
            shortlist = shortlist[:_SHORTLIST_LIMIT]
        exact = self.network.logits(self.states[-1], shortlist.tolist())
        exact -= exact.max()
        exact -= np.log(np.exp(exact).sum() + rest)
        return [(int(shortlist[n]), float(exact[n])) for n in np.argsort(-exact)[:count]]

    def _run(
        self,
        tokens: Sequence[int],
        places: Sequence[int],
        is_hidden: NDArray[np.bool_],
        past: dict[str, Floats],
        log_weights: Floats,
        scored: Sequence[int] = (-1,),
    ) -> "Decoding":
        network, result = self.network, copy(self)
        feeds: dict[str, NDArray[Any]] = {
            "embedded": network.table.rows(tokens) + network.positions[list(places)],
            "mask": is_hidden * _HIDDEN,
            "log_weights": log_weights,
            "scored": np.array(scored, np.int64),
        }
        outputs = network.decoder.run({**feeds, **self._heard, **past}, self._cancel)
        result.states, result._rough_logits, alignment, *grown = outputs
        result.alignment = alignment[-1, self._row_at]
        result._past = dict(zip(past, grown, strict=True))
        return result
