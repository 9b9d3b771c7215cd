"""One pass of the decoder over an encoded clip."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.engines.stt.whisper.batched_decoder import HIDDEN, Call
from voxken.engines.stt.whisper.network import Network
from voxken.engines.stt.whisper.padding import POSITION_SECONDS

_SHORTLIST_MARGIN = 5.0  # in logits: several times the error of four-bit weights
_SHORTLIST_LIMIT = 64


class Decoding:
    """An encoded clip and the tokens taken so far, which says what comes next.

    Taking tokens makes a new one, so that searches and second tries share one encoding. Those
    that one call made share its cache too, and each attends to its own entries.
    """

    states: Floats  # one for each token of the latest call
    stretch_states: Floats
    alignment: Floats  # how much each position of the audio is heard for the next token

    def __init__(
        self, network: Network, audio: Audio, cancel: CancelToken, *, pooled: bool
    ) -> None:
        self.network, self.seconds, self.is_pooled = network, audio.seconds, pooled
        inputs = network.padding.feeds(audio.samples, pooled=pooled)
        with network.decoder.sharing(False):  # the other clips go on meanwhile
            positions, log_weights, *heard = network.encoder.run(inputs, cancel)
        self._cancel, self._log_weights = cancel, log_weights
        # Merged neighbours share a row. The padding's rows come later, and in no order.
        count = max(1, round(audio.seconds / POSITION_SECONDS))
        self._row_at = np.searchsorted(positions[positions < count], range(count), "right") - 1
        self._heard = {f"kept_{n}": part for n, part in enumerate(heard)}
        self._past, self._cached = network.decoder.no_past, 0
        self._rough_logits: Floats = np.zeros((0, 0), np.float32)
        self._own: list[int] = []  # each token's entry in the cache

    @property
    def length(self) -> int:
        return len(self._own)

    def begun(self, tokens: list[int], stretches: Sequence[Span] = ()) -> "Decoding":
        """The same audio, with only `tokens` taken.

        For each of `stretches` the same call runs one more start token, which can attend to no
        audio outside that stretch. Their states, in `stretch_states`, give each one's language.
        """
        empty = copy(self)
        empty._past, empty._cached, empty._own = self.network.decoder.no_past, 0, []
        probes = [(empty.within(stretch), [self.network.spec.start]) for stretch in stretches]
        *probed, fresh = _run([*probes, (empty, tokens)], [-1])
        fresh.stretch_states = np.array([each.states[0] for each in probed])
        return fresh

    def within(self, stretch: Span) -> "Decoding":
        """With no audio outside `stretch` to be heard from the next token on."""
        first, last = (int(time / POSITION_SECONDS) for time in (stretch.start, stretch.end))
        narrowed = copy(self)
        narrowed._log_weights = self._log_weights.copy()
        narrowed._log_weights[self._row_at[:first]] = HIDDEN
        narrowed._log_weights[self._row_at[last:]] = HIDDEN
        return narrowed

    def rewound(self) -> "Decoding":
        """Without its last token. It knows what comes next only once it has taken another."""
        earlier = copy(self)
        earlier._own = self._own[:-1]
        return earlier

    def after(self, *tokens: int, scored: Sequence[int] = (-1,)) -> "Decoding":
        """With these tokens taken too. Only the rows in `scored` get logits."""
        return _run([(self, tokens)], scored)[0]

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


def each_after(steps: Sequence[tuple[Decoding, int]]) -> list[Decoding]:
    """Each with its token taken, in one call, which reads the weights once. They share a cache."""
    if not steps:
        return []
    results = _run([(decoding, [token]) for decoding, token in steps], range(len(steps)))
    for row, result in enumerate(results):
        result._rough_logits = result._rough_logits[row : row + 1]
    return results


def _run(steps: Sequence[tuple[Decoding, Sequence[int]]], scored: Sequence[int]) -> list[Decoding]:
    first, results = steps[0][0], [copy(decoding) for decoding, _ in steps]
    network, cached = first.network, first._cached
    tokens = [token for _, own in steps for token in own]
    mask = np.full((len(tokens), cached + len(tokens)), HIDDEN)
    places, log_weights = list[int](), []
    for result, (_, own) in zip(results, steps, strict=True):
        for _ in own:
            row, result._own = len(places), [*result._own, cached + len(places)]
            mask[row, result._own] = 0
            places.append(result.length - 1)
            log_weights.append(result._log_weights)
    call = Call(
        network.table.rows(tokens) + network.positions[places],
        mask,
        np.array(log_weights),
        np.array(scored, np.int64),
        first._heard,
        first._past,
        first._cancel,
    )
    states, rough_logits, alignment, *grown = network.decoder.run(call)
    past = dict(zip(first._past, grown, strict=True))
    for result, (_, own) in zip(results, steps, strict=True):
        last = result._own[-1] - cached
        result.states = states[last + 1 - len(own) : last + 1]
        result.alignment = alignment[last, first._row_at]
        result._rough_logits, result._past, result._cached = rough_logits, past, mask.shape[1]
    return results
