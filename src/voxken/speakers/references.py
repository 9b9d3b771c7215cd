"""From enrolment sets to the one vector that stands for a person."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from voxken.audio.speech import find_speech
from voxken.core.audio import Audio, Floats, Span, unit
from voxken.core.cancel import CancelToken
from voxken.core.engines import Embedder, SpeechDetector
from voxken.speakers.augment import from_afar
from voxken.speakers.tuning import tuning_of

_RECIPE = 1  # raise it with any change here, so that stored references are made again
_ENOUGH = Span(0, 10)


class ReferenceMaker:
    def __init__(self, embedder: Embedder, detector: SpeechDetector, threads: int) -> None:
        self._embedder, self._detector, self._threads = embedder, detector, threads
        self.space = embedder.space
        self.space_id = f"{self.space.id}-r{_RECIPE}"

    def embed_set(self, audio: Audio, cancel: CancelToken) -> Floats:
        return self._embed(self._voice_in(audio), cancel)

    def reference(
        self, sets: Sequence[Audio], cancel: CancelToken, known: Sequence[Floats] = ()
    ) -> Floats:
        """`known` holds `embed_set` of the first sets, where the caller has it already."""
        tuning, voices = tuning_of(self.space), [self._voice_in(audio) for audio in sets]
        embed = partial(self._embed, cancel=cancel)
        # Some forty embeddings, which turns must wait for; the model takes one thread for each.
        with ThreadPoolExecutor(self._threads, "voxken-reference") as pool:
            clean = [*known, *pool.map(embed, voices[len(known) :])]
            total = (1 - tuning.far_share - tuning.brief_share) * np.mean(clean, axis=0)
            far = (from_afar(voice, seed) for seed, voice in enumerate(voices))
            brief = (part for voice in voices for part in _seconds_of(voice)[: tuning.most_briefs])
            for share, variants in ((tuning.far_share, far), (tuning.brief_share, brief)):
                if share:
                    total += share * np.mean([*pool.map(embed, variants)], axis=0)
        return unit(total)

    def _embed(self, voice: Audio, cancel: CancelToken) -> Floats:
        return self._embedder.voiceprint(voice, cancel).embedding

    def _voice_in(self, audio: Audio) -> Audio:
        speech = find_speech(audio, self._detector)
        return speech.audio.splice(speech.voiced() or [_ENOUGH]).cut(_ENOUGH)


def _seconds_of(audio: Audio) -> list[Audio]:
    starts = np.linspace(0, max(0, audio.seconds - 1), max(1, round(audio.seconds)))
    return [audio.cut(Span(start, start + 1)) for start in starts]


def lowest_pair_cosine(embeddings: Sequence[Floats]) -> float:
    """NaN, which passes no limit, if any embedding is malformed."""
    if len({vector.shape for vector in embeddings}) != 1:
        return float("nan")
    norms = np.linalg.norm(matrix := np.array(embeddings), axis=1, keepdims=True)
    if not (np.isfinite(norms).all() and norms.min() > 0):
        return float("nan")
    return float((matrix / norms @ (matrix / norms).T).min())
