"""A child process that answers requests over pipes, and is started again when it dies or hangs."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, TypeVar

from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError, first_line

T = TypeVar("T")

READY = b"READY\n"

_BACK_OFF = (0, 1, 2, 4, 8, 15, 30, 60)  # seconds before a start, by failures in a row


@dataclass(frozen=True, slots=True)
class Program:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] | None = None  # None: this process's
    start_seconds: float = 600.0


class Child:
    """The child writes READY once loaded, then one reply to each request, and ends at EOF.

    In place of READY, it may say why it cannot load: one line, {"error": "..."}.
    """

    def __init__(self, program: Program, clock: Callable[[], float] = time.monotonic) -> None:
        self._program, self._clock = program, clock
        self._worker = ThreadPoolExecutor(1, f"voxken-{program.name}")
        self._process: subprocess.Popen[bytes] | None = None
        self._is_ready = self._is_stopped = False
        self._failures, self._failed_at = 0, 0.0

    @property
    def pid(self) -> int | None:
        """None unless it is running and ready."""
        process = self._process
        return process.pid if process and self._is_ready and process.poll() is None else None

    @property
    def is_backing_off(self) -> bool:
        pause = _BACK_OFF[min(max(self._failures - 1, 0), len(_BACK_OFF) - 1)]
        return self._clock() < self._failed_at + pause

    def start(self) -> None:
        self._wait_for(self._ensure_started, CancelToken())

    def ask(
        self,
        request: bytes,
        read: Callable[[IO[bytes]], T],
        seconds: float,
        cancel: CancelToken,
        *,
        may_start: bool = True,
    ) -> T:
        """`read` takes one reply off the pipe, and raises EOFError or ValueError on a bad one.

        A cancel ends the wait at once. The reply is still read and dropped, since loading the
        child's model again would cost more than letting it finish.
        """

        def exchange(process: "subprocess.Popen[bytes]") -> T:
            assert process.stdin
            assert process.stdout
            process.stdin.write(request)
            process.stdin.flush()
            reply = read(process.stdout)
            self._failures = 0
            return reply

        def work() -> T:
            if not (process := self._ensure_started() if may_start else self._process):
                raise ModelError(f"{self._program.name} has ended")
            return self._guarded(process, exchange, seconds)

        return self._wait_for(work, cancel)

    def stop(self) -> None:
        """For good."""
        self._is_stopped = True
        if process := self._process:
            kill_with_children(process)
        self._worker.shutdown(cancel_futures=True)
        self._discard()

    def _wait_for(self, work: Callable[[], T], cancel: CancelToken) -> T:
        try:
            future = self._worker.submit(work)
        except RuntimeError:
            raise ModelError(f"{self._program.name} has been stopped") from None
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        try:
            with cancel.calling(ended.set):
                ended.wait()
            cancel.raise_if_set()
            if future.cancelled():
                raise ModelError(f"{self._program.name} has been stopped")
            return future.result()
        finally:
            future.cancel()

    def _ensure_started(self) -> "subprocess.Popen[bytes]":
        program = self._program
        if self._process and self._process.poll() is None:
            return self._process
        if self._process:
            self._fail()
        if self.is_backing_off:
            raise ModelError(f"{program.name} keeps failing; it will be started again later")
        try:
            self._process = process = subprocess.Popen(
                program.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=program.environment,
                start_new_session=True,  # Ctrl-C is for the parent, which then stops the child
            )
        except OSError as error:
            self._fail()
            raise ModelError(f"cannot start {program.name}: {first_line(error)}") from error
        if self._is_stopped:
            kill_with_children(process)
        self._guarded(process, _await_ready, program.start_seconds)
        self._is_ready = True
        return process

    def _guarded(
        self,
        process: "subprocess.Popen[bytes]",
        talk: Callable[["subprocess.Popen[bytes]"], T],
        seconds: float,
    ) -> T:
        # Their death ends a blocked read or write.
        watchdog = threading.Timer(seconds, kill_with_children, [process])
        watchdog.daemon = True
        watchdog.start()
        try:
            return talk(process)
        except ModelError:
            self._fail()
            raise
        except (OSError, EOFError, ValueError) as error:
            cause = f"gave no answer in {seconds:g} s"
            if not watchdog.finished.wait(0.05):
                try:
                    status = process.wait(0 if isinstance(error, ValueError) else 5)
                    cause = f"ended with status {status}"
                except subprocess.TimeoutExpired:
                    cause = f"broke the protocol ({first_line(error)})"
            self._fail()
            raise ModelError(f"{self._program.name} {cause}") from error
        finally:
            watchdog.cancel()

    def _fail(self) -> None:
        self._failures, self._failed_at = self._failures + 1, self._clock()
        self._discard()

    def _discard(self) -> None:
        process, self._process, self._is_ready = self._process, None, False
        if process:
            with suppress(OSError), process:  # closes the pipes and reaps it
                kill_with_children(process)


def kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    """For one that was started in a session of its own. Its children hold its pipes too."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        return
    with suppress(ProcessLookupError, PermissionError):
        if process.returncode is None or not _is_running(process.pid):  # or the number is reused
            os.killpg(process.pid, signal.SIGKILL)


def _is_running(pid: int) -> bool:
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


def _await_ready(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdout
    if (start := read_exactly(process.stdout, len(READY))) == b'{"erro':
        raise ModelError(json.loads(start + process.stdout.readline(4096))["error"])
    if start != READY:
        raise ValueError("its first output was not READY")


def read_exactly(pipe: IO[bytes], size: int) -> bytes:
    if len(data := pipe.read(size)) < size:
        raise EOFError("the reply was cut short")
    return data
