"""The speaker's half of a turn. It needs no recogniser."""

from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from voxken.audio.speech import DetectedSpeech, find_speech, without_silence
from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError, VoxkenError, first_line
from voxken.core.turn import Speaker, SpeakerStatus
from voxken.runtime.lanes import Lane, Outcome, Requeue, join
from voxken.speakers.backends import SpeakerBackend, SpeakerBackends
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.transcription.edge_phrase import split_off_phrase
from voxken.transcription.speaker_boundaries import Run, runs_in, without_scraps

LONG_SPEECH = 20.0  # seconds, beyond which a turn lets other jobs pass between its windows


@dataclass(frozen=True, slots=True)
class Measured:
    voices: tuple[SpeakerCluster, ...]  # as diarization found them, the main voice first
    roster: Roster
    distinct: tuple[SpeakerCluster, ...]  # with those of one enrolled person joined
    runs: tuple[Run, ...] = ()  # if asked for; their indices are into `distinct`
    fallback: str | None = None  # why the CPU did it, if it should not have


@dataclass(frozen=True, slots=True)
class Identifier:
    lane: Lane
    backends: SpeakerBackends

    def speech_in(self, audio: Audio) -> DetectedSpeech:
        return without_silence(find_speech(audio, self.backends.cpu.detector))

    def nobody(self, status: SpeakerStatus) -> Speaker:
        return self.backends.cpu.empty_roster.nobody(status)

    def start(
        self,
        speech: DetectedSpeech,
        cancel: CancelToken,
        roster: Roster | None = None,  # for evaluation, in place of the people who are enrolled
        *,
        with_runs: bool = False,
    ) -> Future[Outcome[Measured]]:
        def measure(requeue: Requeue, backend: SpeakerBackend) -> Measured:
            people, diarizer = roster or backend.roster(cancel), backend.diarizer

            def voice_in(span: Span) -> SpeakerCluster:
                requeue()
                return diarizer.as_one_voice(speech.audio.cut(span), span, cancel)

            found = diarizer.voices(speech, cancel, requeue, references=people.references)
            distinct = tuple(people.distinct(found.each))
            if with_runs and len(distinct) == 1:
                distinct = split_off_phrase(speech, distinct[0], found.pieces, people, voice_in)
            if not with_runs or len(distinct) < 2:
                return Measured(found.each, people, distinct)
            runs = runs_in(speech, distinct, people, lambda span: voice_in(span).embedding)
            runs = without_scraps(runs, speech, distinct, people)
            return Measured(found.each, people, distinct, tuple(runs))

        def work(requeue: Requeue) -> Measured:
            found, fallback = self.backends.measure(partial(measure, requeue), cancel)
            return replace(found, fallback=fallback)

        return self.lane.attempt(work, cancel, is_long=speech.audio.seconds > LONG_SPEECH)

    def measure(self, audio: Audio, cancel: CancelToken) -> Measured | None:
        """None without speech. There are no words to save here, so a failure is raised."""
        if not (speech := self.speech_in(audio)).is_present:
            return None
        join(cancel, pending := self.start(speech, cancel))
        if (error := pending.result().error) is None:
            return pending.result().value
        if isinstance(error, VoxkenError):
            raise error
        raise ModelError(f"the speaker model failed: {first_line(error)}") from error

    def identify(
        self, audio: Audio, candidates: Collection[str] | None, cancel: CancelToken
    ) -> Speaker:
        if (found := self.measure(audio, cancel)) is None:
            return self.nobody(SpeakerStatus.NO_SPEECH)
        return found.roster.identify_main(found.voices, candidates)
