"""The OpenAPI page says what the server does."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright
from pydantic import TypeAdapter
from serving import wav
from sounds import silence, turn_of

from voxken.core.audio import joined
from voxken.interfaces.server.http import schemas

JOHN = wav(turn_of("john"))
MEETING = wav(joined([turn_of("john"), silence(0.5), turn_of("cori")]))
VERBOSE = {"response_format": "verbose_json", "timestamp_granularities": "word,segment"}
DIARIZED = {"response_format": "diarized_json", "include[]": "subtitles"}


def test_every_answer_has_a_schema_and_every_error_is_the_one_sent(server):
    for path, operations in server.http.get("/openapi.json").json()["paths"].items():
        for operation in operations.values():
            good, *errors = sorted(answers := operation["responses"])
            assert errors == ["4XX", "5XX"], path
            assert "ErrorAnswer" in str(answers["4XX"])
            for media in answers[good]["content"].values():
                assert media["schema"], path
                assert "additionalProperties" not in media["schema"], path


@pytest.mark.parametrize(
    ("schema", "path", "file", "fields"),
    [
        (schemas.Turn, "/v1/turns", MEETING, {"explain": "true"}),
        (schemas.Speaker, "/v1/identify", JOHN, {"explain": "true"}),
        (schemas.Transcript, "/v1/audio/transcriptions", JOHN, {}),
        (schemas.Transcript, "/v1/audio/transcriptions", JOHN, {"include": "logprobs"}),
        (schemas.VerboseTranscript, "/v1/audio/transcriptions", JOHN, VERBOSE),
        (schemas.DiarizedTranscript, "/v1/audio/transcriptions", MEETING, DIARIZED),
        (schemas.ErrorAnswer, "/v1/turns", b"not audio", {}),
    ],
    ids=range(7),
)
def test_answers_have_just_the_documented_fields(server, schema, path, file, fields):
    answer = server.http.post(path, files={"file": file}, data=fields, headers=server.key)
    TypeAdapter(schema).validate_json(answer.content, strict=True, extra="forbid")
    if fields is DIARIZED:
        assert [name in answer.json()["subtitles"]["srt"] for name in ("John:", "A:")] == [True] * 2


def test_the_forms_work_as_they_are_offered(server):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")

    def tried(path):
        block = page.locator(".opblock", has=page.locator(f'[data-path="{path}"]')).first
        block.locator(".opblock-summary-control").click()
        block.get_by_role("button", name="Try it out").click()
        if path in uploads:
            file = {"name": "a.wav", "mimeType": "audio/wav", "buffer": JOHN}
            block.locator("input[type=file]").set_input_files(file)
            page.wait_for_timeout(500)  # Swagger UI takes a field's value after a delay
        with page.expect_response(f"**{path}") as waiting:
            block.get_by_role("button", name="Execute").click()
        assert waiting.value.status == 200, waiting.value.text()
        return waiting.value

    uploads = ("/v1/turns", "/v1/audio/transcriptions")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        ) as browser,
    ):
        # Through a proxy every route needs the token.
        page = browser.new_page(extra_http_headers={"X-Forwarded-For": "192.0.2.1"})
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".auth-container input").fill(server.key["Authorization"].split()[1])
        page.locator(".auth-container button.authorize").click()
        page.locator(".auth-container .btn-done").click()
        for path in uploads:
            assert json.loads(tried(path).text())["speaker"]["name"] == "John"
        assert tried("/v1/audio/speech").headers["content-type"] == "audio/mpeg"
