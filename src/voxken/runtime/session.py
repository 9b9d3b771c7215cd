"""One loaded ONNX graph."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError, first_line

# Adds to a session's options, and names the providers to ask for, if the options do not.
Provider = Callable[[Any], list[Any] | None]

FATAL_ONLY = 4  # errors arrive as exceptions; a cancelled run would otherwise print one too
INT8_PROBE = "probe.onnx"

_POOL_LOCK = threading.Condition()
_LOADING: set[object] = set()
_POOLS: list[threading.Event] = []  # for each pool of working memory, whether to shrink it
_CUDA = "CUDAExecutionProvider"
_NO_MEMORY = ("bad_alloc", "bad allocation", "Failed to allocate memory")


class OutOfMemory(ModelError, MemoryError):
    """A model could not get its working memory."""


def shrink_pool_at_next_run() -> None:
    """Free the working memory that no graph is using. onnxruntime does so only as a run ends."""
    for must_shrink in _POOLS:
        must_shrink.set()


def start_new_pool() -> None:
    """Graphs loaded from now on share their working memory with each other, not with earlier ones.

    Two graphs that run at once on one pool are a quarter slower: each is handed buffers that are
    still in the other core's cache.
    """
    arena = ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    kind = ort.OrtMemoryInfo("Cpu", arena, 0, ort.OrtMemType.DEFAULT)
    with _POOL_LOCK:
        _POOL_LOCK.wait_for(lambda: not _LOADING)  # a load reads the list of pools with no lock
        ort.create_and_register_allocator(kind, ort.OrtArenaCfg({}))
        _POOLS.append(threading.Event())


@contextmanager
def _newest_pool() -> Iterator[threading.Event]:
    with _POOL_LOCK:
        if not _POOLS:
            start_new_pool()
        _LOADING.add(load := object())
    try:
        yield _POOLS[-1]
    finally:
        with _POOL_LOCK:
            _LOADING.remove(load)
            _POOL_LOCK.notify_all()


def on_cpu(options: Any) -> list[Any]:
    return ["CPUExecutionProvider"]


def on_cuda(options: Any) -> list[Any]:
    if _CUDA not in ort.get_available_providers():
        raise ModelError("this onnxruntime has no CUDA: uninstall it, and install onnxruntime-gpu")
    with _POOL_LOCK, redirect_stdout(sys.stderr):  # it prints what is missing, amid our results
        ort.preload_dlls()
    # Lengths differ from run to run, so searching for the best convolution would never pay.
    return [(_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})]


class Session:
    def __init__(
        self,
        path: Path,
        threads: int = 1,
        provider: Provider = on_cpu,
        *,
        int8: bool = False,
    ) -> None:
        """An `int8` graph has the probe beside it."""
        self.is_unsigned = int8 and signed_int8_saturates(path.with_name(INT8_PROBE))
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = FATAL_ONLY
        options.enable_mem_pattern = False  # it keeps a plan for every input length ever seen
        # Long enough to stay awake between operators; more would take the other lane's core.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
        options.add_session_config_entry("session.x64quantprecision", str(int(self.is_unsigned)))
        # Graphs take turns with a pool of working memory, and keep their weights out of it.
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        self._name, providers = path.name, provider(options)
        try:
            with _newest_pool() as self._must_shrink:
                self._session = ort.InferenceSession(
                    path, options, providers, enable_fallback=False
                )
        except Exception as error:
            raise ModelError(f"cannot load {path}: {first_line(error)}") from error
        self.device = "cuda" if provider is on_cuda else None
        if self.device and _CUDA not in self._session.get_providers():
            raise ModelError("CUDA would not start; check the driver, CUDA and cuDNN")
        self.inputs: dict[str, list[int | str]] = {
            tensor.name: tensor.shape for tensor in self._session.get_inputs()
        }
        self.types: dict[str, str] = {e.name: e.type for e in self._session.get_inputs()}
        self._outputs = [tensor.name for tensor in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def takes_floats(self, name: str) -> bool:
        return "float" in self.types.get(name, "")

    def run(
        self, feeds: Mapping[str, NDArray[Any]], cancel: CancelToken, fetched: int | None = None
    ) -> list[NDArray[Any]]:
        """Outputs after the first `fetched` stay on the GPU, and serve only to feed another run."""
        options = ort.RunOptions()  # one per run, because `terminate` never clears
        options.log_severity_level = FATAL_ONLY
        if self._must_shrink.is_set():
            self._must_shrink.clear()
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        with cancel.calling(lambda: setattr(options, "terminate", True)):
            try:
                if self.device and fetched is not None:
                    return self._run_bound(feeds, options, fetched)
                outputs: list[NDArray[Any]] = self._session.run(None, feeds, options)
            except Exception as error:
                cancel.raise_if_set()
                if isinstance(error, MemoryError) or any(s in str(error) for s in _NO_MEMORY):
                    raise OutOfMemory(f"{self._name} ran out of memory") from error
                raise ModelError(f"{self._name} failed: {first_line(error)}") from error
        return outputs

    def _run_bound(self, feeds: Mapping[str, Any], options: Any, fetched: int) -> list[Any]:
        binding = self._session.io_binding()
        for name, value in feeds.items():
            if isinstance(value, np.ndarray):
                binding.bind_cpu_input(name, value)
            else:
                binding.bind_ortvalue_input(name, value)
        for number, name in enumerate(self._outputs):
            binding.bind_output(name, "cpu" if number < fetched else self.device)
        self._session.run_with_iobinding(binding, options)
        outputs = binding.get_outputs()
        return [*(each.numpy() for each in outputs[:fetched]), *outputs[fetched:]]


@cache
def signed_int8_saturates(probe: Path) -> bool:
    """Whether this processor clips sums of int8 products, as x86 without VNNI does.

    Unsigned weights are exact everywhere but half as fast, so they are used only where needed.
    """
    session = Session(probe)
    ones = np.ones(np.array(session.inputs["ones"]), np.float32)
    return not np.allclose(session.run({"ones": ones}, CancelToken())[0], 1, atol=0.01)
