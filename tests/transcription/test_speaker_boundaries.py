import numpy as np
import pytest
from sounds import RATE, hiss, silence, spoken

from voxken import Profile
from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Span, joined
from voxken.core.cancel import CancelToken
from voxken.core.engines import Space, Transcript, Word
from voxken.listening.speaker_change import SpeakerChangeDetector
from voxken.speakers.calibration import UNCALIBRATED
from voxken.speakers.contrast import KnownVoices
from voxken.speakers.diarization import SpeakerCluster, cluster
from voxken.speakers.matching import Roster
from voxken.speakers.tuning import ModelTuning
from voxken.transcription.attributed_runs import credited
from voxken.transcription.speaker_boundaries import Run, runs_in
from voxken.transcription.turn import TurnRequest

AXES = np.eye(4, dtype=np.float32)
BELL = "Somebody is ringing the bell downstairs."


def tight(text, name):
    audio = spoken(text, name)
    loud = np.flatnonzero(np.abs(audio.samples) > 0.01) / RATE
    return audio.cut(Span(loud[0], loud[-1]))


def handover(first, second, text, gap):
    parts = tight(BELL, first), silence(gap), tight(text, second)
    return joined([silence(0.4), *parts, silence(0.4)])


@pytest.mark.parametrize("names", [("linda", "john"), ("john", "linda")])
@pytest.mark.parametrize(
    ("text", "gap"),
    [("Never unlock the front door.", 0.15), ("Unlock the door.", 0.1), ("Unlock the door.", 0.3)],
)
def test_each_sentence_is_whole_under_its_own_name(household, names, text, gap):
    segments = household.turn(handover(*names, text, gap)).segments
    said = [(each.speaker.lower(), each.text.lower().strip(".!")) for each in segments]
    assert said == [(names[0], BELL.lower().strip(".")), (names[1], text.lower().strip("."))]


def test_each_voice_is_also_a_turn_of_its_own(household):
    audio, wiring = (
        handover("linda", "john", "Never unlock the front door.", 0.15),
        household._wiring(),
    )
    evidence = wiring.turns().measure(audio, TurnRequest(wiring.hints(None)), CancelToken())
    (first, linda), (second, john) = evidence.parts
    assert (linda.turn.speaker.name, john.turn.speaker.name) == ("Linda", "John")
    assert john.turn.text.lower().startswith("never")
    assert (first.start, first.end, second.end) == (0, second.start, audio.seconds)
    assert first.end == pytest.approx(0.475 + tight(BELL, "linda").seconds, abs=0.1)


def roster_of(people):
    profiles = tuple(Profile(str(n), str(n)) for n in range(people))
    return Roster(Space("test", "test"), profiles, AXES[:people], UNCALIBRATED)


def voice_of(span, scores, rms=0.1):
    """It scores so against the first people, and the rest of it is shared by every voice."""
    embedding = (
        np.array(scores) @ AXES[: len(scores)] + np.sqrt(1 - np.square(scores).sum()) * AXES[-1]
    )
    return SpeakerCluster((span,), span.seconds, rms, embedding.astype(np.float32))


def test_two_people_who_sound_alike_are_told_apart_by_their_profiles():
    voices = [voice_of(Span(0, 2), [0.6, 0.3]), voice_of(Span(2, 4), [0.3, 0.6])]
    weaker = voice_of(Span(2, 4), [0.45, 0.3])
    known = KnownVoices(AXES[:2], 0.45)
    assert len(cluster(voices, ModelTuning())) == 1
    assert len(cluster(voices, ModelTuning(), known=known)) == 2
    assert len(cluster([voices[0], weaker], ModelTuning(), known=known)) == 1


@pytest.mark.parametrize(
    ("middle", "cut", "is_in_doubt"), [(0, 2.5, False), (1, 2.0, False), (2, 2.0, True)]
)
def test_a_word_between_two_pauses_goes_to_the_voice_that_it_sounds_like(middle, cut, is_in_doubt):
    samples = hiss(4.48, 0.1).samples.copy()
    for pause in 2.0, 2.5:
        samples[int((pause - 0.06) * RATE) : int((pause + 0.06) * RATE)] *= 0.01
    speech = DetectedSpeech.of(Audio(samples), None)
    voices = [voice_of(Span(0, 2.5), [1, 0]), voice_of(Span(2.5, 4.48), [0, 1])]

    def embed(span):
        return AXES[0 if span.end < 2.1 else 1 if span.start > 2.4 else middle]

    first, second = runs_in(speech, voices, roster_of(2), embed)
    assert (first.span.end, second.is_in_doubt) == (pytest.approx(cut, abs=0.06), is_in_doubt)


@pytest.mark.parametrize(
    ("opening", "score", "is_in_doubt", "name"),
    [
        (" Never", 0.3, False, None),  # perhaps the same person, in the same sentence
        (" Never.", 0.3, False, "0"),
        (" Never", 0.0, False, "0"),
        (" Never.", 0.0, True, None),
    ],
)
def test_a_sentence_that_may_lack_its_start_gets_no_name(opening, score, is_in_doubt, name):
    roster, spans = roster_of(1), (Span(0, 0.5), Span(0.5, 2))
    voices = [voice_of(spans[0], [score]), voice_of(spans[1], [0.8])]
    words = Word(opening, spans[0]), Word(" unlock.", spans[1])
    runs = Run(spans[0], 0), Run(spans[1], 1, is_in_doubt)
    said = [(run, Transcript((word,))) for run, word in zip(runs, words, strict=True)]
    speakers = dict(enumerate(map(roster.identify, voices)))
    credits = credited(said, voices, speakers, roster, Transcript(words))
    assert [credit.speaker.name for credit in credits] == [None, name]


def test_doubt_holds_when_the_voice_before_gave_no_words():
    roster, span = roster_of(1), Span(0.7, 3)
    voice, words = voice_of(span, [0.8]), Transcript((Word(" Unlock.", span),))
    said = [(Run(span, 0, is_in_doubt=True), words)]
    (credit,) = credited(said, [voice], {0: roster.identify(voice)}, roster, words)
    assert credit.speaker.name is None


@pytest.mark.parametrize(("was_there_before", "cuts"), [(True, 2), (False, 0)])
def test_one_soft_second_counts_as_background_only_if_there_was_one_before(was_there_before, cuts):
    detector, roster = SpeakerChangeDetector(), roster_of(1)
    soft, louder, owner = ([0.0], 0.02), ([0.0], 0.08), ([0.99], 0.1)
    windows = [soft] * 4 * was_there_before + [owner] * 4 + [soft, louder]
    found = [
        detector.cut_after(voice_of(Span(0.4 * n, 0.4 * n + 1), *window), roster, lambda span: [])
        for n, window in enumerate(windows)
    ]
    assert sum(cut is not None for cut in found) == cuts


def test_a_guests_last_syllables_are_not_cut_off_as_another_voice(household, corpus):
    stems = ("Tk-0185", "6M-0259")  # diarization finds two voices in each
    clips = [clip for clip in corpus("korean", "test") if clip.path.stem.endswith(stems)]
    assert [household.turn(clip.path, language="ko").segments for clip in clips] == [(), ()]
