"""A quick form of benchmarks/speakers.py. It guards against faults, and does not measure the rates:
most of these people are in the built-in cohort, which raises their bar."""

from itertools import islice

import numpy as np
import pytest
from sounds import load, silence

from voxken import EnrollmentRejected, HeardTurn, Voxken
from voxken.core.audio import joined
from voxken.evaluation.trials import Condition, members_of, roster_of, run_speaker_trial
from voxken.speakers.augment import telephone_band


@pytest.fixture(scope="module")
def far(corpus):
    rooms, noises = (
        [load(c.path) for c in corpus(*k)] for k in (("rooms", "room"), ("noise",) * 2)
    )
    return lambda cut, **options: Condition(cut, rooms, noises, **options)


def by_speaker(clips):
    people = {}
    for clip in clips:
        people.setdefault(clip.speaker, []).append(clip)
    return people


def young(corpus, role):
    return by_speaker(c for c in corpus("children", role) if int(c.cells["session"][1:]) <= 9)


@pytest.fixture(scope="module")
def children(tmp_path_factory, corpus):
    """Five children of 6 to 9 are enrolled."""
    with Voxken(tmp_path_factory.mktemp("kids"), settings={"speaker_model": "campplus"}) as voice:
        for speaker, clips in islice(young(corpus, "enrol").items(), 10, 25, 3):
            # Two of them are at the limit for one person, 0.65, within what rounding moves.
            voice.enroll(speaker, [clip.path for clip in clips], different_person=True)
        yield voice


@pytest.mark.parametrize(
    ("folder", "channel", "most_missed"),
    [
        ("english", telephone_band, (0.4, 0.7, None)),
        ("korean", None, (0.3, 0.7, 0.7)),
        ("accents", None, (0.15, 0.3, 0.4)),
        ("children", None, (0.15, 0.45, 0.6)),
    ],
)
def test_strangers_of_the_same_kind_get_no_name(
    household, corpus, far, folder, channel, most_missed
):
    inspector = household.inspector()
    enrolling = list(by_speaker(corpus(folder, "enrol")).values())[-12:]
    clips = [clip for own in enrolling[:5] for clip in own[:3]]
    members = members_of(inspector, clips, channel=channel)
    roster, people = roster_of(members, inspector.roster()), by_speaker(corpus(folder, "test"))
    conditions = *(Condition(s, channel=channel) for s in (2, 1)), far(2, channel=channel)
    spoken = [clip for own in enrolling for clip in people[own[0].speaker][:3]]
    owners, wrong = {member.speaker for member in members}, 0
    for condition, most in zip(conditions, most_missed, strict=True):
        trials = filter(None, (run_speaker_trial(inspector, clip, condition) for clip in spoken))
        names = [(trial.clip.speaker, roster.identify_main(trial.voices).name) for trial in trials]
        wrong += sum(name not in (None, speaker) for speaker, name in names)
        if most:  # a distant voice on a telephone is nearly always missed
            assert np.mean([name is None for who, name in names if who in owners]) <= most
    assert wrong <= 1  # of about 100


def test_a_recording_of_other_children_gets_no_name(children, corpus):
    people, enrolled = young(corpus, "test"), [profile.name for profile in children.profiles.list()]
    others = [own[:2] for speaker, own in people.items() if speaker not in enrolled][:12]
    clips = [clip for turn in zip(*others, strict=True) for clip in turn]
    result = children.transcribe(joined(load(clip.path) for clip in clips), language="en")
    assert not any(segment.voice_id for segment in result.segments)
    assert len({segment.speaker for segment in result.segments}) >= 9


def test_a_short_answer_is_named_with_the_help_of_the_turn_before(real_household, corpus, far):
    people, inspector = by_speaker(corpus("korean", "test")), real_household.inspector()
    owner, stranger = (people[speaker] for speaker in list(people)[1:3])
    place = far(1)
    long, short = (Condition(s, place.rooms[2:3], place.noises[10:11]) for s in (3, 0.8))
    first = next(filter(None, (long.applied(clip, inspector) for clip in owner)))
    answers = [short.applied(clip, inspector) for clip in (*owner[-14:], *stranger[-4:])]
    with real_household.stream(realtime=False, language="ko") as stream:
        starts = np.cumsum([first.seconds + 1, *(answer.seconds + 1 for answer in answers)])
        for audio in (first, *answers):
            stream.push(joined([audio, silence(1)]).samples)
        stream.end()
        turns = [event for event in stream if isinstance(event, HeardTurn)]
    own = [heard.turn.speaker for heard in turns if heard.start < starts[14] - 0.6]
    assert {speaker.name for speaker in own} <= {None, owner[0].speaker}
    assert "conversation" in [speaker.basis for speaker in own]
    assert len(turns) > len(own)
    assert not any(heard.turn.speaker.name for heard in turns[len(own) :])


def test_add_takes_the_owner_from_anywhere_and_nobody_else(voice, corpus, far):
    (owner, sets), (other, _) = islice(by_speaker(corpus("english", "enrol")).items(), 2)
    voice.enroll(owner, [clip.path for clip in sets])
    people, inspector = by_speaker(corpus("english", "test")), voice.inspector()
    distant = Condition(None, far(1).rooms[1:2], far(1).noises[10:11])

    def ways(clips):
        yield [telephone_band(load(clips[0].path))]
        yield [distant.applied(clips[1], inspector)]
        yield [Condition(1).applied(clips[2], inspector)]

    mixed = [load(clip.path) for clip in (*people[owner][5:8], people[other][4])]
    for recordings in (*ways(people[other]), mixed):
        with pytest.raises(EnrollmentRejected, match="INCONSISTENT_SPEAKER"):
            voice.enroll(owner, recordings, add=True)
    for recordings in ways(people[owner]):
        voice.enroll(owner, recordings, add=True)
    assert voice.identify(people[owner][4].path).name == owner


def test_noise_gets_no_name_from_identify(children, corpus):
    assert not any(children.identify(clip.path).name for clip in corpus("noise", "noise")[::2])
