"""The page in a real browser, against a real server. Routes only inject faults."""

import re
import shutil
import signal
from pathlib import Path

import pytest
from browsing import IS_FIREFOX, MICROPHONE, hear, launched, look
from playwright.sync_api import expect
from serving import served
from sounds import encoded, fan, sets_of, silence, spoken, turn_of

import voxken
from voxken import Rejection, SpeakerStatus, advice
from voxken.audio import samples
from voxken.core.audio import Span, joined
from voxken.speakers.augment import from_afar

HOSTILE = '<img src=x onerror="document.title=1">'
DESKTOP, PHONE = {"width": 820, "height": 890}, {"width": 320, "height": 568}
LINDA, JOHN = sets_of("linda"), sets_of("john")

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    turns = (joined([turn_of(name), silence(1)]) for name in ("cori", "john", "linda"))
    recording = tmp_path_factory.mktemp("microphone") / "talk.wav"
    recording.write_bytes(encoded(joined([silence(1), *turns]), "wav", "pcm_s16le", 48_000))
    with launched(recording) as running:
        yield running


@pytest.fixture(scope="module")
def own_server(household, tmp_path_factory):
    home = tmp_path_factory.mktemp("web")
    shutil.copytree(household.store.path.parent, home / "profiles")
    limits = {"ENROLMENT__SETS": 2, "ENROLMENT__MAX_REJECTIONS": 3, "MAX_TURN_SECONDS": 10}
    limits |= {"SERVE__MAX_UPLOAD_BYTES": 1 << 20, "SERVE__MAX_STREAMS": 3}
    with served(home, **limits) as running:
        running.http.headers.update(running.key)
        running.profiles = home / "profiles" / "profiles.db"
        yield running


@pytest.fixture
def server(own_server, household):
    """Linda and John are enrolled, whatever the last test did."""
    yield own_server
    if own_server.profiles.read_bytes() != household.store.path.read_bytes():
        Path(shutil.copy(household.store.path, f"{own_server.profiles}.new")).replace(
            own_server.profiles
        )


@pytest.fixture
def visit(browser, server):
    """visit("#people") opens the page with the token. No script may fail or leave the server."""
    contexts, faults = [], []

    def open_page(place="", *, link=server.link, script=MICROPHONE, size=DESKTOP, **options):
        contexts.append(browser.new_context(viewport=size, **options))
        page, own = contexts[-1].new_page(), (server.url, "data:", "blob:")
        # Firefox reports a refused WebSocket as an error of the page.
        page.on("pageerror", lambda error: "ws://" in error.message or faults.append(error.message))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.add_init_script(script)
        page.goto(link)
        page.wait_for_selector("[data-screen=talk]:visible, #api *")
        if place:
            page.evaluate("(place) => (location.hash = place)", place)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def refuse(page, path, status, code=None, times=1):
    body = {"error": {"message": "a message for programmers", "code": code}}
    page.route(f"**/{path}", lambda route: route.fulfill(status=status, json=body), times=times)


def check_health(page):
    """Now, so that a test need not wait for the page's next check."""
    page.evaluate("import('/static/health.js').then((health) => health.checkHealth())")


def listen(page):
    page.locator("#live").click()
    expect(page.locator("#live-state")).to_have_text("Listening…")


def drop(page, name, audio):
    content = audio if isinstance(audio, bytes) else encoded(audio, "flac", "flac")
    page.locator("#file").set_input_files({"name": name, "mimeType": "", "buffer": content})
    return page.locator(".turn").filter(has_text=name)


def press(within, name):
    within.get_by_role("button", name=name).click()


def begin(page, name):
    page.locator("#nickname").fill(name)
    page.keyboard.press("Enter")


def record(page, audio):
    screen = page.locator("[data-screen=enrol]")
    expect(screen).to_have_attribute("data-state", "prompting")
    page.locator("#record").click()
    expect(screen).to_have_attribute("data-state", "recording")
    hear(page, audio, 5.3)
    expect(screen).not_to_have_attribute("data-state", re.compile("recording|checking"))


def card_of(page, index):
    return page.locator(".profile").nth(index)


def stored(server, name):
    return server.http.get(f"/v1/profiles/{name}").json()


# Talk


@pytest.mark.skipif(IS_FIREFOX, reason="Firefox's fake microphone cannot play a file")
def test_live_turns_from_the_browsers_own_microphone_show_with_their_names(visit):
    page = visit(script="")
    look(page, "talk-empty")
    page.get_by_role("button", name="Listen with the microphone").press("Enter")
    expect(page.locator("#partial")).to_be_visible()
    expect(page.locator(".turn .name")).to_have_text(["Linda", "John", "Unknown voice"])
    expect(page.locator(".turn").nth(1)).to_contain_text("weather")
    expect(page.locator(".turn .bar")).to_have_count(9)
    expect(page.locator("#live-state")).to_have_text("Listening…")
    look(page, "talk")


def test_a_sentence_gets_its_card_however_listening_ends(visit):
    page = visit(size=PHONE)
    endings = [
        lambda: page.locator("#live").click(),
        lambda: page.get_by_role("link", name="People").click(),
        lambda: page.evaluate("microphone.onended()"),
    ]
    for count, end in enumerate(endings, 1):
        page.get_by_role("link", name="Talk").click()
        listen(page)
        place = page.locator("#live").bounding_box()
        page.evaluate("document.querySelector('#drop-hint').append('word '.repeat(30))")
        assert page.locator("#live").bounding_box() == place  # as the words grow
        hear(page, turn_of("john").cut(Span(0, 2.6)))
        end()
        expect(page.locator(".turn .name")).to_have_text(["John"] * count)
        expect(page.locator(".turn").first).to_contain_text("weather")
        expect(page.locator("#drop")).to_have_attribute("data-state", "idle")
        assert not page.evaluate("microphone.isOpen")
    expect(page.locator("#live-problem")).to_contain_text("unplugged")


def test_it_says_listening_only_while_it_is(visit, server):
    page = visit()
    state, banner = page.locator("#live-state"), page.locator("#server")
    listen(page)
    for is_muted, text in (("true", "paused the microphone"), ("false", "Listening")):
        page.evaluate(f"microphone.muted = {is_muted}; microphone.onmute()")
        expect(state).to_contain_text(text)

    page.route("**/health", lambda route: route.fulfill(status=503, json={"status": "warming"}))
    check_health(page)
    expect(state).to_contain_text("models")
    page.unroute("**/health")

    server.process.send_signal(signal.SIGSTOP)
    try:
        hear(page, turn_of("linda"), 4)
        expect(state).to_have_text("Waiting for the server…")
        expect(banner).to_contain_text("cannot be reached")
        look(page, "talk-stalled")
    finally:
        server.process.send_signal(signal.SIGCONT)
    expect(banner).to_be_hidden()
    expect(page.locator(".turn .name")).to_have_text("Linda")
    expect(state).to_have_text("Listening…")


def test_a_full_server_a_lost_connection_and_a_refused_microphone_are_told_apart(visit):
    keep_socket = "window.WebSocket = class extends WebSocket { constructor(...given) {"
    page = visit(script=f"{MICROPHONE} {keep_socket} super(...given); window.socket = this; }} }};")
    problem = page.locator("#live-problem")
    listen(page)
    page.evaluate("""socket.onmessage({ data: '{"type": "voxken.partial", "text": "Turn off"}' });
                     socket.close()""")
    expect(problem).to_contain_text("connection was lost")
    expect(page.locator(".turn")).to_contain_text(re.compile("Cut off.*Turn off", re.DOTALL))

    page.evaluate("""async () => {
      for (let count = 0; count < 3; count++) {
        const other = new WebSocket(`ws://${location.host}/v1/realtime`);
        await new Promise((resolve) => (other.onopen = other.onclose = resolve));
      }
    }""")
    page.locator("#live").click()
    expect(problem).to_contain_text("busy")
    expect(page.locator("#server")).to_be_hidden()

    page.evaluate("window.refusal = 'NotAllowedError'")
    page.locator("#live").click()
    expect(problem).to_contain_text("not allowed to use the microphone")
    expect(page.locator("#live")).to_have_attribute("aria-pressed", "false")


def test_speak_shows_its_state_mutes_the_microphone_and_can_be_stopped(visit):
    page = visit()
    form, state = page.locator("#say"), page.locator("#live-state")
    for text in ("", "..."):
        page.locator("#say-text").fill(text)
        press(form, "Speak")
        expect(page.locator("#say-problem")).to_contain_text("nothing in that text")
    listen(page)
    minute = bytes(60 * 48_000)  # so that it is still playing when Stop is pressed
    page.route("**/audio/speech", lambda route: route.fulfill(body=minute))
    page.locator("#say-text").fill("Good morning.")
    press(form, "Speak")
    expect(form.get_by_text("Speaking…")).to_be_visible()
    expect(state).to_contain_text("Muted")
    hear(page, turn_of("linda"), 4)
    look(page, "talk-speaking")
    press(form, "Stop")
    expect(state).to_have_text("Listening…")
    hear(page, turn_of("john"), 4)
    expect(page.locator(".turn .name")).to_have_text(["John"])


def test_files_show_their_names_progress_and_faults_in_korean(visit, server):
    page = visit(link=server.url, size=PHONE, locale="ko-KR", color_scheme="dark")
    expect(drop(page, "john.flac", turn_of("john")).locator(".name")).to_have_text("John")
    expect(drop(page, "notes.txt", b"words")).to_contain_text("오디오 파일이 아니")
    expect(drop(page, "big.wav", bytes(1100_000))).to_contain_text("1MB까지")
    refuse(page, "v1/turns", 429, "busy")
    expect(busy := drop(page, "busy.wav", b"?")).to_contain_text("서버가 바빴습니다")
    page.route("**/v1/turns", lambda route: None)  # it never gets there
    slow, queued = drop(page, "slow.wav", b"?"), drop(page, "next.wav", b"?")
    expect(slow.get_by_role("progressbar")).to_be_visible()
    expect(queued.get_by_text("기다리는 중")).to_be_visible()
    look(page, "phone-files")
    press(slow, "취소")
    expect(queued.get_by_role("progressbar")).to_be_visible()
    expect(slow).to_have_count(0)
    press(page, "English")
    expect(busy).to_contain_text("The server was busy")
    assert "programmers" not in page.inner_text("body")


def test_each_voices_words_stand_under_its_own_name(visit):
    page = visit()
    card = drop(page, "two.flac", joined([turn_of("cori"), silence(0.3), turn_of("john")]))
    expect(card.locator(".name")).to_have_text("Unknown voice, John")
    lines = [re.compile("^Unknown voice.*door"), re.compile("^John.*weather")]
    expect(card.locator(".line")).to_have_text(lines)

    # Past this server's limit on a turn, and then past the page's own.
    talk = [LINDA[0], silence(1), JOHN[0]]
    for name, pause in (("short.flac", 2), ("meeting.flac", 25)):
        card = drop(page, name, joined([*talk, silence(pause)]))
        expect(card.locator(".line .voice")).to_have_text(["Linda", "John"])
    look(page, "talk-transcript")
    if IS_FIREFOX:
        return  # Playwright is not told of its downloads
    with page.expect_download() as download:
        card.get_by_role("link", name="SRT").click()
    assert download.value.suggested_filename == "meeting.srt"
    assert re.search(r"-->.*\nLinda: .*train", download.value.path().read_text())


def test_an_unknown_turn_says_why_and_joins_only_its_owners_profile(visit, server):
    """The names are taken out of live turns, as if Linda's far command had been missed."""
    hide_names = """
    const parse = JSON.parse;
    JSON.parse = (text) => {
      const event = parse(text);
      if (event?.turn) event.turn.speaker = { status: "unknown" };
      return event;
    };"""
    page = visit(script=MICROPHONE + hide_names, size=PHONE)
    listen(page)
    hear(page, joined([silence(1), turn_of("cori"), silence(1.5)]))
    hear(page, joined([from_afar(turn_of("linda"), 1), silence(1.5)]))
    expect(page.locator(".turn")).to_have_count(2)
    linda, stranger = page.locator(".turn").all()
    press(stranger, "Why unknown?")
    expect(stranger.locator(".explanation")).to_contain_text(re.compile(r"Nearest: (Linda|John) "))
    for card, outcome in ((stranger, "not sound enough like Linda"), (linda, "Added to the")):
        press(card, "That was me")
        card.get_by_role("combobox").select_option(label="Linda")
        look(page, "phone-that-was-me")
        press(card, "Add to my profile")
        expect(card.get_by_text(outcome)).to_be_visible()
    look(page, "phone-added")

    page = visit(link=server.url)
    expect(drop(page, "cori.flac", turn_of("cori")).locator(".name")).to_have_text("Unknown voice")
    expect(page.get_by_text("That was me")).to_be_hidden()


# The token


def test_only_a_token_that_works_is_kept(visit, server):
    page = visit("#people", link=server.url, size=PHONE)
    expect(page.locator("#token")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.locator("#token-problem")).to_contain_text("does not accept")
    look(page, "phone-token")
    page.locator("#token").fill(server.link)
    page.keyboard.press("Enter")
    expect(page.locator(".profile")).to_have_count(2)
    expect(page.locator("#token-form")).to_be_hidden()
    look(page, "phone-people")
    with page.expect_response("**/v1/profiles"):
        page.evaluate("location.hash = 'token=old'")
    assert "token" not in page.url
    page.reload()
    page.get_by_role("link", name="People").click()
    expect(page.locator(".profile")).to_have_count(2)


def test_the_openapi_page_needs_no_network_and_takes_the_link(visit, server):
    page = visit(link=server.link.replace("/#", "/docs#"), script="")
    expect(page.get_by_text("/v1/audio/transcriptions").first).to_be_visible()
    assert server.link.endswith(page.evaluate("localStorage.token"))


# People


def test_edits_are_not_lost_to_other_devices_or_to_the_page(visit, server):
    page = visit("#people")
    john, linda = card_of(page, 0), card_of(page, 1)
    john.get_by_label("Said in Korean").fill("John")
    press(john, "Save")
    expect(john.locator("[data-problem=ko]")).to_have_text("Write this in Hangul.")
    john.get_by_label("Said in Korean").fill("존")
    john.get_by_label("Nickname").fill("linda")
    press(john, "Save")
    expect(john.locator("[data-problem=name]")).to_contain_text("already has")
    look(page, "people")
    john.get_by_label("Nickname").fill("John")

    press(page, "한국어")
    press(page, "English")
    press(linda, "Forget")
    look(page, "forget")
    press(page.get_by_role("dialog"), "Forget")
    expect(page.locator(".profile")).to_have_count(1)
    server.http.patch("/v1/profiles/John", json={"name": "Jack"})  # on another device
    press(john, "Save")
    expect(john.get_by_text("Saved")).to_be_visible()
    assert stored(server, "Jack")["spoken_names"] == {"en": "Jack", "ko": "존"}

    john.get_by_label("Nickname").fill("민아")
    page.keyboard.press("Enter")
    expect(john.get_by_label("Said in English")).to_have_value("Mina")
    expect(john.get_by_label("Said in Korean")).to_have_value("존")
    with page.expect_response("**/audio/speech") as answer:
        press(john, "Hear the English name")
    assert answer.value.ok
    assert IS_FIREFOX or answer.value.request.post_data_json["input"] == "Mina"


def test_the_list_comes_back_with_the_server(visit):
    page = visit()
    page.route("**/v1/profiles", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="People").click()
    expect(page.locator("#people-problem")).to_contain_text("did not answer")
    expect(page.locator(".profile")).to_have_count(2)
    expect(page.locator("#people-problem")).to_be_hidden()


def test_a_person_adds_recordings_and_is_warned_before_replacing_them(visit):
    page = visit("#people")
    card_of(page, 1).get_by_role("link", name="Add recordings").click()
    press(page, "Begin")
    record(page, JOHN[0])
    expect(page.locator("#cause")).to_have_text(advice(Rejection.INCONSISTENT_SPEAKER))
    for text in (
        "Please close the garage door before you leave.",
        "We had soup and warm bread for lunch today.",
    ):
        record(page, spoken(text))
    expect(page.locator("#welcome")).to_have_text("The recordings of Linda were added")

    page.get_by_role("link", name="Enrol").click()
    begin(page, "john")
    expect(page.locator("#apply-problem")).to_contain_text("already has")
    page.locator("#taken").get_by_role("link", name="Replace voice").click()
    expect(page.locator("#target-help")).to_contain_text("erased for good")
    look(page, "enrol-replace")
    press(page, "Begin")
    record(page, JOHN[0])  # a stored set, which only a replacement takes again
    expect(page.locator("#step-title")).to_contain_text("John, step 2")


# Enrol


def test_a_whole_enrolment_on_a_small_phone_loses_no_good_set(visit, server):
    for name in samples.ENROLLED:
        server.http.delete(f"/v1/profiles/{name}")
    page = visit("#people", size=PHONE)
    page.locator("#nobody a").click()
    look(page, "phone-enrol")
    begin(page, HOSTILE)
    expect(page.locator("#record")).to_be_focused()
    record(page, JOHN[0])
    record(page, LINDA[0].scaled(20))
    expect(page.locator("#advice")).to_have_text(f"{advice(Rejection.TOO_LOUD)} Tries left: 3")
    for part in ("#prompt", "#record"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    look(page, "phone-advice")
    press(page, "한국어")
    expect(page.locator("#cause")).to_have_text(advice(Rejection.TOO_LOUD, "ko"))
    press(page, "English")
    record(page, LINDA[0])
    expect(page.locator("#cause")).to_have_text(advice(Rejection.INCONSISTENT_SPEAKER))

    page.locator("#record").click()
    page.evaluate("microphone.onended()")
    expect(page.locator("#step-problem")).to_contain_text("unplugged")
    page.get_by_role("link", name="Talk").click()
    page.get_by_role("link", name="Enrol").click()
    record(page, LINDA[1])
    expect(page.locator("#cause")).to_contain_text("another voice were dropped: 1")

    expect(page.locator("#countdown")).to_have_text(re.compile(r"Press Record within \d+ s"))
    look(page, "phone-challenge")
    page.evaluate(
        "const now = performance.now.bind(performance); performance.now = () => now() + 15e3; 0"
    )
    expect(page.locator("#expired")).to_be_visible()
    with page.expect_response("**/challenge") as renewed:
        press(page, "Show new words")
    assert renewed.value.json()["tries_left"] == 3
    expect(page.locator("#record")).to_be_focused()
    while page.locator("#reading").is_visible():
        record(page, spoken(page.locator("#prompt").inner_text()))
    expect(page.locator("#welcome")).to_have_text(f"{HOSTILE} is enrolled")
    page.get_by_role("link", name="Try it").click()
    expect(drop(page, "linda.flac", turn_of("linda")).locator(".name")).to_have_text(HOSTILE)
    assert page.title() == "voxken"


def test_an_enrolled_voice_is_named_at_once_and_different_person_does_not_carry_over(visit):
    page = visit("#enrol")
    begin(page, "Twin")
    record(page, LINDA[0])
    expect(page.locator("#ending")).to_have_text("This voice is already enrolled as Linda")
    look(page, "enrol-already")
    press(page, "I am not Linda")
    record(page, LINDA[0])
    expect(page.locator("#step-title")).to_contain_text("step 2 of 2")
    press(page, "Cancel")
    begin(page, "Johnny")
    record(page, JOHN[0])
    expect(page.locator("#ending")).to_have_text("This voice is already enrolled as John")


def test_each_ending_of_an_enrolment_is_told_with_a_new_start(visit):
    page = visit("#enrol")
    ending = page.locator("#ending")
    begin(page, "Pat")
    for _ in range(4):
        record(page, fan(5))
    expect(ending).to_contain_text("too many recordings were refused")
    expect(page.locator("#ending-advice")).to_have_text(advice(Rejection.NO_SPEECH))
    look(page, "enrol-ended")

    timed_out = {"json": {"stage": "failed", "code": "TIMED_OUT", "prompt": []}}
    for answer, cause in ((timed_out, "for too long"), ({"status": 404}, "restarted")):
        press(page, "Start again")
        expect(page.locator("#step-title")).to_contain_text("Pat, step 1")
        page.route("**/enrollments/*", lambda route, _, own=answer: route.fulfill(**own), times=1)
        check_health(page)
        expect(ending).to_contain_text(cause)
        assert not page.evaluate("microphone.isOpen")


def test_every_text_that_the_scripts_name_exists_in_both_languages(visit):
    table = visit().evaluate("import('/static/strings.js').then((module) => module.STRINGS)")
    for key, (english, korean) in table.items():
        assert sorted(re.findall(r"{\d}", english)) == sorted(re.findall(r"{\d}", korean)), key
        assert re.search("[가-힣]", korean) or key == "otherLanguage"
    web = Path(voxken.__file__).parent / "interfaces" / "server" / "web"
    sources = "".join(path.read_text("utf-8") for path in web.rglob("*.[jh]*"))
    named = re.findall(r'(?:data-(?:text|label|placeholder)=|PageError\()"(\w+)"', sources)
    assert {*named, *map(str, SpeakerStatus)} - {"identified"} <= set(table)
