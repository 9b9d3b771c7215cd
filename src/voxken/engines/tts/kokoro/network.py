"""Running Kokoro: phoneme ids and a style in, audio out."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.runtime.session import Provider, Session, on_cpu, start_new_pool

RATE = 24_000
BRANCHES = 3  # residual blocks in each of the generator's two stages
# Two cores finish the last three blocks together if the lightest leaves its last step for later.
DIVIDED_BLOCK = 3

_FRAME = 300  # samples for each value of pitch and energy
_ROWS = (10, 60)  # of each stage of the generator, in a frame
_SILENT_ENERGY = -4.0
_EDGE, _SAMPLED, _MARGIN = 5, 3, 2  # frames kept: at the very end, in between, beside speech
_TILE_VALUES = 384 * 128
# Graphs in one list run beside those in the other, so each list has its own working memory.
_ONE_CORE = ["energy", "phones", "decoder", "noise0", "up0", "block2", "block0"]
_ONE_CORE += ["up1", "block3", "block4", "last"]
_OTHER_CORE = ["pitch", "source", "noise1", "block1", "block5", "postponed"]
_WINDOW, _HOP = np.hanning(21)[:-1].astype(np.float32), 5


def pooled_silence(energy: Floats) -> tuple[NDArray[np.int64], Floats]:
    """The frames worth making, and how many each stands for.

    A third of a short phrase is silence at its ends. It cannot just be cut, since every layer is
    normalised over the whole phrase; so a few of its frames stand in for all of it. Those at the
    very end feel the padding, and must stand only for themselves.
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


def tiling(counts: Floats, channels: int) -> tuple[Floats, NDArray[np.int64]]:
    """Each row's share in a mean over time, cut into tiles of one size; and the number of rows."""
    tiles = ceil(len(counts) * channels / _TILE_VALUES)
    rows = ceil(len(counts) / tiles)
    shares = np.pad(counts / counts.sum(), (0, -len(counts) % rows))
    return shares.reshape(-1, 1, rows), np.array([len(counts)])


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
        # Half of the work is in operators that use one thread, so whole branches share the cores.
        self._workers = ThreadPoolExecutor(min(threads, BRANCHES + 1), "voxken-kokoro")

        def load(name: str) -> tuple[str, Session]:
            share = threads if name == "timing" else max(1, threads // BRANCHES)
            return name, Session(folder / f"{name}.onnx", share, int8=True)

        timing = self._workers.submit(load, "timing")  # as slow to load as all the others
        self._sessions = dict([*map(load, _ONE_CORE), timing.result()])
        if threads > 1:
            start_new_pool()
        self._sessions.update(self._workers.map(load, _OTHER_CORE))

    def close(self) -> None:
        self._workers.shutdown()

    def prosody(
        self, ids: list[int], style: Floats, speed: float, cancel: CancelToken
    ) -> list[Floats]:
        """Which phoneme each frame belongs to, the pitch, and the energy."""
        feeds = np.array([ids]), style, np.array([speed], np.float32)
        alignment, timed = self._run(cancel, "timing", *feeds)
        with self._starting(cancel) as start:
            curves = [start(name, style, timed) for name in ("pitch", "energy")]
            return [alignment, *(curve.result()[0] for curve in curves)]

    def audio(self, ids: list[int], style: Floats, speed: float, cancel: CancelToken) -> Floats:
        alignment, pitch, energy = self.prosody(ids, style, speed, cancel)
        timbre, run = style[:, :128], partial(self._run, cancel)
        frames, counts = pooled_silence(energy[0])
        coarse = tiling(np.repeat(counts, _ROWS[0]), 256)
        fine = tiling(np.pad(np.repeat(counts, _ROWS[1]), (1, 0), "edge"), 128)
        # In each stage, the slowest branch starts first.
        with self._starting(cancel) as start:
            source = start("source", pitch)
            (phones,) = run("phones", np.array([ids]), alignment)
            decoded = start("decoder", timbre, phones[0].T, pitch.T, energy.T)
            spectrum = _spectrum(source.result()[0].reshape(-1, _FRAME)[frames].ravel())
            fine_noise = start("noise1", *fine, timbre, spectrum)
            noise = start("noise0", *coarse, timbre, spectrum)
            x = run("up0", *coarse, *noise.result(), decoded.result()[0][frames])
            blocks = [start(f"block{n}", *coarse, timbre, *x) for n in (2, 1, 0)]
            x = run("up1", *fine, *fine_noise.result(), *(each.result()[0] for each in blocks))
        del decoded, noise, fine_noise, blocks  # their memory serves the next stage
        with self._starting(cancel) as start:
            blocks = [start(f"block{n}", *fine, timbre, *x) for n in (5, DIVIDED_BLOCK, 4)]
            blocks[1] = start("postponed", *fine, timbre, *blocks[1].result())
        return run("last", fine[1], *(each.result()[0] for each in blocks))[0]

    def _run(self, cancel: CancelToken, name: str, *inputs: NDArray[Any]) -> list[Floats]:
        session = self._sessions[name]
        return session.run(dict(zip(session.inputs, inputs, strict=True)), cancel)

    @contextmanager
    def _starting(self, cancel: CancelToken) -> Iterator[Callable[..., Future[list[Floats]]]]:
        """Starts graphs on the workers. None outlives the block, even if another fails."""
        running: list[Future[list[Floats]]] = []

        def start(name: str, *inputs: NDArray[Any]) -> Future[list[Floats]]:
            running.append(self._workers.submit(self._run, cancel, name, *inputs))
            return running[-1]

        try:
            yield start
        finally:
            wait(running)
