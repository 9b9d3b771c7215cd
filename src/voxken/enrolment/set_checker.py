"""The measurements that the enrolment flow asks for, each made on its lane."""

import logging
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace

from voxken.audio.speech import DetectedSpeech, find_speech, without_silence
from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, SpoofDetector
from voxken.core.enrolment import EnrollmentOptions, GateLimits, Rejection, SetReport
from voxken.enrolment.duplicates import waveform_correlation
from voxken.enrolment.gates import broken_rule, limits_for, measure
from voxken.enrolment.prompts import resemblance
from voxken.runtime.lanes import Lanes
from voxken.speakers.backends import SpeakerBackend
from voxken.speakers.verification import is_voice_of
from voxken.transcription.words import words_in

log = logging.getLogger(__name__)

_MEAN_IS_NEARER = 0.08


@dataclass(frozen=True, slots=True)
class SetChecker:
    lanes: Lanes
    backend: SpeakerBackend
    spoof_detector: SpoofDetector | None
    limits: GateLimits
    recognizer: Callable[[], Recognizer]  # loaded only if words must be checked

    @property
    def languages(self) -> Collection[str]:
        """Those in which words can be checked."""
        return self.recognizer().languages

    @property
    def shortest_set(self) -> float:
        return self.limits.min_seconds

    @property
    def space_id(self) -> str:
        return self.backend.space_id

    @property
    def min_pair_cosine(self) -> float:
        own = self.limits.min_pair_cosine
        return self.backend.tuning.min_pair_cosine if own is None else own

    @property
    def min_mean_cosine(self) -> float:
        """Of one recording to the mean of several, which strangers also come nearer."""
        return self.min_pair_cosine + _MEAN_IS_NEARER

    def job(self, cancel: CancelToken | None) -> AbstractContextManager[CancelToken]:
        return self.lanes.job(cancel)

    def detect_speech(self, audio: Audio) -> DetectedSpeech:
        return find_speech(audio, self.backend.detector)

    def trimmed(self, audio: Audio) -> Audio:
        """Without its long silences, and at its own level."""
        speech = without_silence(self.detect_speech(audio))
        if not speech.is_present:
            return audio
        return audio.splice(speech.in_source(Span(0, speech.audio.seconds)))

    def inspect(
        self,
        audio: Audio,
        cancel: CancelToken,
        *,
        is_added: bool = False,
        may_be_short: bool = False,
    ) -> SetReport:
        """The checks that need nothing but the recording."""
        return self.lanes.speaker.call(lambda: self._inspect(audio, is_added, may_be_short, cancel))

    def screen(
        self,
        audio: Audio,
        earlier: Sequence[Audio],
        prompt: tuple[str, ...],
        options: EnrollmentOptions,
        cancel: CancelToken,
        *,
        may_be_short: bool = False,
    ) -> SetReport:
        """Every check on one recording of an enrolment, but that of whose voice it is."""
        report = self.inspect(audio, cancel, is_added=options.add, may_be_short=may_be_short)
        if report.code:
            return report
        limits = self.limits
        if any(waveform_correlation(audio, e) > limits.max_duplicate_correlation for e in earlier):
            return replace(report, code=Rejection.DUPLICATE_RECORDING)
        if options.require_sentences and (
            self.match_with(prompt, audio, options.language, cancel) < limits.min_sentence_match
        ):
            return replace(report, code=Rejection.SENTENCE_MISMATCH)
        return report

    def embed(self, audio: Audio, cancel: CancelToken) -> Floats:
        return self.lanes.speaker.call(lambda: self.backend.maker.embed_set(audio, cancel))

    def start_embedding(self, audio: Audio, cancel: CancelToken) -> Future[Floats]:
        """On the lane that `screen` leaves free, so that the two run side by side."""
        maker = self.backend.maker
        lane = self.lanes.stt if maker.threads > 1 else self.lanes.speaker
        return lane.submit(lambda: maker.embed_set(audio, cancel))

    def reference(
        self, sets: Sequence[Audio], known: Sequence[Floats], cancel: CancelToken
    ) -> Floats:
        return self.lanes.speaker.call(lambda: self.backend.maker.reference(sets, cancel, known))

    def is_voice_of(self, voice_id: str, recordings: Sequence[Audio], cancel: CancelToken) -> bool:
        """Whether every one of the recordings, short or long, is this enrolled person's."""
        return self.lanes.speaker.call(
            lambda: is_voice_of(self.backend, voice_id, recordings, cancel)
        )

    def is_one_voice(self, audio: Audio, cancel: CancelToken) -> bool:
        speech = without_silence(self.detect_speech(audio))
        if not speech.is_present:
            return False
        voices = self.lanes.speaker.call(lambda: self.backend.diarizer.voices(speech, cancel))
        return len(voices.each) == 1

    def match_with(
        self, prompt: tuple[str, ...], audio: Audio, language: str, cancel: CancelToken
    ) -> float:
        """From 0 to 1. The recogniser is not told what to expect, or it would hear it."""
        speech = without_silence(self.detect_speech(audio))
        recognizer, hints = self.recognizer(), Hints((language,))
        heard = self.lanes.stt.call(lambda: words_in(speech, recognizer, hints, cancel))
        return resemblance(prompt, heard.text)

    def _inspect(
        self, audio: Audio, is_added: bool, may_be_short: bool, cancel: CancelToken
    ) -> SetReport:
        speech = self.detect_speech(audio)
        levels = measure(audio, speech, self.limits)
        limits = limits_for(levels, self.limits, is_added=is_added, may_be_short=may_be_short)
        code, measures = broken_rule(levels, limits), asdict(levels)
        if code is None:
            voices = self.backend.diarizer.voices(without_silence(speech), cancel)
            lengths = sorted(voice.seconds for voice in voices.each)
            other = measures["other_voice_seconds"] = sum(lengths[:-1])
            overlap = measures["overlap_seconds"] = voices.overlap_seconds
            if other > limits.max_other_voice_seconds or overlap > limits.max_overlap_seconds:
                code = Rejection.MULTIPLE_SPEAKERS
        if code is None and self.spoof_detector:
            measures["spoof_chance"] = self.spoof_detector.spoof_chance(audio, cancel)
            if not measures["spoof_chance"] <= limits.max_spoof_chance:
                code = Rejection.SPOOF_SUSPECTED
        log.debug("enrolment set: %s %s", code or "OK", levels)
        return SetReport(code, measures)
