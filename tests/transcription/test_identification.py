import asyncio
import json

import pytest
from sounds import sets_of, silence, turn_of

from voxken import Cancelled, CancelToken, ModelError, Voxken
from voxken.core.audio import joined

LINDA, JOHN, CORI = map(turn_of, ("linda", "john", "cori"))


def test_identify_gives_the_turns_speaker_and_needs_no_recogniser(household):
    settings = {"speaker_model": "campplus", "model": "/no/such/model"}
    with Voxken(household.settings.home, settings=settings) as voice:
        for audio in (LINDA, CORI, silence(1)):
            assert voice.identify(audio) == household.turn(audio).speaker
        assert asyncio.run(voice.aidentify(JOHN)).name == "John"


def test_identify_heeds_candidates_and_a_cancel_and_counts_other_voices(household):
    speaker = household.identify(LINDA, candidates=[household.profiles.get("John").voice_id])
    assert (speaker.status, speaker.explanation.reason) == ("unknown", "not_a_candidate")
    assert household.identify(joined([JOHN, CORI.scaled(0.3)])).to_dict()["other_voices"] == 1
    (cancel := CancelToken()).set()
    with pytest.raises(Cancelled):
        household.identify(LINDA, cancel=cancel)


def test_a_calibration_stored_by_the_first_release_still_sets_the_rate(voice):
    voice.enroll("Linda", sets_of("linda"))
    usual, inspector = voice.identify(CORI).explanation.required_score, voice.inspector()
    rows = [{"seconds": 3, "mean": 0.1, "alone": [0.1, 0.1], "in_household": [0.1, 0.1]}]
    released = json.dumps({"far": 0.001, "languages": {"en": rows}})
    voice.store.set_calibration(f"{inspector.roster().space.id}-r1", released)
    assert voice.identify(CORI).explanation.required_score > usual + 0.05
    inspector.store_calibration(None)
    assert voice.identify(CORI).explanation.required_score == usual


def test_a_failed_speaker_model_is_an_error_and_not_an_unknown_voice(household, monkeypatch):
    monkeypatch.setattr(household._wiring().backend().diarizer, "voices", lambda *_, **__: 1 / 0)
    with pytest.raises(ModelError, match="division"):
        household.identify(LINDA)
