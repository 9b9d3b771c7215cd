from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sounds import encoded, fan, sets_of, silence, spoken, turn_of

from voxken import EnrollmentRejected, NameTaken, ProfileNotFound, Voxken
from voxken.core.audio import joined
from voxken.core.enrolment import EnrollmentOptions
from voxken.enrolment import prompts
from voxken.enrolment.registrar import request_for

LINDA, JOHN = sets_of("linda"), sets_of("john")
MORE = "Yesterday evening a small brown dog followed us all the way home."


def code_of(voice, *arguments, **options):
    with pytest.raises(EnrollmentRejected) as caught:
        voice.enroll(*arguments, **options)
    return caught.value.code


def stored_sets(voice, name):
    return voice.store.recordings(voice.profiles.get(name).voice_id).sets


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def begin(voice, clock, sets=()):
    enroller = replace(voice._wiring().enroller(), clock=clock)
    flow = enroller.begin(request_for("Linda", EnrollmentOptions(), voice.store))
    for audio in sets:
        flow.submit(audio)
    return flow


def test_the_callback_gets_the_reference_and_the_sets_are_kept_exactly(tmp_path):
    told = []
    with Voxken(tmp_path, on_enrolled=lambda *given: told.append(given)) as voice:
        profile = voice.enroll("Linda", LINDA)
        kept = stored_sets(voice, "Linda")
    [(voice_id, reference)] = told
    assert (voice_id, np.linalg.norm(reference)) == (profile.voice_id, pytest.approx(1))
    assert all(np.array_equal(a.samples, b.samples) for a, b in zip(kept, LINDA, strict=True))


@pytest.mark.parametrize(
    ("code", "sets"),
    [
        ("TOO_FEW_SETS", LINDA[:4]),
        ("TOO_FEW_SETS", []),
        ("TOO_FEW_SETS", LINDA[:1]),
        ("INVALID_AUDIO", [*LINDA[:4], b"not audio"]),
        ("NO_SPEECH", [fan(5), *LINDA[1:]]),
        ("INCONSISTENT_SPEAKER", [*LINDA[:4], JOHN[4]]),
        ("DUPLICATE_RECORDING", [*LINDA[:4], encoded(LINDA[1].scaled(0.5), "mp3", "libmp3lame")]),
        ("NO_SPEECH", [fan(40)]),
        ("DUPLICATE_RECORDING", [joined([LINDA[0]] * 9)]),
    ],
)
def test_a_refused_enrolment_stores_nothing(voice, code, sets):
    assert code_of(voice, "Linda", sets) == code
    assert voice.profiles.list() == []


def test_one_long_recording_is_cut_into_sets(voice):
    voice.enroll("Linda", joined([silence(8), *LINDA[:3], silence(5), *LINDA[3:], spoken(MORE)]))
    assert len(stored_sets(voice, "Linda")) == 5
    assert voice.turn(turn_of("linda")).speaker.name == "Linda"


def test_one_voice_gets_one_name_unless_told_otherwise(voice):
    first = voice.enroll("Linda", LINDA)
    assert code_of(voice, "Twin", LINDA) == "ALREADY_ENROLLED"
    twin = voice.enroll("Twin", LINDA, different_person=True)
    assert voice.profiles.get("Linda").sounds_like == (twin.voice_id,)
    assert twin.sounds_like == (first.voice_id,)
    assert voice.turn(turn_of("linda")).speaker.status == "unknown"


def test_replace_keeps_the_old_voice_until_the_new_one_is_stored(voice):
    old = voice.enroll("Pat", LINDA)
    voice.profiles.update("Pat", attributes={"role": "cook"})
    with pytest.raises(NameTaken):
        voice.enroll("PAT", JOHN)
    assert code_of(voice, "Pat", [*JOHN[:4], fan(5)], replace=True) == "NO_SPEECH"
    assert voice.turn(turn_of("linda")).speaker.name == "Pat"
    assert voice.enroll("Pat", JOHN, replace=True).voice_id == old.voice_id
    assert voice.turn(turn_of("linda")).speaker.name is None
    assert voice.turn(turn_of("john")).speaker.attributes == {"role": "cook"}


def test_add_takes_only_new_sets_by_the_same_person(voice):
    with pytest.raises(ProfileNotFound):
        voice.enroll("Linda", [spoken(MORE)], add=True)
    voice.enroll("Linda", LINDA)
    assert code_of(voice, "Linda", JOHN, add=True) == "INCONSISTENT_SPEAKER"
    assert code_of(voice, "Linda", LINDA[:1], add=True) == "DUPLICATE_RECORDING"
    voice.enroll("Linda", [spoken(MORE)], add=True)
    assert len(stored_sets(voice, "Linda")) == 6


def test_a_refused_set_is_asked_for_again_alone_and_another_voice_is_refused_at_once(voice):
    flow = voice.begin_enrollment("Linda", challenge=False)
    second = flow.submit(LINDA[0])
    assert flow.submit(silence(5)) == replace(second, code="TOO_QUIET", tries_left=10)
    assert flow.submit(JOHN[0]) == replace(second, code="INCONSISTENT_SPEAKER", tries_left=9)
    assert flow.submit(JOHN[0]).code == "DUPLICATE_RECORDING"  # a repeat makes no majority
    *_, progress = [flow.submit(audio) for audio in LINDA[1:]]
    assert progress.voice_id == voice.profiles.get("Linda").voice_id
    assert [len(kept.samples) for kept in stored_sets(voice, "Linda")] == [
        len(audio.samples) for audio in LINDA
    ]


def test_when_the_first_set_is_the_odd_one_only_it_is_recorded_again(voice):
    flow = voice.begin_enrollment("Linda", challenge=False)
    steps = [flow.submit(audio) for audio in (JOHN[0], *LINDA)]
    assert [(step.accepted, step.code, step.dropped) for step in steps[:4]] == [
        (1, None, 0),
        (1, "INCONSISTENT_SPEAKER", 0),
        (2, None, 1),
        (3, None, 0),
    ]
    assert steps[-1].stage == "enrolled"
    assert all(
        np.array_equal(a.samples, b.samples)
        for a, b in zip(stored_sets(voice, "Linda"), LINDA, strict=True)
    )


def test_an_enrolled_voice_is_told_as_whom_after_one_set(household):
    progress = household.begin_enrollment("New", challenge=False).submit(JOHN[0])
    assert (progress.stage, progress.code) == ("failed", "ALREADY_ENROLLED")
    assert progress.enrolled_as == "John"


def test_adding_at_the_microphone_refuses_someone_elses_first_set(household):
    flow = household.begin_enrollment("Linda", add=True, challenge=False)
    assert flow.submit(spoken(MORE, "john")).code == "INCONSISTENT_SPEAKER"
    assert flow.submit(spoken(MORE)).accepted == 1
    flow.cancel()


def test_required_sentences_must_be_the_ones_shown(voice):
    flow = voice.begin_enrollment("Linda", require_sentences=True, challenge=False)
    assert flow.submit(LINDA[0]).code == "SENTENCE_MISMATCH"
    while not flow.progress.is_over:
        assert flow.submit(spoken(" ".join(flow.progress.prompt))).code is None
    assert flow.progress.stage == "enrolled"


def test_korean_sentences_are_compared_too(voice, corpus, monkeypatch):
    clips = corpus("korean", "enrol")[:5]
    monkeypatch.setitem(prompts.SENTENCES, "ko", [(clip.text,) for clip in clips])
    paths, options = [clip.path for clip in clips], {"language": "ko", "require_sentences": True}
    assert code_of(voice, "민아", paths[::-1], **options) == "SENTENCE_MISMATCH"
    assert voice.enroll("민아", paths, **options).spoken_names["ko"] == "민아"


def test_the_challenge_needs_the_fresh_words_in_time_by_the_same_voice(voice):
    flow = begin(voice, clock := Clock(), LINDA)
    asked = [flow.progress.prompt]
    assert (flow.progress.stage, voice.profiles.list()) == ("challenge", [])
    asked.append(flow.submit(LINDA[0]).prompt)  # a replay
    asked.append(flow.submit(spoken(asked[-1][0], "john")).prompt)
    clock.now += 21
    progress = flow.submit(spoken(asked[-1][0]))
    assert len(set(asked)) == 3
    assert (progress.stage, progress.code, voice.profiles.list()) == (
        "failed",
        "CHALLENGE_FAILED",
        [],
    )


def test_expired_challenge_words_are_renewed_at_no_cost_but_not_sooner(voice):
    flow = begin(voice, clock := Clock(), LINDA)
    first = flow.progress
    clock.now += 5
    assert (flow.seconds_left, flow.renew_challenge()) == (15, first)
    for _ in range(4):
        clock.now += 15
        assert flow.renew_challenge().prompt != first.prompt
    assert (flow.progress.tries_left, flow.progress.accepted, flow.seconds_left) == (3, 5, 20)


def test_a_synthetic_voice_that_answers_the_challenge_gets_through(voice):
    flow = begin(voice, Clock(), LINDA)
    while not flow.progress.is_over:
        flow.submit(spoken(flow.progress.prompt[0]))
    assert flow.progress.stage == "enrolled"


def test_an_abandoned_enrolment_times_out(voice):
    flow = begin(voice, clock := Clock(), LINDA[:2])
    clock.now += 121
    assert (flow.submit(LINDA[2]).stage, flow.progress.code) == ("failed", "TIMED_OUT")


@settings(max_examples=20)
@given(
    st.lists(
        st.sampled_from([0, 1, 2, 3, 4, "john", "quiet", "junk", "wait", "cancel"]), max_size=12
    )
)
def test_no_sequence_of_events_skips_a_gate_or_revives_an_ended_flow(household, events):
    clock = Clock()
    enroller = replace(household._wiring().enroller(), clock=clock)
    options = EnrollmentOptions(different_person=True)
    flow = enroller.begin(request_for("New", options, household.store), 3)
    inputs = {**dict(enumerate(LINDA)), "john": JOHN[0], "quiet": silence(4), "junk": b"?"}
    lindas = set()
    for event in events:
        before = flow.progress
        if event == "cancel":
            flow.cancel()
        elif event == "wait":
            clock.now += 70
        else:
            flow.submit(inputs[event])
            lindas |= {event} & set(range(5))
        after = flow.progress
        assert after == before or not before.is_over
        assert (
            before.accepted <= after.accepted <= before.accepted + (event not in ("quiet", "junk"))
        )
        assert after.accepted <= max(len(lindas), "john" in events)  # no repeat, and one voice
        assert after.stage != "challenge" or after.accepted == 3
        assert after.is_over or after.tries_left > 0
        assert after.stage != "enrolled"  # nothing here answers the challenge
