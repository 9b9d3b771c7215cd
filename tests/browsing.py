"""Driving the web page in a real browser, with a microphone that the test speaks into."""

import os
import shutil
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from sounds import RATE

IS_FIREFOX = os.environ.get("VOXKEN_TEST_BROWSER") == "firefox"

# The browser's own fake microphone is one fixed file, played in real time. This one delivers any
# sound at once, and can be unplugged.
MICROPHONE = """
const RealContext = AudioContext;
window.AudioContext = class extends RealContext {
  constructor(options) { super({ sampleRate: 16000, ...options }); }
  get state() { return "running"; }
  get audioWorklet() { return { addModule: async () => {} }; }
  createMediaStreamSource() { return { connect: (node) => (microphone.port = node.port) }; }
};
window.AudioWorkletNode = class { port = {}; };
(navigator.mediaDevices ?? {}).getUserMedia = async () => {
  if (window.refusal) throw new DOMException("", refusal);
  window.microphone = { muted: false, isOpen: true, stop() { this.isOpen = false; } };
  return { getAudioTracks: () => [microphone] };
};
window.hear = (encoded) => {
  const samples = new Int16Array(Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0)).buffer);
  for (let at = 0; at < samples.length; at += 2048) {
    microphone.port.onmessage?.({ data: samples.slice(at, at + 2048) });
  }
};
"""


@contextmanager
def launched(recording):
    """Chromium, whose own microphone plays `recording`; or Firefox, if the environment says so."""
    names = ("firefox-esr", "firefox") if IS_FIREFOX else ("chromium", "chromium-browser")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"needs {names[0]} on the PATH")
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={recording}%noloop",
    ]
    tone = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}
    with sync_playwright() as playwright:
        if IS_FIREFOX:  # an ordinary build, through WebDriver BiDi
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=tone
            )
        else:
            browser = playwright.chromium.launch(executable_path=program, args=flags)
        with browser:
            yield browser


def hear(page, audio, seconds=0):
    """Into the microphone, padded with silence to `seconds`."""
    samples = np.pad(audio.samples, (0, max(0, int(seconds * RATE) - len(audio.samples))))
    page.evaluate(
        "(sound) => hear(sound)", b64encode((samples.clip(-1, 1) * 32767).astype("<i2")).decode()
    )


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("VOXKEN_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled")
