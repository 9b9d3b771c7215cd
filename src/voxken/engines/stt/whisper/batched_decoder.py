"""The decoder's graph, shared by the clips that are being decoded at the same time."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.runtime.batching import Batcher
from voxken.runtime.session import Session

HIDDEN = np.float32(-1e9)  # added to a logit of attention


class Call(NamedTuple):
    embedded: Floats
    mask: Floats  # over the past, and then these rows
    log_weights: Floats  # over what was heard
    scored: NDArray[np.int64]
    heard: Mapping[str, Floats]
    past: Mapping[str, Floats]
    cancel: CancelToken


class BatchedDecoder:
    """Several clips' calls become one, with their caches end to end and hidden from each other."""

    def __init__(self, session: Session) -> None:
        self._session, self._batcher = session, Batcher(self._answers)
        self._joined: tuple[list[Mapping[str, Floats]], dict[str, Floats]] = ([], {})

    def sharing(self) -> AbstractContextManager[None]:
        """During the block, the other threads that share wait for this one at each call."""
        return self._batcher.member()

    def run(self, call: Call) -> list[Floats]:
        """States, rough logits, alignment, and the grown cache."""
        call.cancel.raise_if_set()
        return self._batcher.ask(call)

    def _answers(self, calls: Sequence[Call]) -> list[list[Floats]]:
        if len(calls) == 1:
            self._joined = ([], {})
            return [self._outputs(calls[0])]
        rows = _slices(len(call.embedded) for call in calls)
        scored = _slices(len(call.scored) for call in calls)
        kept = _slices(call.log_weights.shape[1] for call in calls)
        past = _slices(call.mask.shape[1] - len(call.embedded) for call in calls)
        count, cached = rows[-1].stop, past[-1].stop
        entries = [
            np.r_[old, cached + new.start : cached + new.stop]
            for old, new in zip(past, rows, strict=True)
        ]
        mask = np.full((count, cached + count), HIDDEN)
        log_weights = np.full((count, kept[-1].stop), HIDDEN)
        places = []
        for n, call in enumerate(calls):
            mask[rows[n], entries[n]], log_weights[rows[n], kept[n]] = call.mask, call.log_weights
            places.append(np.r_[rows[n]][call.scored])
        whole = Call(
            np.concatenate([call.embedded for call in calls]),
            mask,
            log_weights,
            np.concatenate(places),
            self._heard_by(calls),
            _end_to_end([call.past for call in calls]),
            CancelToken(),  # one clip's cancel must not end the others' call
        )
        states, logits, alignment, *grown = self._outputs(whole)
        return [
            [
                states[rows[n]],
                logits[scored[n]],
                alignment[rows[n], kept[n]],
                *(part.take(entries[n], axis=1) for part in grown),
            ]
            for n in range(len(calls))
        ]

    def _heard_by(self, calls: Sequence[Call]) -> dict[str, Floats]:
        """It is large, so it is joined only when a clip comes or goes."""
        parts = [call.heard for call in calls]
        if list(map(id, parts)) != list(map(id, self._joined[0])):
            self._joined = parts, _end_to_end(parts)
        return self._joined[1]

    def _outputs(self, call: Call) -> list[Floats]:
        feeds: dict[str, Any] = {
            "embedded": call.embedded,
            "mask": call.mask,
            "log_weights": call.log_weights,
            "scored": call.scored,
        }
        return self._session.run({**feeds, **call.heard, **call.past}, call.cancel)


def _slices(lengths: Iterable[int]) -> list[slice]:
    return [slice(*edges) for edges in pairwise(accumulate(lengths, initial=0))]


def _end_to_end(caches: Sequence[Mapping[str, Floats]]) -> dict[str, Floats]:
    return {name: np.concatenate([own[name] for own in caches], axis=1) for name in caches[0]}
