"""Whether a loaded speaker model still gives the answer that it should."""

import numpy as np

from voxken.audio import decode, samples
from voxken.core.cancel import CancelToken
from voxken.core.engines import Embedder
from voxken.core.errors import ModelError

# The start of each known model's embedding of the sample sentence.
_ANSWERS = {
    "campplus": (-0.051, 0.057, 0.024, 0.058, 0.126, 0.121, -0.047, 0.084, 0.078, 0.007),
    "ge2e": (0.287, 0, 0, 0, 0, 0, 0, 0.018, 0, 0.133),
}
_TOLERANCE = 0.03  # five times what int8 moves a value


def check_embedder(embedder: Embedder, cancel: CancelToken) -> None:
    """A damaged model can give everyone one embedding, and a reference from it would be kept."""
    sentence = decode.load(samples.SHORT_SENTENCE, None, 30)
    embedding = embedder.voiceprint(sentence, cancel).embedding
    answer = _ANSWERS.get(embedder.space.family or "", ())
    is_sound = np.isfinite(embedding).all() and embedding.any()
    if not (is_sound and np.allclose(embedding[: len(answer)], answer, rtol=0, atol=_TOLERANCE)):
        raise ModelError(
            f"the speaker model '{embedder.space.model}' gives a wrong answer for a known "
            "recording, so nothing was stored; run `voxken models verify`, then start again"
        )
