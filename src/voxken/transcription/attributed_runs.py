"""Whose name each run of a turn's words goes under. Where that is in doubt, nobody's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from voxken.core.audio import Span
from voxken.core.engines import Transcript
from voxken.core.turn import Speaker, SpeakerStatus
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import NEAR, Roster
from voxken.speakers.naming import Person
from voxken.transcription.attribution import SENTENCE_ENDS
from voxken.transcription.speaker_boundaries import Run

_OPENING_WORDS = 2.0  # seconds; a longer stretch can be judged by its own voice
_WHOLE_SENTENCE = 5  # words; Whisper puts a full stop after any fragment, so fewer prove nothing
_SURELY_ANOTHER = 3 * NEAR  # under the bar


@dataclass(frozen=True, slots=True)
class AttributedRun:
    span: Span
    words: Transcript
    voice: SpeakerCluster
    speaker: Speaker
    number: int  # shared by one voice's runs

    @property
    def person(self) -> Person:
        return Person(self.number, self.speaker.name, self.speaker.voice_id)


def credited(
    said: Sequence[tuple[Run, Transcript]],
    voices: Sequence[SpeakerCluster],
    speakers: Mapping[int, Speaker],
    roster: Roster,
    unsplit: Transcript,
) -> list[AttributedRun]:
    """`unsplit` is the whole turn heard in one pass, which shows where its sentences end."""
    credits: list[AttributedRun] = []
    for run, words in said:
        credit = AttributedRun(run.span, words, voices[run.voice], speakers[run.voice], run.voice)
        if credit.speaker.voice_id:
            nobody = roster.nobody(SpeakerStatus.UNKNOWN)
            if run.is_in_doubt:
                credit = replace(credit, speaker=nobody)
            elif credits and _may_open(credits[-1], credit, roster, unsplit):
                credits[-1] = replace(credits[-1], speaker=nobody, number=run.voice)
                credit = replace(credit, speaker=nobody)
        credits.append(credit)
    return credits


def _may_open(
    before: AttributedRun, named: AttributedRun, roster: Roster, unsplit: Transcript
) -> bool:
    """Whether a few unnamed words may be the start of the named sentence after them.

    "Never" is too short to be known by its voice, and the rest must not stand without it.
    """
    voice = before.voice
    if before.speaker.voice_id or voice.seconds > _OPENING_WORDS:
        return False
    if len(before.words.words) >= _WHOLE_SENTENCE and before.words.text.endswith(SENTENCE_ENDS):
        return False
    person = [profile.voice_id for profile in roster.profiles].index(named.speaker.voice_id or "")
    is_elsewhere = voice.is_far_softer_than(named.voice) or named.voice.is_far_softer_than(voice)
    if is_elsewhere or roster.margin(voice, person) < -_SURELY_ANOTHER:
        return False
    change = named.words.words[0].span.start
    last = min(unsplit.words, key=lambda word: abs(word.span.end - change), default=None)
    return last is None or not last.text.endswith(SENTENCE_ENDS)
