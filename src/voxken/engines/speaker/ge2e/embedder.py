"""GE2E embeddings: the mean over overlapping 1.6 s windows."""

import hashlib
from pathlib import Path

import numpy as np

from voxken.audio.spectrum import HOP, MelBank
from voxken.core.audio import Audio, unit
from voxken.core.cancel import CancelToken
from voxken.core.engines import Space, Voiceprint
from voxken.core.errors import ModelError
from voxken.runtime.cache import Cache
from voxken.runtime.session import Session

_VERSION = 1  # of the converter and the front end
_FRAMES = 160
_LEVEL = 10 ** (-30 / 20)


class Ge2eEmbedder:
    def __init__(self, checkpoint: Path, digest: str, cache: Cache) -> None:
        def build(target: Path) -> None:
            from voxken.engines.speaker.ge2e.convert import convert

            # It is a pickle, so even the user's own copy must be the makers' file exactly.
            if hashlib.sha256(content := checkpoint.read_bytes()).hexdigest() != digest:
                raise ModelError(f"{checkpoint} does not have the expected SHA-256")
            convert(content, target)

        self._session = Session(cache.built(f"ge2e-{digest[:16]}-{_VERSION}", build) / "ge2e.onnx")
        self._bank = MelBank(40, kaldi=False)
        self.space = Space(f"{digest[:16]}-mel{_VERSION}-cpu-f32", "ge2e", family="ge2e")

    def voiceprint(self, audio: Audio, cancel: CancelToken) -> Voiceprint:
        levelled = audio.scaled(_LEVEL / max(audio.rms, 1e-6)).samples
        mel = self._bank.centred_power(np.resize(levelled, max(len(levelled), _FRAMES * HOP)))
        spare = len(mel) - _FRAMES
        starts = np.linspace(0, spare, 1 + round(2 * spare / _FRAMES)).astype(int)
        windows = mel[np.arange(_FRAMES)[:, None] + starts]
        each = self._session.run({"mel": windows}, cancel)[0][0]
        mean = np.mean([unit(vector) for vector in each], axis=0)
        return Voiceprint.unsearched(unit(mean), audio.seconds)
