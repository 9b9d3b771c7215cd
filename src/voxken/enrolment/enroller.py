"""Driving an enrolment to its end, from files or from the microphone."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from voxken.audio import decode
from voxken.audio.microphone import Microphone
from voxken.audio.speech import without_silence
from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import FlowLimits, Progress, Rejection, SetReport
from voxken.core.errors import AudioError, Cancelled, EnrollmentRejected
from voxken.core.profile import Profile
from voxken.enrolment.flow import KEPT_OF_A_SET, LONGEST_SOURCE, Enrollment
from voxken.enrolment.registrar import Applicant, Registrar
from voxken.enrolment.set_checker import SetChecker

_ABOUT_ALL_SETS = (Rejection.INCONSISTENT_SPEAKER, Rejection.ALREADY_ENROLLED)


@dataclass(frozen=True, slots=True)
class Prompter:
    """A front end's hooks. Recording starts when `on_progress` returns."""

    on_progress: Callable[[Progress], object] = lambda progress: None
    on_level: Callable[[float, float], object] = lambda rms, share_recorded: None


@dataclass(frozen=True, slots=True)
class Enroller:
    checker: SetChecker
    registrar: Registrar
    limits: FlowLimits
    clock: Callable[[], float] = time.monotonic

    def begin(self, applicant: Applicant, sets: int | None = None) -> Enrollment:
        limits = replace(self.limits, sets=sets or self.limits.sets)
        return Enrollment(self.checker, self.registrar, limits, applicant, self.clock)

    def check(
        self, source: decode.AudioSource, sample_rate: int | None, cancel: CancelToken
    ) -> SetReport:
        try:
            return self.checker.inspect(_read(source, sample_rate).cut(KEPT_OF_A_SET), cancel)
        except EnrollmentRejected as rejection:
            return SetReport(rejection.code, detail=rejection.detail)

    def from_recordings(
        self,
        applicant: Applicant,
        sources: Sequence[decode.AudioSource],
        sample_rate: int | None,
        cancel: CancelToken,
    ) -> Profile:
        """Each source is a set; a single long one is cut into sets."""
        applicant = replace(applicant, options=replace(applicant.options, challenge=False))
        fewest = 1 if applicant.options.add else self.limits.sets
        if len(sources) == 1:
            audio = _read(sources[0], sample_rate)
            if fewest > 1 or audio.seconds > KEPT_OF_A_SET.end:
                return self._from_one(applicant, audio, cancel)
            sources = [audio]
        if len(sources) < fewest:
            raise EnrollmentRejected(
                Rejection.TOO_FEW_SETS, f"{len(sources)} of {fewest} recordings"
            )
        flow = self.begin(applicant, len(sources))
        with cancel.calling(flow.cancel):
            for number, source in enumerate(sources, 1):
                if code := flow.submit(_read(source, sample_rate)).code:
                    culprit = (
                        "" if code in _ABOUT_ALL_SETS else f"set {number}, {decode.label(source)}"
                    )
                    raise EnrollmentRejected(code, culprit)
        return _profile_of(flow)

    def from_microphone(
        self,
        applicant: Applicant,
        microphone: Microphone,
        prompter: Prompter,
        cancel: CancelToken,
    ) -> Profile:
        with (
            microphone.taken() as recorder,
            cancel.calling((flow := self.begin(applicant)).cancel),
        ):
            while not (progress := flow.progress).is_over:
                prompter.on_progress(progress)
                if not flow.progress.is_over:  # the prompter may have waited past the time-out
                    flow.submit(recorder.record(self.limits.set_seconds, prompter.on_level, cancel))
        return _profile_of(flow)

    def _from_one(self, applicant: Applicant, audio: Audio, cancel: CancelToken) -> Profile:
        flow, last_refusal = self.begin(applicant), Rejection.TOO_FEW_SETS
        with cancel.calling(flow.cancel):
            for piece in self._sets_in(audio):
                progress = flow.submit(piece)
                if progress.is_over:
                    return _profile_of(flow)
                last_refusal = progress.code or last_refusal
                if progress.code in _ABOUT_ALL_SETS:
                    raise EnrollmentRejected(last_refusal)
        found = f"{flow.progress.accepted} of {self.limits.sets} sets in the recording are usable"
        raise EnrollmentRejected(last_refusal, found)

    def _sets_in(self, audio: Audio) -> Iterator[Audio]:
        """Cut in pauses, from the source itself, so that the gates see its true level."""
        everything = self.checker.detect_speech(audio)
        speech = without_silence(everything)
        if not speech.is_present:
            speech = everything
        start, total = 0.0, speech.audio.seconds
        for made in range(int(total)):
            length = min(self.limits.set_seconds, (total - start) / max(1, self.limits.sets - made))
            slack = min(0.6, length - self.checker.shortest_set - speech.step)
            if slack < 0:
                return
            end = start + length
            if end + slack < total:
                end = speech.pause_in(Span(end - slack, end + slack))
            yield audio.splice(speech.in_source(Span(start, end)))
            start = end


def _read(source: decode.AudioSource, sample_rate: int | None) -> Audio:
    try:
        return decode.load(source, sample_rate, LONGEST_SOURCE)
    except AudioError as error:
        raise EnrollmentRejected(Rejection.INVALID_AUDIO, str(error)) from error


def _profile_of(flow: Enrollment) -> Profile:
    if flow.profile:
        return flow.profile
    if code := flow.progress.code:
        raise EnrollmentRejected(code)
    raise Cancelled("the enrolment was cancelled")
