"""A real ALSA microphone and loudspeaker, made of a pipe and a file."""

import os
import queue
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from sounds import RATE


@contextmanager
def room(folder, pace=2):
    """`say(audio)` reaches the microphone at `pace` times real time; `played` is the output."""
    os.mkfifo(pipe := folder / "air")
    air, played = os.open(pipe, os.O_RDWR | os.O_NONBLOCK), folder / "played.raw"
    slave = f"""type plug slave {{ format S16_LE rate {RATE} channels 1
        pcm {{ type file slave.pcm {{ type null }}"""
    configuration = f"""pcm.!default {{ type asym
        capture.pcm {{ {slave} file /dev/null infile "{pipe}" }} }} }}
        playback.pcm {{ {slave} file "{played}" }} }} }} }}"""
    finished, speech, size = threading.Event(), queue.SimpleQueue(), 800 * pace

    def feed():
        pending = b""
        while not finished.wait(0.025):
            pending = pending if speech.empty() else bytes(RATE // 2) + speech.get()
            block, pending = pending[:size].ljust(size, b"\0"), pending[size:]
            with suppress(BlockingIOError):
                os.write(air, block)

    def say(audio):
        speech.put((audio.samples * 32767).astype("<i2").tobytes())

    (feeder := threading.Thread(target=feed)).start()
    try:
        yield SimpleNamespace(configuration=configuration, played=played, say=say)
    finally:
        finished.set()
        feeder.join()
        os.close(air)
