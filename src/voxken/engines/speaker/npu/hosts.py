"""Where the NPU's context lives: in a companion process, or in this one."""

import json
import sys
import threading
from typing import IO

import numpy as np

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.core.engines import Space
from voxken.core.errors import ModelError
from voxken.engines.speaker.fbank.embedder import VERSION, FbankEmbedder, quantised_family
from voxken.engines.speaker.fbank.features import Filterbank
from voxken.engines.speaker.fbank.windows import WindowedNetwork
from voxken.engines.speaker.npu import context, htp
from voxken.engines.speaker.npu.bundle import MODEL, Bundle
from voxken.engines.tts.scripts.framing import REQUEST
from voxken.runtime.child import Child, Program


class Companion:
    """A crash or a kill takes only the companion. It is started again behind the turns."""

    def __init__(self, bundle: Bundle, reserve_mib: int) -> None:
        command = [
            sys.executable,
            "-P",
            "-m",
            context.__name__,
            str(bundle.folder),
            str(reserve_mib),
        ]
        self.child = Child(Program("the NPU companion", command, start_seconds=120))
        self._seconds = 60 if htp.is_emulated() else 2
        self._problem = ""
        self._starting = threading.Lock()
        self._start()

    def run(self, features: Floats, cancel: CancelToken) -> Floats:
        if self.child.pid is None:
            problem = self._problem or "the NPU companion has ended"
            if not self._starting.locked():
                threading.Thread(target=self._start, name="voxken-npu-start", daemon=True).start()
            raise ModelError(problem)
        request = REQUEST.pack(0, features.size) + features.astype("<f4").tobytes()
        return self.child.ask(request, _embedding, self._seconds, cancel, may_start=False)

    def close(self) -> None:
        self.child.stop()

    def _start(self) -> None:
        with self._starting:
            try:
                if not self.child.is_backing_off:
                    self.child.start()
                    self._problem = ""
            except ModelError as error:
                self._problem = str(error)


def _embedding(pipe: IO[bytes]) -> Floats:
    if not (line := pipe.readline(1 << 16)).endswith(b"\n"):
        raise EOFError
    return np.array(json.loads(line)["embedding"], np.float32)


def embedder_for(bundle: Bundle, companion: Companion | None, reserve_mib: int) -> FbankEmbedder:
    run = companion.run if companion else context.proved(bundle, reserve_mib).run
    identity = f"{bundle.hashes[MODEL][:16]}-fbank{VERSION}-qnn-w8a16"
    space = Space(identity, bundle.family, "qnn", quantised_family(bundle.family))
    return FbankEmbedder(space, Filterbank("x", {}), WindowedNetwork(run))
