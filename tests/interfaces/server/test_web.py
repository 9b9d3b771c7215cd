"""The page in Chromium, with a recording as its microphone."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import served
from sounds import encoded, sets_of, silence, spoken, turn_of

from voxken import Voxken
from voxken.audio import samples
from voxken.core.audio import joined

HOSTILE = '<img src=x onerror="document.title=1">'
PHONE = {"viewport": {"width": 375, "height": 740}, "locale": "ko-KR", "color_scheme": "dark"}
# Chromium's fake microphone is one fixed file, but the challenge's words are random. So for
# enrolment the microphone is a stream that the test plays into.
OWN_MICROPHONE = """
navigator.mediaDevices.getUserMedia = async () => {
  const context = new AudioContext(), line = context.createMediaStreamDestination();
  const hum = new ConstantSourceNode(context, { offset: 0 });
  hum.connect(line);
  hum.start();
  window.play = async (bytes) => {
    const buffer = await context.decodeAudioData(new Uint8Array(bytes).buffer);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(line);
    document.querySelector("#record").click();
    source.start();
  };
  return line.stream;
};
"""

expect.set_options(timeout=30_000)


@contextmanager
def opened(url, recording=None, script="", **options):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    if recording:
        flags += ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
        flags += [f"--use-file-for-fake-audio-capture={recording}%noloop"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        page, faults = (
            browser.new_page(**{"viewport": {"width": 820, "height": 860}, **options}),
            [],
        )
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda r: r.url.startswith((url[:20], "data:", "blob:")) or faults.append(r.url),
        )
        page.add_init_script(script)
        page.goto(url)
        yield page
        assert not faults


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("VOXKEN_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled")


def test_live_turns_show_with_their_names(server, tmp_path):
    talk = joined(
        [silence(1), *(joined([turn_of(name), silence(1)]) for name in ("cori", "john", "linda"))]
    )
    (recording := tmp_path / "talk.wav").write_bytes(encoded(talk, "wav", "pcm_s16le", 48_000))
    with opened(server.url, recording) as page:
        look(page, "talk-empty")
        page.get_by_role("button", name="Listen with the microphone").press("Enter")
        expect(page.locator("#partial")).to_be_visible()
        look(page, "talk-partial")
        expect(page.locator(".turn .name")).to_have_text(["Linda", "John", "Unknown voice"])
        expect(page.locator(".turn").nth(1)).to_contain_text("weather")
        expect(page.locator(".turn .bar")).to_have_count(9)
        look(page, "talk")


def test_files_speech_and_the_token_on_a_korean_phone(server):
    with opened(server.url, **PHONE) as page:
        page.locator("#file").set_input_files([samples.turn("john"), __file__])
        expect(page.locator(".turn .name")).to_have_text("John")
        expect(page.get_by_role("alert")).to_contain_text("not audio")
        look(page, "phone-talk")
        page.locator("#say-text").fill("Good morning.")
        with page.expect_response("**/audio/speech") as answer:
            page.keyboard.press("Enter")
        assert answer.value.ok
        page.get_by_role("button", name="마이크로 듣기").click()
        expect(page.get_by_role("alert")).to_contain_text("마이크를 쓸 수 없습니다")
        page.get_by_role("link", name="사람").click()
        expect(page.locator("#token")).to_be_focused()
        look(page, "phone-token")
        page.keyboard.type(server.link + "\n")
        expect(page.locator(".profile")).to_have_count(2)
        look(page, "phone-people")
        page.get_by_role("link", name="등록").click()
        look(page, "phone-enrol")
        page.get_by_role("button", name="English").click()
        expect(page.get_by_role("heading", name="Enrol a voice")).to_be_visible()


def test_the_openapi_page_needs_no_network(server):
    with opened(f"{server.url}/docs") as page:
        expect(page.get_by_text("/v1/audio/transcriptions").first).to_be_visible()


def test_enrolling_and_managing_a_person_whose_name_is_markup(tmp_path):
    with served(tmp_path) as own, opened(own.link, script=OWN_MICROPHONE) as page:

        def record(audio):
            page.evaluate("bytes => play(bytes)", list(encoded(audio, "ogg", "libopus", 48_000)))
            page.wait_for_timeout(3000)
            look(page, "enrol-recording")
            expect(page.locator("#record[aria-disabled=true]:visible")).to_have_count(0)

        assert "token" not in page.url
        page.get_by_role("link", name="People").click()
        expect(page.locator("#nobody")).to_be_visible()
        page.locator("#nobody a").click()
        for ending in ("#cancel", None):
            page.get_by_label("Nickname").fill(HOSTILE)
            page.keyboard.press("Enter")
            expect(page.locator("#record")).to_be_focused()
            ending and page.locator(ending).click()
        record(silence(1))
        expect(page.locator("#advice")).to_contain_text("closer")
        look(page, "enrol-advice")
        for audio in sets_of("linda"):
            record(audio)
        expect(page.locator("#step-title")).to_contain_text("say these words")
        look(page, "enrol-challenge")
        while page.locator("#reading").is_visible():
            record(spoken(page.locator("#prompt").inner_text()))
        expect(page.locator("#welcome")).to_have_text(f"{HOSTILE} is enrolled")
        look(page, "enrol-done")

        page.get_by_role("link", name="Try it").click()
        page.locator("#file").set_input_files(samples.turn("linda"))
        expect(page.locator(".turn .name")).to_have_text(HOSTILE)
        page.get_by_role("link", name="People").click()
        page.locator(".profile").get_by_label("Nickname").fill("민아")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Said in English")).to_have_value("Mina")
        with page.expect_response("**/audio/speech") as answer:
            page.get_by_role("button", name="Hear the English name").click()
        assert answer.value.request.post_data_json["input"] == "Mina"
        look(page, "people")
        page.locator(".forget").click()
        look(page, "forget")
        page.get_by_role("dialog").get_by_role("button", name="Forget").click()
        expect(page.locator("#nobody")).to_be_visible()
        assert page.title() == "voxken"
    with Voxken(tmp_path) as voxken:
        assert voxken.profiles.list() == []
