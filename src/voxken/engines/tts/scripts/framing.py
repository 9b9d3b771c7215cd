"""The sidecar framing, from the sidecar's side. It needs only Python 3.9's own library."""

from __future__ import annotations

import json
import os
import struct
import time
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

REQUEST = struct.Struct(">II")  # id, length
SPEECH = struct.Struct(">IIII")  # id, flags, samples, rate
MOST_TEXT_BYTES = 1 << 20


class Pipes:
    """Takes stdin and stdout for the frames alone; make it before importing any model's code.

    Libraries, native ones too, then print to stderr, and read nothing from stdin.
    """

    def __init__(self) -> None:
        self._in: BinaryIO = os.fdopen(os.dup(0), "rb")
        self._out: BinaryIO = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def requests(self, unit: int, most_bytes: int) -> Iterator[tuple[int, bytes | None]]:
        """Says READY, then gives each id and body. The body is None if it is too long."""
        self._send(b"READY\n")
        while len(header := self._in.read(REQUEST.size)) == REQUEST.size:
            number, count = REQUEST.unpack(header)
            if (size := count * unit) > most_bytes:
                yield number, None
                while size and (skipped := len(self._in.read(min(size, 1 << 16)))):
                    size -= skipped
            elif len(body := self._in.read(size)) == size:
                yield number, body

    def answer(self, fields: dict[str, Any], before: bytes = b"") -> None:
        self._send(before + json.dumps(fields).encode() + b"\n")

    def _send(self, data: bytes) -> None:
        self._out.write(data)
        self._out.flush()


def timing(seconds: float, began: float) -> dict[str, float]:
    elapsed = time.perf_counter() - began
    rtf = elapsed / seconds if seconds else 0.0
    return {"duration": round(seconds, 3), "elapsed": round(elapsed, 3), "rtf": round(rtf, 3)}


def serve_speech(
    pipes: Pipes, speak: Callable[[str], tuple[Any, dict[str, Any]]], rate: int
) -> None:
    """`speak` gives a NumPy array within ±1, and any further fields for the reply."""
    for number, body in pipes.requests(1, MOST_TEXT_BYTES):
        began = time.perf_counter()
        try:
            if body is None:
                raise ValueError(f"the text is longer than {MOST_TEXT_BYTES} bytes")
            samples, fields = speak(body.decode("utf-8", "replace"))
            pcm = (samples.clip(-1, 1) * 32767).round().astype("<i2").tobytes()
        except Exception as error:
            failure = {"id": number, "ok": False, "error": str(error) or type(error).__name__}
            pipes.answer(failure, SPEECH.pack(number, 0, 0, 0))
        else:
            times = timing(len(samples) / rate, began)
            pipes.answer(
                {"id": number, "ok": True, "sample_rate": rate, **times, **fields},
                SPEECH.pack(number, 1, len(samples), rate) + pcm,
            )
