import pytest

from voxken.audio import samples


def post(server, route, voice, headers=None, **fields):
    files = {"file": samples.turn(voice).read_bytes()}
    return server.http.post(route, files=files, data=fields, headers=headers).json()


def test_identify_over_http_is_the_librarys(server, household):
    expected = household.identify(samples.turn("john")).to_dict()
    assert post(server, "/v1/identify", "john") == expected
    assert (expected["name"], expected["basis"], expected["confidence"] > 0.99) == (
        "John",
        "voice",
        True,
    )


@pytest.mark.parametrize("route", ["/v1/turns", "/v1/identify"])
def test_only_the_tokens_holder_learns_whom_a_stranger_came_near(server, route):
    for headers in (None, {"Authorization": "Bearer wrong"}):
        answer = post(server, route, "cori", headers, explain="true")
        assert answer.get("speaker", answer)["explanation"]["reason"] in ("no_match", "weak_match")
        assert not any(secret in str(answer) for secret in ("Linda", "John", "nearest"))
    answer = post(server, route, "cori", server.key, explain="true")
    nearest = answer.get("speaker", answer)["explanation"]["nearest"]
    assert {each["name"] for each in nearest} == {"Linda", "John"}
    assert "explanation" not in str(post(server, route, "cori", server.key))


def test_candidates_may_be_blank_or_have_commas(server, household):
    linda, john = (household.profiles.get(name).voice_id for name in ("Linda", "John"))
    for candidates, name in (("", "John"), (f"{linda}, {john}", "John"), (f"{linda},", None)):
        assert post(server, "/v1/identify", "john", candidates=candidates)["name"] == name
