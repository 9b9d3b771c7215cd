"""From enrolment sets to the one vector that stands for a person."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from voxken.audio.speech import find_speech
from voxken.core.audio import Audio, Floats, Span, unit
from voxken.core.cancel import CancelToken
from voxken.core.engines import Embedder, SpeechDetector
from voxken.engines.speaker.probe import check_embedder
from voxken.speakers.augment import from_afar
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.tuning import tuning_of

_RECIPE = 2  # raise it with any change here, so that stored references are made again
_ENOUGH = Span(0, 10)
_FULL_WEIGHT = 3.0  # seconds of speech; a shorter set counts for less


class ReferenceMaker:
    def __init__(self, embedder: Embedder, detector: SpeechDetector, threads: int) -> None:
        self._embedder, self._detector, self.threads = embedder, detector, threads
        self.space = embedder.space
        self.space_id = f"{self.space.id}-r{_RECIPE}"
        # Where a user's calibration is stored. It outlives the recipe, so this stays as released.
        self.calibration_id = f"{self.space.id}-r1"

    def embed_set(self, audio: Audio, cancel: CancelToken) -> Floats:
        return self.voice_in(audio, cancel).embedding

    def voice_in(self, audio: Audio, cancel: CancelToken) -> SpeakerCluster:
        """All the speech in `audio`, taken as one voice."""
        speech = self._speech_in(audio)
        embedding = self._embed(speech, cancel)
        return SpeakerCluster((Span(0, audio.seconds),), speech.seconds, speech.rms, embedding)

    def reference(
        self, sets: Sequence[Audio], cancel: CancelToken, known: Sequence[Floats] = ()
    ) -> Floats:
        """`known` holds `embed_set` of the first sets, where the caller has it already."""
        tuning = tuning_of(self.space)
        near_share, far_share = tuning.brief_shares

        def part(index: int) -> Floats:
            speech = self._speech_in(sets[index])
            whole = known[index] if index < len(known) else self._embed(speech, cancel)
            total = (1 - near_share - far_share) * whole
            if near_share or far_share:
                seconds = _seconds_of(speech, 2 * tuning.briefs)
                far = [from_afar(each, 10 * index + n) for n, each in enumerate(seconds[1::2])]
                for share, clips in ((near_share, seconds[::2]), (far_share, far)):
                    total += share * np.mean([self._embed(clip, cancel) for clip in clips], axis=0)
            return total * min(speech.seconds, _FULL_WEIGHT)

        # Turns must wait for this, and the model takes only one thread for an embedding.
        with ThreadPoolExecutor(self.threads, "voxken-reference") as pool:
            parts = pool.map(part, range(len(sets)))
            pool.submit(check_embedder, self._embedder, cancel).result()
            return unit(np.sum([*parts], axis=0))

    def _embed(self, speech: Audio, cancel: CancelToken) -> Floats:
        return self._embedder.voiceprint(speech, cancel).embedding

    def _speech_in(self, audio: Audio) -> Audio:
        speech = find_speech(audio, self._detector)
        return speech.audio.splice(speech.voiced() or [_ENOUGH]).cut(_ENOUGH)


def _seconds_of(audio: Audio, count: int) -> list[Audio]:
    """Single seconds, spread evenly."""
    slack = max(0, audio.seconds - 1)
    starts = slack * (np.arange(count) + 0.5) / count
    return [audio.cut(Span(start, start + 1)) for start in starts]


def lowest_pair_cosine(embeddings: Sequence[Floats]) -> float:
    """NaN, which passes no limit, if any embedding is malformed."""
    if len({vector.shape for vector in embeddings}) != 1:
        return float("nan")
    norms = np.linalg.norm(matrix := np.array(embeddings), axis=1, keepdims=True)
    if not (np.isfinite(norms).all() and norms.min() > 0):
        return float("nan")
    return float((matrix / norms @ (matrix / norms).T).min())
