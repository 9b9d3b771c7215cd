import gc
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import tracemalloc
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from alsa import room
from sounds import RATE, eventually, sets_of, silence, spoken

from voxken import (
    Cancelled,
    CancelToken,
    DeviceError,
    EnrollmentRejected,
    HeardTurn,
    Prompter,
    Voxken,
)
from voxken.audio import microphone

SET_SAMPLES = int(5.2 * RATE)


def filled(audio):
    return np.pad(audio.samples, (0, SET_SAMPLES))[:SET_SAMPLES]


class Device:
    """Stands in for PortAudio. It plays what `script` holds whenever a recording starts."""

    def __init__(self, monkeypatch):
        self.open_streams, self.script = 0, []
        module = SimpleNamespace(
            InputStream=self.open,
            PortAudioError=OSError,
            _terminate=lambda: None,
            _initialize=lambda: None,
            query_devices=lambda *_: {"default_samplerate": RATE},
        )
        monkeypatch.setitem(sys.modules, "sounddevice", module)
        device = self

        class Prefilled(queue.SimpleQueue):
            def get(self, timeout):
                if self.empty() and device.script:
                    for block in np.split(filled(device.script.pop(0)), 4):
                        device.deliver(block[:, None])
                return super().get(block=False)

        monkeypatch.setattr(
            microphone, "queue", SimpleNamespace(SimpleQueue=Prefilled, Empty=queue.Empty)
        )

    def open(self, *_, callback):
        self.open_streams += 1
        self.deliver = callback
        return SimpleNamespace(start=lambda: None, close=self.close)

    def close(self):
        self.open_streams -= 1


@pytest.fixture
def device(monkeypatch):
    return Device(monkeypatch)


@pytest.mark.parametrize("ending", ["success", "failure", "cancel", "time-out", "lost device"])
def test_enrolment_owns_the_microphone_and_always_gives_it_back(device, tmp_path, ending):
    heard, cancel = [], CancelToken()
    device.script = {"failure": [silence(1)] * 11, "lost device": []}.get(ending, sets_of("linda"))
    prompter = Prompter(on_level=lambda *_: ending == "cancel" and cancel.set())
    limits = {"enrolment": {"idle_seconds": 0 if ending == "time-out" else 120}}
    errors = {"cancel": Cancelled, "lost device": DeviceError}
    with Voxken(tmp_path, settings=limits) as voice:
        with voice.microphone.listening(lambda samples, _: heard.append(len(samples))):
            if ending == "success":
                voice.enroll("Linda", prompter=prompter, challenge=False)
            else:
                with pytest.raises(errors.get(ending, EnrollmentRejected)):
                    voice.enroll("Linda", prompter=prompter, cancel=cancel)
            assert (heard, device.open_streams) == ([], 1)
            device.deliver(np.zeros((7, 1), np.float32))
            assert heard == [7]
        assert (device.open_streams, len(voice.profiles.list())) == (0, ending == "success")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_100_rounds_of_cancel_and_retry_leak_nothing(device, voice, request):
    def use():
        gc.collect()
        # Live allocations, arrays included: resident size moves with what earlier tests freed.
        megabytes = tracemalloc.get_traced_memory()[0] >> 20
        return (
            threading.active_count(),
            len(os.listdir("/proc/self/fd")),
            device.open_streams,
            megabytes,
        )

    def cancelled_round():
        cancel, device.script = CancelToken(), [silence(1), sets_of("linda")[0]]
        prompter = Prompter(lambda progress: progress.accepted and cancel.set())
        with pytest.raises(Cancelled):
            voice.enroll("Linda", prompter=prompter, cancel=cancel)

    for _ in range(5):
        cancelled_round()
    tracemalloc.start()
    request.addfinalizer(tracemalloc.stop)
    *handles, memory = use()
    for _ in range(100):
        cancelled_round()
    *handles_after, memory_after = use()
    assert handles_after == handles
    assert memory_after - memory < 3  # the sets alone would be 33 MB


def test_no_portaudio_gives_the_remedy(voice, monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match="libportaudio2"):
        voice.enroll("Linda")


@pytest.fixture
def with_alsa(tmp_path):
    if (
        sys.platform != "linux"
        or subprocess.run([sys.executable, "-c", "import sounddevice"]).returncode
    ):
        pytest.skip("needs ALSA and PortAudio")

    def start(configuration, arguments=("enroll", "Linda", "--require-sentences")):
        (tmp_path / "alsa.conf").write_text(configuration)
        own = {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"), "VOXKEN_HOME": str(tmp_path)}
        command = [sys.executable, "-m", "voxken", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # A background job ignores Ctrl-C, and would hand that down.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        return subprocess.Popen(command, env=os.environ | own, text=True, preexec_fn=heed, **pipes)

    return start


def test_no_microphone_gives_the_remedy(with_alsa):
    process = with_alsa("pcm.!default { type hw card 31 }")
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "no usable microphone" in errors
    assert "Traceback" not in errors


def test_the_whole_flow_through_a_real_alsa_device(with_alsa, tmp_path):
    """Piper reads whatever the command shows, into a pipe that ALSA offers as a microphone."""
    with room(tmp_path, pace=4) as air:
        process, shown = with_alsa(air.configuration), []
        (watchdog := threading.Timer(180, process.kill)).start()
        try:
            for line in process.stderr:
                shown.append(line)
                if line.startswith("    "):
                    air.say(spoken(line.strip()))
            assert process.wait() == 0, "".join(shown)
        finally:
            watchdog.cancel()
    assert "Enrolled Linda" in process.stdout.read()
    assert "say these words" in "".join(shown)


def test_a_lost_microphone_is_opened_again(device, tmp_path, monkeypatch):
    monkeypatch.setattr(microphone, "_SILENT_DEVICE_SECONDS", 0.3)
    with Voxken(tmp_path) as voice, voice.listen() as stream:
        assert [stream.get(30).code for _ in range(2)] == ["microphone_lost", "microphone_back"]
        device.deliver(sets_of("linda")[0].samples[:, None])
        assert next(event for event in stream if isinstance(event, HeardTurn)).turn.text
    assert device.open_streams == 0


def test_an_enrolment_borrows_the_device_from_another_listener(device, tmp_path, monkeypatch):
    monkeypatch.setattr(microphone, "_SILENT_DEVICE_SECONDS", 600)
    listener, enroller = (microphone.Microphone(None, tmp_path) for _ in range(2))
    notices = queue.SimpleQueue()
    with listener.listening(lambda *_: None, lambda code, _: notices.put(code)):
        eventually((tmp_path / "microphone-wanted.lock").exists)
        with enroller.taken():
            assert (notices.get(timeout=30), device.open_streams) == ("microphone_lent", 1)
        assert (notices.get(timeout=30), device.open_streams) == ("microphone_back", 1)


def test_listen_hears_and_answers_through_real_alsa_devices(with_alsa, tmp_path):
    with room(tmp_path) as air:
        arguments = "listen", "--json", "--reply", "echo The window is open."
        process = with_alsa(air.configuration, arguments)
        (watchdog := threading.Timer(120, process.kill)).start()
        try:
            assert any("Listening" in line for line in process.stderr)
            air.say(spoken("Is the window open?"))
            assert "window" in json.loads(process.stdout.readline())["text"]
            assert any("→ The window is open." in line for line in process.stderr)
            eventually(lambda: air.played.exists() and air.played.stat().st_size > RATE)
            process.send_signal(signal.SIGINT)
            assert (process.wait(), "Traceback" in process.stderr.read()) == (0, False)
        finally:
            watchdog.cancel()
            process.kill()
    assert np.fromfile(air.played, "<i2").std() > 500
