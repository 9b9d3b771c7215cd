"""The README and the tutorial, run as they are written."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from alsa import room
from sounds import encoded, eventually, sets_of, silence, turn_of

from voxken.audio import samples
from voxken.core.audio import joined

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SETTING_UP = ("pip ", "python3 -m venv", "make ")  # `make test-install` covers these
VOICES = {"Mina": "linda", "John": "john"}


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        event = json.dumps({"choices": [{"delta": {"content": "It is sunny."}}]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {event}\n\ndata: [DONE]\n\n".encode())


@pytest.fixture
def follow(tmp_path):
    """follow(page, voice) runs each block while `voice` talks, and gives each command's output."""
    if sys.platform != "linux":
        pytest.skip("needs ALSA and PortAudio")
    files = {f"{n}.wav": audio for n, audio in enumerate(sets_of("linda"), 1)}
    for name, audio in (files | {"lights.wav": turn_of("linda")}).items():
        (tmp_path / name).write_bytes(encoded(audio, "wav", "pcm_s16le"))
    meeting = joined([turn_of("linda"), silence(1), turn_of("cori")])
    (tmp_path / "meeting.m4a").write_bytes(encoded(meeting, "ipod", "aac"))
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"),
        "VOXKEN_HOME": str(tmp_path / "home"),
        "VOXKEN_SERVE__PORT": "0",
    }

    def run(words, voice):
        if words[:2] == ["voxken", "enroll"] and len(words) == 3:  # the microphone has its own test
            words += samples.enrolment(VOICES[words[2]])
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job would not
        options = {"cwd": tmp_path, "env": environment, "text": True, "preexec_fn": heed}
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
        ) as process:
            lines = []
            (
                reader := threading.Thread(target=lambda: [*map(lines.append, process.stdout)])
            ).start()

            def shows(text):
                eventually(lambda: text in "".join(lines) or process.poll() is not None, 120)

            try:
                if words[1] == "listen":
                    shows("Listening")
                    air.say(turn_of(voice))
                    shows("→" if "--reply" in words else "]: ")
                    process.send_signal(signal.SIGINT)
                elif words[1] == "serve":
                    shows("Ready")
                    process.send_signal(signal.SIGINT)
                process.wait(120)
            finally:
                process.kill()
                reader.join()
        assert process.returncode == 0, "".join(lines)
        return "".join(lines)

    def follow(page, voice):
        outputs = {}
        for kind, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
            if kind == "python" and (name := re.match(r"# (\w+\.py)", block)):
                (tmp_path / name[1]).write_text(block)
            elif kind == "python":
                outputs["python"] = run([sys.executable, "-c", block], voice)
            elif kind == "sh":
                for line in block.splitlines():
                    if not line.startswith(SETTING_UP):
                        words = shlex.split(
                            line.replace("8080", str(chat.server_port)), comments=True
                        )
                        outputs[re.sub(r"\s+#.*", "", line)] = run(words, voice)
        return outputs

    with room(tmp_path) as air, ThreadingHTTPServer(("127.0.0.1", 0), Chat) as chat:
        (tmp_path / "alsa.conf").write_text(air.configuration)
        threading.Thread(target=chat.serve_forever).start()
        yield follow
        chat.shutdown()
        assert air.played.stat().st_size


def test_the_readme(follow):
    outputs = follow("README.md", "linda")
    assert re.search(r"Mina \[en\]: .*lights", outputs["voxken turn lights.wav"])
    assert re.search(r"Mina en .*lights", outputs["python"])
    assert "Mina" in outputs["voxken transcribe meeting.m4a --format srt"]
    assert "It is sunny." in outputs["voxken listen --reply http://localhost:8080/v1"]


def test_the_tutorial(follow):
    outputs = follow("docs/tutorial.md", "john")
    assert "(unknown)" in outputs["voxken demo"]
    assert "John [en]: What" in outputs["voxken listen"]
    assert (
        "John. Would you like some coffee?" in outputs['voxken listen --reply "python answer.py"']
    )
    assert (
        "It is sunny." in outputs["voxken listen --only-enrolled --reply http://localhost:8080/v1"]
    )


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
