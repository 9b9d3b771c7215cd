"""Running Kokoro: phoneme ids and a style in, audio out."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.models.session import Provider, Session, on_cpu

RATE = 24_000

_FRAME = 300  # samples for each value of pitch and energy
_ROWS = (10, 60)  # of each stage of the generator, in a frame
_SILENT_ENERGY = -4.0
_EDGE, _SAMPLED, _MARGIN = 3, 6, 3  # frames kept: at the very end, in between, beside speech
_BRANCHES = 3


def pooled_silence(energy: Floats) -> tuple[NDArray[np.int64], Floats]:
    """The frames worth making, and how many each stands for.

    A third of a short phrase is silence at its ends. It cannot just be cut, since every layer is
    normalised over the whole phrase; so a few of its frames stand in for all of it.
    """
    count, loud = len(energy), np.flatnonzero(energy > _SILENT_ENERGY)
    groups = list(np.arange(count)[:, None])
    if len(loud):
        for start, end in ((loud[-1] + 1 + _MARGIN, count - _EDGE), (_EDGE, loud[0] - _MARGIN)):
            if end - start > _SAMPLED:
                groups[start:end] = np.array_split(np.arange(start, end), _SAMPLED)
    frames = np.array([group[len(group) // 2] for group in groups])
    return frames, np.array([len(group) for group in groups], np.float32)


class WholeKokoro:
    """Any export, as it is."""

    def __init__(self, path: Path, threads: int, provider: Provider = on_cpu) -> None:
        self._session = Session(path, threads, provider)

    def close(self) -> None:
        pass

    def audio(self, ids: list[int], style: Floats, speed: float, cancel: CancelToken) -> Floats:
        session = self._session
        is_whole = not session.takes_floats("speed")
        feeds = {
            "input_ids" if "input_ids" in session.inputs else "tokens": np.array([ids]),
            "style": style,
            "speed": np.array([max(1, round(speed))], "i4")
            if is_whole
            else np.array([speed], "f4"),
        }
        return session.run(feeds, cancel)[0].ravel()


class SplitKokoro:
    def __init__(self, folder: Path, threads: int) -> None:
        names = ["decoder", "source", "spectrum", "last", "up0", "up1", "noise0", "noise1"]
        names += [f"block{number}" for number in range(6)]
        # Half of the work is in operators that use one thread, so whole branches share the cores.
        self._workers = ThreadPoolExecutor(min(threads, _BRANCHES + 1), "voxken-kokoro")
        load = partial(Session, threads=max(1, threads // _BRANCHES), int8=True)
        prosody = self._workers.submit(Session, folder / "prosody.onnx", threads)
        self._sessions = {n: load(folder / f"{n}.onnx") for n in names}
        self._prosody = prosody.result()

    def close(self) -> None:
        self._workers.shutdown()

    def prosody(
        self, ids: list[int], style: Floats, speed: float, cancel: CancelToken
    ) -> list[Floats]:
        feeds = {"input_ids": np.array([ids]), "style": style, "speed": np.array([speed], "f4")}
        return self._prosody.run(feeds, cancel)

    def audio(self, ids: list[int], style: Floats, speed: float, cancel: CancelToken) -> Floats:
        phones, pitch, energy = self.prosody(ids, style, speed, cancel)
        timbre = style[:, :128]
        frames, counts = pooled_silence(energy[0])
        shares = [np.repeat(counts, rows)[None] for rows in _ROWS]
        shares[1] = np.pad(shares[1], [(0, 0), (1, 0)], "edge")
        shares = [each / each.sum() for each in shares]
        started: list[Future[Floats]] = []

        def run(name: str, *inputs: NDArray[Any]) -> Floats:
            session = self._sessions[name]
            return session.run(dict(zip(session.inputs, inputs, strict=True)), cancel)[0]

        def start(name: str, *inputs: NDArray[Any]) -> Future[Floats]:
            started.append(self._workers.submit(run, name, *inputs))
            return started[-1]

        try:
            even = np.full((1, phones.shape[2]), 1 / phones.shape[2], np.float32)
            decoded = start("decoder", timbre, even, phones[0].T, pitch.T, energy.T)
            wave = run("source", pitch).reshape(-1, _FRAME)[frames].reshape(1, -1)
            spectrum = np.ascontiguousarray(run("spectrum", wave)[0].T)
            noises = [start(f"noise{stage}", timbre, shares[stage], spectrum) for stage in (1, 0)]
            x = decoded.result()[frames]
            for stage in (0, 1):
                x = start(f"up{stage}", x).result() + noises.pop().result()
                blocks = [
                    start(f"block{number}", timbre, shares[stage], x)
                    for number in reversed(range(3 * stage, 3 * stage + 3))  # the slowest first
                ]
                x = blocks[0].result() + blocks[1].result()
                x += blocks[2].result()
                x /= _BRANCHES
            return run("last", x)
        finally:
            wait(started)
