"""Running Kokoro: phoneme ids and a style in, audio out."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.runtime.session import Provider, Session, on_cpu

RATE = 24_000

_FRAME = 300  # samples for each value of pitch and energy
_ROWS = (10, 60)  # of each stage of the generator, in a frame
_SILENT_ENERGY = -4.0
_EDGE, _SAMPLED, _MARGIN = 3, 6, 3  # frames kept: at the very end, in between, beside speech
_BRANCHES, _STEPS = 3, 3
_WINDOW, _HOP = np.hanning(21)[:-1].astype(np.float32), 5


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


def _spectrum(wave: Floats) -> Floats:
    """Magnitudes, then phases. ONNX Runtime's transform takes twenty times as long."""
    windows = sliding_window_view(np.pad(wave, len(_WINDOW) // 2, "reflect"), len(_WINDOW))[::_HOP]
    bins = np.fft.rfft(windows * _WINDOW)
    return np.concatenate([np.abs(bins), np.angle(bins)], axis=1)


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
        names = ["decoder", "source", "last", "up0", "up1", "noise0", "noise1"]
        names += [f"block{number}.{step}" for number in range(6) for step in range(_STEPS)]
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
        running: list[Future[Floats]] = []

        def run(name: str, *inputs: NDArray[Any]) -> Floats:
            session = self._sessions[name]
            return session.run(dict(zip(session.inputs, inputs, strict=True)), cancel)[0]

        def start(name: str, *inputs: NDArray[Any]) -> Future[Floats]:
            running[:] = [future for future in running if not future.done()]  # frees their results
            running.append(self._workers.submit(run, name, *inputs))
            return running[-1]

        try:
            even = np.full((1, phones.shape[2]), 1 / phones.shape[2], np.float32)
            decoded = start("decoder", timbre, even, phones[0].T, pitch.T, energy.T)
            spectrum = _spectrum(run("source", pitch).reshape(-1, _FRAME)[frames].ravel())
            noises = [start(f"noise{stage}", timbre, shares[stage], spectrum) for stage in (1, 0)]
            x = decoded.result()[frames]
            for stage in (0, 1):
                x = start(f"up{stage}", x).result() + noises.pop().result()
                # The slowest first, and a step at a time, so that two cores finish three together.
                numbers = range(3 * stage + 2, 3 * stage - 1, -1)
                blocks = [start(f"block{n}.0", timbre, shares[stage], x) for n in numbers]
                for step in range(1, _STEPS):
                    blocks = [
                        start(f"block{n}.{step}", timbre, shares[stage], before.result())
                        for n, before in zip(numbers, blocks, strict=True)
                    ]
                x = blocks[0].result() + blocks[1].result()
                x += blocks[2].result()
                x /= _BRANCHES
            return run("last", x)
        finally:
            wait(running)
