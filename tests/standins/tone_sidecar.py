"""A speech sidecar that hums, 50 ms for each letter, and misbehaves when told to."""

import json
import os
import struct
import sys
import time

import numpy as np

RATE = 44_100
source, sink = sys.stdin.buffer, sys.stdout.buffer
sink.write(b"READY\n")
sink.flush()
while header := source.read(8):
    number, size = struct.unpack(">II", header)
    text = source.read(size).decode()
    if "죽어" in text:
        os._exit(3)
    time.sleep(60 if "멈춰" in text else 1 if "느려" in text else 0)
    pcm = (1500 * np.sin(np.arange(len(text) * RATE // 20) * 2 * np.pi * 440 / RATE)).astype("<i2")
    if "거절" in text:
        sink.write(struct.pack(">IIII", number, 0, 0, 0) + b'{"ok": false, "error": "no"}\n')
    elif "거짓" in text:
        sink.write(struct.pack(">IIII", number, 1, 0xFFFFFFFF, RATE))
    else:
        line = json.dumps({"id": number, "ok": True}).encode() + b"\n"
        sink.write(struct.pack(">IIII", number, 1, len(pcm), RATE) + pcm.tobytes() + line)
    sink.flush()
