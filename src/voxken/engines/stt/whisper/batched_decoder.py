"""The decoder's graph, shared by the clips that are being decoded at the same time."""

import math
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
        self._joined = _JoinedCaches()
        heads, _, size = session.inputs["past_0"]
        floats = np.float16 if "float16" in session.types["past_0"] else np.float32
        empty: NDArray[Any] = np.zeros((int(heads), 0, int(size)), floats)
        self.no_past = {name: empty for name in session.inputs if name.startswith("past")}

    def sharing(self, is_sharing: bool = True) -> AbstractContextManager[None]:
        """Whether, during the block, the other threads wait for this one at each call."""
        return self._batcher.member(is_sharing)

    def run(self, call: Call) -> list[Floats]:
        """States, rough logits, alignment, and the grown cache."""
        call.cancel.raise_if_set()
        # On a GPU the caches stay there, where they cannot be joined; its calls overlap instead.
        return self._outputs(call) if self._session.device else self._batcher.ask(call)

    def _answers(self, calls: Sequence[Call]) -> list[list[Floats]]:
        if len(calls) == 1:
            self._joined.forget()
            return [self._outputs(calls[0])]
        rows = _slices(len(call.embedded) for call in calls)
        scored = _slices(len(call.scored) for call in calls)
        kept = self._joined.places_of([call.heard for call in calls])
        past = _slices(call.mask.shape[1] - len(call.embedded) for call in calls)
        count, cached = rows[-1].stop, past[-1].stop
        entries = [
            np.r_[old, cached + new.start : cached + new.stop]
            for old, new in zip(past, rows, strict=True)
        ]
        mask = np.full((count, cached + count), HIDDEN)
        log_weights = np.full((count, self._joined.length), HIDDEN)
        places = []
        for n, call in enumerate(calls):
            mask[rows[n], entries[n]], log_weights[rows[n], kept[n]] = call.mask, call.log_weights
            places.append(np.r_[rows[n]][call.scored])
        whole = Call(
            np.concatenate([call.embedded for call in calls]),
            mask,
            log_weights,
            np.concatenate(places),
            self._joined.whole,
            {
                name: np.concatenate([call.past[name] for call in calls], axis=1)
                for name in calls[0].past
            },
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

    def _outputs(self, call: Call) -> list[Floats]:
        feeds: dict[str, Any] = {
            "embedded": call.embedded,
            "mask": call.mask,
            "log_weights": call.log_weights,
            "scored": call.scored,
        }
        return self._session.run({**feeds, **call.heard, **call.past}, call.cancel, 3)


class _JoinedCaches:
    """What the clips heard, end to end. It is large, so it is copied only when a clip comes."""

    def __init__(self) -> None:
        self._memory = np.zeros(0, np.float32)  # kept, as new pages cost more than the copy
        self._places: list[tuple[Mapping[str, Floats], slice]] = []
        self.whole: dict[str, Floats] = {}
        self.length = 0

    def forget(self) -> None:
        self._places = []

    def places_of(self, caches: Sequence[Mapping[str, Floats]]) -> list[slice]:
        known = {id(cache): place for cache, place in self._places}
        if all(id(cache) in known for cache in caches):
            places = [known[id(cache)] for cache in caches]
            if 3 * sum(place.stop - place.start for place in places) > 2 * self.length:
                return places
        places = _slices(cache["kept_0"].shape[1] for cache in caches)
        self._places, self.length = list(zip(caches, places, strict=True)), places[-1].stop
        heads, _, size = caches[0]["kept_0"].shape
        shape = len(caches[0]), heads, self.length, size
        if len(self._memory) < math.prod(shape):
            self._memory = np.empty(math.prod(shape), np.float32)
        self.whole = {
            name: np.concatenate([cache[name] for cache in caches], axis=1, out=part)
            for name, part in zip(
                caches[0], self._memory[: math.prod(shape)].reshape(shape), strict=True
            )
        }
        return places


def _slices(lengths: Iterable[int]) -> list[slice]:
    return [slice(*edges) for edges in pairwise(accumulate(lengths, initial=0))]
