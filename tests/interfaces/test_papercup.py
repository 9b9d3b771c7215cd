"""The sidecars as processes, driven by a client of our own."""

import json
import os
import struct
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from sounds import silence, turn_of

from voxken import InvalidInput
from voxken.core.audio import joined
from voxken.interfaces.papercup.install import install
from voxken.interfaces.papercup.variables import stt_settings, tts_settings

SIDECAR = [sys.executable, "-m", "voxken", "sidecar"]


@contextmanager
def started(command, **environment):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=os.environ | environment
    ) as process:
        try:
            assert os.read(process.stdout.fileno(), 100) == b"READY\n"
            yield process
            process.stdin.close()
            assert (process.stdout.read(), process.wait(30)) == (b"", 0)
        finally:
            process.kill()


def send(process, number, count, body=b""):
    process.stdin.write(struct.pack(">II", number, count) + body)
    process.stdin.flush()


def transcribed(process, number, samples):
    send(process, number, len(samples), samples.astype("<f4").tobytes())
    return json.loads(process.stdout.readline())


def speech(process):
    number, flags, count, rate = struct.unpack(">IIII", process.stdout.read(16))
    samples = np.frombuffer(process.stdout.read(2 * count), "<i2")
    return (number, flags, rate), samples, json.loads(process.stdout.readline())


@pytest.mark.parametrize("beam", ["1", "5"])
def test_stt_answers_every_request(household, beam):
    home = str(household.settings.home)
    with started([*SIDECAR, "stt"], VOXKEN_HOME=home, WHISPER_BEAM=beam) as stt:
        reply = transcribed(stt, 1, turn_of("john").samples)
        assert list(reply) == ["id", "text", "lang", "speaker", "duration", "elapsed", "rtf"]
        assert reply["text"] == "What is the weather like tomorrow morning?"
        assert (reply["lang"], reply["speaker"]["name"], reply["duration"]) == ("en", "John", 2.903)
        both = joined([turn_of("john"), silence(0.2), turn_of("cori").scaled(0.5)])
        text = transcribed(stt, 2, both.samples)["text"]
        assert "weather" in text
        assert "door" in text
        for number, samples in enumerate(
            [np.zeros(0), np.full(99, np.nan), np.zeros(301 * 16_000)], 3
        ):
            reply = transcribed(stt, number, samples)
            assert (reply["id"], reply["text"], reply["lang"]) == (number, "", None)
        assert transcribed(stt, 6, turn_of("linda").samples)["speaker"]["name"] == "Linda"
        send(stt, 7, 0xFFFFFFFF)
        assert json.loads(stt.stdout.readline())["id"] == 7


def test_tts_answers_every_request_at_24_khz(household):
    with started([*SIDECAR, "tts", "--engine", "kokoro"], KOKORO_VOICE="bm_george") as tts:
        for number, text in enumerate(
            [b"Close the \xff window.", "🙂".encode(), "สวัสดี".encode(), b""], 1
        ):
            send(tts, number, len(text), text)
        header, samples, fields = speech(tts)
        assert header == (1, 1, 24_000)
        assert "window" in household.turn(samples, 24_000).text
        assert {"id", "ok", "sample_rate", "duration", "elapsed", "rtf"} < set(fields)
        assert fields["voice"] == "bm_george"
        assert speech(tts)[0] == (2, 1, 24_000)
        header, samples, fields = speech(tts)
        assert (header, len(samples), fields["ok"]) == ((3, 0, 0), 0, False)
        assert "cannot speak 'th'" in fields["error"]
        assert speech(tts)[2]["duration"] == 0
        send(tts, 5, 10, b"cut")


def test_another_engines_rate_is_converted(household):
    with started([*SIDECAR, "tts"], TTS_ENGINE="piper") as tts:
        send(tts, 1, 17, b"Close the window.")
        header, samples, fields = speech(tts)
        assert (header, fields["engine"]) == ((1, 1, 24_000), "piper")
        assert "window" in household.turn(samples, 24_000).text
        send(tts, 2, 0xFFFFFFFF)
        assert speech(tts)[0] == (2, 0, 0)


def test_native_output_never_reaches_the_frames():
    program = (
        "import os; from voxken.engines.tts.scripts.framing import Pipes; pipes = Pipes();"
        "os.write(1, b'noise'); print('noise', flush=True); assert os.read(0, 1) == b'';"
        "[pipes.answer({'id': number}) for number, _ in pipes.requests(1, 9)]"
    )
    with started([sys.executable, "-c", program]) as process:
        send(process, 1, 0)
        assert process.stdout.readline() == b'{"id": 1}\n'


def test_a_missing_xtts_reference_exits_2_before_ready():
    environment = os.environ | {"XTTS_REFERENCE_WAV": "/no/such.wav"}
    done = subprocess.run(
        [*SIDECAR, "tts", "--engine", "xtts"], env=environment, capture_output=True
    )
    assert (done.returncode, done.stdout) == (2, b"")


def test_papercups_variables_become_settings():
    assert stt_settings({}) == {"model": "base"}
    assert stt_settings({"TTS_ENGINE": "auto", "WHISPER_BEAM": "3"}) == {
        "model": "small",
        "beam": "3",
    }
    assert stt_settings({"TTS_ENGINE": "xtts", "WHISPER_MODEL": "base.en"}) == {"model": "base.en"}
    variables = {"XTTS_SPEED": "1.2", "KOKORO_SPEED": "2", "XTTS_SPEAKER": "", "XTTS_LANG": "ja"}
    expected = {"speed": "1.2", "korean": "xtts", "xtts": {"language": "ja"}}
    assert tts_settings(variables, "xtts") == {"speech": expected}


def test_install_keeps_the_originals_and_its_scripts_run(tmp_path):
    with pytest.raises(InvalidInput, match="not a papercup checkout"):
        install(tmp_path)
    (folder := tmp_path / "packages/voice-stack/sidecar").mkdir(parents=True)
    (folder / "stt.py").write_text("theirs")
    assert len(install(tmp_path)) == len(install(tmp_path)) == 4
    assert [path.read_text() for path in folder.glob("*.orig*")] == ["theirs"]
    with started([sys._base_executable, folder / "stt.py"]) as stt:
        assert "weather" in transcribed(stt, 1, turn_of("john").samples)["text"]


def test_on_windows_the_script_outlives_the_sidecar_and_passes_on_its_status(tmp_path):
    (tmp_path / "stt.py").touch()
    install(tmp_path)
    as_windows = (
        "import os, runpy, subprocess, sys; sys.platform = 'win32'; del os.execv;"
        "runpy.run_path(sys.argv[1])"
    )
    command = [sys._base_executable, "-c", as_windows]
    with started([*command, tmp_path / "tts_kokoro.py"], KOKORO_PREWARM="0") as tts:
        send(tts, 1, 0)
        assert (speech(tts)[0][0], tts.poll()) == (1, None)
    environment = os.environ | {"XTTS_REFERENCE_WAV": "/no/such.wav"}
    assert subprocess.run([*command, tmp_path / "tts_xtts.py"], env=environment).returncode == 2
