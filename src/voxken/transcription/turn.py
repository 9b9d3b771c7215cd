"""One turn: a snapshot to both lanes, the join, then the decision."""

import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from voxken.audio.speech import DetectedSpeech, find_speech, without_silence
from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, Transcript
from voxken.core.errors import first_line
from voxken.core.turn import LaneError, Segment, Speaker, SpeakerStatus, Turn
from voxken.runtime.lanes import Lanes, Outcome, Requeue, join
from voxken.speakers.backends import SpeakerBackend, SpeakerBackends
from voxken.speakers.diarization import Diarization, SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.transcription.attribution import Labels, speaker_runs
from voxken.transcription.words import joined_transcripts, words_in

log = logging.getLogger(__name__)

_LONG = 20.0  # seconds of speech, beyond which a turn lets other jobs pass between its windows
_TELLS_LANGUAGE = 1.2  # seconds; a shorter remark is taken to be in the whole turn's language


@dataclass(frozen=True, slots=True)
class TurnRequest:
    hints: Hints
    candidates: Collection[str] | None = None
    serial: bool = False


@dataclass(frozen=True, slots=True)
class TurnEvidence:
    """A turn with what it was decided from, which only evaluation may see."""

    turn: Turn
    voice: SpeakerCluster | None = None
    clear_language: str | None = None


@dataclass(frozen=True, slots=True)
class TurnRunner:
    lanes: Lanes
    recognizer: Recognizer
    backends: SpeakerBackends

    @property
    def backend(self) -> SpeakerBackend:
        return self.backends.cpu

    def run(self, audio: Audio, request: TurnRequest, cancel: CancelToken) -> Turn:
        return self.measure(audio, request, cancel).turn

    def measure(self, audio: Audio, request: TurnRequest, cancel: CancelToken) -> TurnEvidence:
        speech = without_silence(find_speech(audio, self.backend.detector))
        nobody = self.backend.empty_roster.nobody
        if not speech.is_present:
            timings = dict.fromkeys(("stt", "speaker", "join"), 0.0)
            return TurnEvidence(
                Turn("", None, audio.seconds, nobody(SpeakerStatus.NO_SPEECH), timings)
            )

        start = time.perf_counter()
        is_long = speech.audio.seconds > _LONG
        stt, speaker_lane = self.lanes.stt, self.lanes.speaker
        hearing = stt.attempt(
            partial(words_in, speech, self.recognizer, request.hints, cancel),
            cancel,
            is_long=is_long,
        )
        if request.serial:
            join(cancel, hearing)

        def measure(requeue: Requeue, backend: SpeakerBackend) -> tuple[Diarization, Roster]:
            voices = backend.diarizer.voices(speech, cancel, requeue)
            return voices, backend.roster(cancel)

        measuring = speaker_lane.attempt(
            lambda requeue: self.backends.measure(partial(measure, requeue), cancel),
            cancel,
            is_long=is_long,
        )
        join(cancel, hearing, measuring)
        heard, measured = hearing.result(), measuring.result()
        timings = {
            "stt": heard.milliseconds,
            "speaker": measured.milliseconds,
            "join": 1000 * (time.perf_counter() - start),
        }

        words = heard.value or Transcript()
        errors = _errors("stt", heard.error) + _errors("speaker", measured.error)
        turn = Turn(
            words.text, words.language, audio.seconds, nobody(SpeakerStatus.FAILED), timings, errors
        )
        found, fallback = measured.value or (None, None)
        turn = replace(turn, fallbacks=tuple(filter(None, (self.recognizer.fallback, fallback))))
        if found is None:
            return TurnEvidence(turn)
        voices, roster = found[0].each, found[1]
        if not words.words and speech.may_be_noise and not heard.error:
            return TurnEvidence(replace(turn, speaker=roster.nobody(SpeakerStatus.NO_SPEECH)))
        if len(voices) > 1 and not heard.error:
            return self._part_voices(turn, speech, voices, roster, request, cancel)
        main = voices[0] if voices else None
        speaker = _identify(roster, main, words, request.candidates)
        return TurnEvidence(replace(turn, speaker=speaker), main, words.clear_language)

    def _part_voices(
        self,
        turn: Turn,
        speech: DetectedSpeech,
        voices: Sequence[SpeakerCluster],
        roster: Roster,
        request: TurnRequest,
        cancel: CancelToken,
    ) -> TurnEvidence:
        """Transcribe each voice apart: in one pass Whisper blends them, or drops the softer."""
        runs = speaker_runs(speech, voices)

        def hear(span: Span, pause: Requeue) -> Transcript:
            part = speech.part(span)
            hints = request.hints
            if span.start:
                pause()
            if not turn.language:
                return words_in(part, self.recognizer, hints, cancel, pause)
            if span.seconds >= _TELLS_LANGUAGE:
                words = words_in(part, self.recognizer, hints, cancel, pause)
                is_expected = words.language in (None, turn.language, *hints.preferred)
                if is_expected or words.is_language_clear:
                    return words
            # Too short or too unclear to have a language of its own.
            hints = replace(hints, languages=(turn.language,))
            return words_in(part, self.recognizer, hints, cancel, pause)

        again = self.lanes.stt.attempt(
            lambda requeue: [hear(span, requeue) for span, _ in runs],
            cancel,
            is_long=speech.audio.seconds > _LONG,
        )
        join(cancel, again)
        heard: Outcome[list[Transcript]] = again.result()
        turn = replace(turn, timings_ms={**turn.timings_ms, "second_pass": heard.milliseconds})
        if heard.value is None:  # the text mixes voices, so it cannot be credited to anyone
            unknown = roster.nobody(SpeakerStatus.UNKNOWN)
            return TurnEvidence(replace(turn, speaker=unknown, errors=_errors("stt", heard.error)))

        said = [(index, words) for (_, index), words in zip(runs, heard.value, strict=True)]
        own = [
            joined_transcripts([words for index, words in said if index == number])
            for number in range(len(voices))
        ]
        speakers = [
            _identify(roster, voice, words, request.candidates)
            for voice, words in zip(voices, own, strict=True)
        ]
        labels = Labels([speaker.name for speaker in speakers])
        segments = tuple(
            Segment(
                words.words, words.language, labels.of(n, speakers[n].name), speakers[n].voice_id
            )
            for n, words in said
            if words.words
        )
        main = speakers[0]
        kept = joined_transcripts(
            [words for n, words in said if main.voice_id in (None, speakers[n].voice_id)]
        )
        language = own[0].language or kept.language
        turn = replace(turn, text=kept.text, language=language, speaker=main, segments=segments)
        return TurnEvidence(turn, voices[0], own[0].clear_language)


def _identify(
    roster: Roster,
    voice: SpeakerCluster | None,
    words: Transcript,
    candidates: Collection[str] | None,
) -> Speaker:
    if voice is None:
        return roster.identify(None, 0, None, candidates)
    return roster.identify(voice.embedding, voice.seconds, words.clear_language, candidates)


def _errors(lane: str, error: Exception | None) -> tuple[LaneError, ...]:
    if error is None:
        return ()
    log.warning("the %s lane failed: %s", lane, type(error).__name__)
    return (LaneError(lane, first_line(error)),)
