"""A bundle's context, loaded and proved. Run as a module, it is the companion process."""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from voxken.core.audio import Floats, unit
from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError
from voxken.engines.speaker.fbank.embedder import WholeNetwork
from voxken.engines.speaker.fbank.features import BINS
from voxken.engines.speaker.npu import htp
from voxken.engines.speaker.npu.bundle import CONTEXT, PROBE, Bundle
from voxken.engines.tts.scripts.framing import Pipes

_LEAST_COSINE = 0.95  # a broken conversion or runtime gives about 0.1


def proved(bundle: Bundle, reserve_mib: int) -> WholeNetwork:
    if damaged := bundle.damaged_files():
        raise ModelError(f"{damaged[0]} is missing or damaged")
    htp.check_memory(reserve_mib)
    network = htp.load(bundle.folder / CONTEXT, bundle.architecture)
    with np.load(bundle.folder / PROBE) as probe:
        cosine = float(unit(network.run(probe["features"], CancelToken())) @ probe["embedding"])
    if not cosine >= _LEAST_COSINE:
        raise ModelError(f"the probe's embedding is wrong on the HTP (cosine {cosine:.2f})")
    return network


def _accompany(folder: str, reserve_mib: str) -> None:
    pipes = Pipes()
    with suppress(OSError):  # if memory runs out, this is the process to lose
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        network = proved(Bundle.at(Path(folder)), int(reserve_mib))
    except ModelError as error:
        return pipes.answer({"error": str(error)})
    for _, body in pipes.requests(4, 1 << 20):
        features: Floats = np.frombuffer(body or b"", "<f4").reshape(-1, BINS)
        pipes.answer({"embedding": network.run(features, CancelToken()).tolist()})
    return None


if __name__ == "__main__":
    _accompany(*sys.argv[1:])
