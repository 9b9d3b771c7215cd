"""One turn: the same speech to both lanes, the join, then the decision."""

import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, Transcript
from voxken.core.errors import first_line
from voxken.core.faults import log_fault
from voxken.core.turn import LaneError, Speaker, SpeakerStatus, Turn
from voxken.runtime.lanes import Lanes, Requeue, join
from voxken.speakers.backends import SpeakerBackend
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.speakers.recent import SHORT_ANSWER, NamedTurn, voices_of
from voxken.transcription.attributed_runs import AttributedRun, credited
from voxken.transcription.attribution import Labels, segments_of, words_by_run
from voxken.transcription.identification import LONG_SPEECH, Identifier, Measured
from voxken.transcription.speaker_boundaries import Run
from voxken.transcription.words import words_in

log = logging.getLogger(__name__)

_TELLS_LANGUAGE = 1.2  # seconds; a shorter remark is taken to be in the whole turn's language


@dataclass(frozen=True, slots=True)
class TurnRequest:
    hints: Hints
    candidates: Collection[str] | None = None
    serial: bool = False
    recent: tuple[NamedTurn, ...] = ()  # in a live stream
    roster: Roster | None = None  # for evaluation, in place of the people who are enrolled


@dataclass(frozen=True, slots=True)
class TurnEvidence:
    """A turn with the embeddings that it was decided from, which never leave the process."""

    turn: Turn
    measured: Measured | None = None
    voice: SpeakerCluster | None = None  # the one that `turn.speaker` describes
    # With several voices: each one's stretches, in order, as turns of their own.
    parts: tuple[tuple[Span, "TurnEvidence"], ...] = ()


@dataclass(frozen=True, slots=True)
class TurnRunner:
    lanes: Lanes
    recognizer: Recognizer
    identifier: Identifier

    @property
    def backend(self) -> SpeakerBackend:
        return self.identifier.backends.cpu

    def run(self, audio: Audio, request: TurnRequest, cancel: CancelToken) -> Turn:
        return self.measure(audio, request, cancel).turn

    def measure(self, audio: Audio, request: TurnRequest, cancel: CancelToken) -> TurnEvidence:
        speech, nobody = self.identifier.speech_in(audio), self.identifier.nobody
        if not speech.is_present:
            timings = dict.fromkeys(("stt", "speaker", "join"), 0.0)
            silent = Turn("", None, audio.seconds, nobody(SpeakerStatus.NO_SPEECH), timings)
            return TurnEvidence(silent)

        start = time.perf_counter()
        hearing = self.lanes.stt.attempt(
            partial(words_in, speech, self.recognizer, request.hints, cancel),
            cancel,
            is_long=speech.audio.seconds > LONG_SPEECH,
        )
        if request.serial:
            join(cancel, hearing)
        measuring = self.identifier.start(speech, cancel, request.roster, with_runs=True)
        join(cancel, hearing, measuring)
        heard, measured = hearing.result(), measuring.result()
        timings = {
            "stt": heard.milliseconds,
            "speaker": measured.milliseconds,
            "join": 1000 * (time.perf_counter() - start),
        }

        words, found = heard.value or Transcript(), measured.value
        turn = Turn(
            words.text,
            words.language,
            audio.seconds,
            nobody(SpeakerStatus.FAILED),
            timings,
            _errors("stt", heard.error) + _errors("speaker", measured.error),
            fallbacks=tuple(
                filter(None, (self.recognizer.fallback, found.fallback if found else None))
            ),
        )
        if found is None:
            return TurnEvidence(turn)
        if not (words.words or heard.error):
            return TurnEvidence(replace(turn, speaker=found.roster.nobody(SpeakerStatus.NO_SPEECH)))
        if not (voices := found.distinct):
            speaker = found.roster.identify(None, request.candidates)
            return TurnEvidence(replace(turn, speaker=speaker), found)
        said = [(found.runs[0] if len(found.runs) == 1 else Run(Span(0, 0), 0), words)]
        if len(found.runs) > 1 and not heard.error:
            again = self.lanes.stt.attempt(
                partial(self._hear_apart, speech, found.runs, turn.language, request.hints, cancel),
                cancel,
                is_long=speech.audio.seconds > LONG_SPEECH,
            )
            join(cancel, again)
            apart = again.result()
            turn = replace(turn, timings_ms={**timings, "second_pass": apart.milliseconds})
            if not apart.value:  # the text mixes voices, so it cannot be credited to anyone
                unknown = found.roster.nobody(SpeakerStatus.UNKNOWN)
                errors = _errors("stt", apart.error)
                return TurnEvidence(replace(turn, speaker=unknown, errors=errors))
            said = apart.value
        speaking = {run.voice for run, _ in said}
        speakers = {index: _identify(found.roster, voices[index], request) for index in speaking}
        credits = credited(said, voices, speakers, found.roster, words)
        return _evidence(turn, credits, speech, found)

    def _hear_apart(
        self,
        speech: DetectedSpeech,
        runs: Sequence[Run],
        language: str | None,
        hints: Hints,
        cancel: CancelToken,
        requeue: Requeue,
    ) -> list[tuple[Run, Transcript]]:
        def transcribe(part: DetectedSpeech) -> Transcript:
            requeue()
            if not language or part.audio.seconds >= _TELLS_LANGUAGE:
                words = words_in(part, self.recognizer, hints, cancel, requeue)
                is_expected = words.language in (None, language, *hints.preferred)
                if is_expected or words.is_language_clear or not language:
                    return words
            # Too short or too unclear to have a language of its own.
            fixed = replace(hints, languages=(language,), expected=None)
            return words_in(part, self.recognizer, fixed, cancel, requeue)

        return words_by_run(speech, ((run.span, run) for run in runs), transcribe)


def _evidence(
    turn: Turn, credits: Sequence[AttributedRun], speech: DetectedSpeech, found: Measured
) -> TurnEvidence:
    whole = _attributed(turn, credits, found)
    groups = [list(group) for _, group in groupby(credits, lambda credit: credit.person)]
    if len(groups) == 1:
        return whole
    starts = (speech.in_source(group[0].span)[0].start for group in groups[1:])
    parts = []
    for (start, end), group in zip(pairwise([0, *starts, turn.duration]), groups, strict=True):
        own = [replace(credit, words=credit.words.shifted(-start)) for credit in group]
        parts.append(
            (Span(start, end), _attributed(replace(turn, duration=end - start), own, found))
        )
    return replace(whole, parts=tuple(parts))


def _attributed(turn: Turn, credits: Sequence[AttributedRun], found: Measured) -> TurnEvidence:
    """The turn goes to the weightiest voice that said anything: a breath can be a voice too."""
    main = min(credits, key=lambda credit: (-credit.voice.weight, not credit.speaker.voice_id))
    people = [credit.person for credit in credits]
    segments = segments_of([(c.person, c.words) for c in credits], Labels(people))
    kept = Transcript.joined(
        [c.words for c in credits if main.speaker.voice_id in (None, c.speaker.voice_id)]
    )
    own = Transcript.joined([c.words for c in credits if c.person == main.person])
    is_mixed = len({(segment.speaker, segment.language) for segment in segments}) > 1
    turn = replace(
        turn,
        text=kept.text,
        language=own.language or kept.language,
        speaker=main.speaker,
        segments=segments if is_mixed else (),
    )
    return TurnEvidence(turn, found, main.voice)


def _identify(roster: Roster, voice: SpeakerCluster, request: TurnRequest) -> Speaker:
    recent = voices_of(request.recent, roster.space.id) if voice.seconds < SHORT_ANSWER else None
    return roster.identify(voice, request.candidates, recent)


def _errors(lane: str, error: Exception | None) -> tuple[LaneError, ...]:
    if error is None:
        return ()
    log_fault(log, f"the {lane} lane failed", error)
    return (LaneError(lane, first_line(error)),)
