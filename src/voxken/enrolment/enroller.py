"""Driving an enrolment to its end, from files or from the microphone."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from voxken.audio import decode
from voxken.audio.microphone import Microphone
from voxken.audio.speech import without_silence
from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import FlowLimits, Progress, Rejection, SetReport
from voxken.core.errors import AudioError, Cancelled, EnrollmentRejected, InvalidInput
from voxken.core.profile import Profile
from voxken.enrolment.clips import ClipSorter
from voxken.enrolment.flow import KEPT_OF_A_SET, LONGEST_SOURCE, Enrollment
from voxken.enrolment.prompts import SENTENCES
from voxken.enrolment.registrar import EnrollmentRequest, Registrar, already_enrolled
from voxken.enrolment.set_checker import SetChecker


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

    def begin(self, request: EnrollmentRequest, sets: int | None = None) -> Enrollment:
        limits = replace(self.limits, sets=sets or self.limits.sets)
        self._require_language(request)
        request.require_room_for(limits.sets)
        return Enrollment(self.checker, self.registrar, limits, request, self.clock)

    def check(
        self, source: decode.AudioSource, sample_rate: int | None, cancel: CancelToken
    ) -> SetReport:
        try:
            return self.checker.inspect(_read(source, sample_rate).cut(KEPT_OF_A_SET), cancel)
        except EnrollmentRejected as rejection:
            return SetReport(rejection.code, detail=rejection.detail)

    def from_recordings(
        self,
        request: EnrollmentRequest,
        sources: Sequence[decode.AudioSource],
        sample_rate: int | None,
        cancel: CancelToken,
    ) -> Profile:
        """Short sources are joined, and unusable ones skipped. A single long one is cut up."""
        request = replace(request, options=replace(request.options, challenge=False))
        is_added = request.options.add
        if len(sources) == 1 and not is_added:
            return self._from_one(request, _read(sources[0], sample_rate), cancel)
        self._require_language(request)
        sorter = ClipSorter(self.checker, request, cancel)
        for index, source in enumerate(sources):
            cancel.raise_if_set()
            try:
                audio = _read(source, sample_rate)
            except EnrollmentRejected as rejection:
                sorter.skip(index, decode.label(source), rejection.code, rejection.detail)
                continue
            pieces = [audio]
            if len(sources) == 1 and audio.seconds > KEPT_OF_A_SET.end:
                pieces = [*islice(self._sets_in(audio), self.limits.sets)]
            for piece in pieces or [self.checker.trimmed(audio)]:
                sorter.take(index, decode.label(source), piece.cut(KEPT_OF_A_SET))
        sets, known = sorter.sets(1 if is_added else self.limits.sets)
        request.require_room_for(len(sets))
        profile = self.store(request, [*sets, *request.kept_sets], known, cancel)
        return replace(profile, skipped=sorter.skipped)

    def store(
        self,
        request: EnrollmentRequest,
        sets: Sequence[Audio],
        known: Sequence[Floats],
        cancel: CancelToken,
    ) -> Profile:
        """For sets that have passed. `known` holds the embeddings of the first ones."""
        reference = self.checker.reference(sets, known, cancel)
        profile = self.registrar.admit(request, sets, reference, cancel)
        self.registrar.announce(profile, reference)
        return profile

    def from_microphone(
        self,
        request: EnrollmentRequest,
        microphone: Microphone,
        prompter: Prompter,
        cancel: CancelToken,
    ) -> Profile:
        with (
            microphone.taken() as recorder,
            cancel.calling((flow := self.begin(request)).cancel),
        ):
            while not (progress := flow.progress).is_over:
                prompter.on_progress(progress)
                if not flow.progress.is_over:  # the prompter may have waited past the time-out
                    flow.submit(recorder.record(self.limits.set_seconds, prompter.on_level, cancel))
        return _profile_of(flow)

    def _require_language(self, request: EnrollmentRequest) -> None:
        options = request.options
        if options.language not in SENTENCES:
            raise InvalidInput(f"enrolment sentences exist in: {', '.join(SENTENCES)}")
        checks_words = options.require_sentences or options.challenge is not False
        # Loaded now, so that nobody reads five sets before learning that it cannot be.
        if checks_words and options.language not in self.checker.languages:
            raise InvalidInput(f"this Whisper model cannot check words in '{options.language}'")

    def _from_one(self, request: EnrollmentRequest, audio: Audio, cancel: CancelToken) -> Profile:
        flow, last_refusal = self.begin(request), Rejection.TOO_FEW_SETS
        with cancel.calling(flow.cancel):
            for piece in self._sets_in(audio):
                progress = flow.submit(piece)
                if progress.is_over:
                    return _profile_of(flow)
                last_refusal = progress.code or last_refusal
                if progress.code is Rejection.INCONSISTENT_SPEAKER:  # nothing says which is meant
                    raise EnrollmentRejected(progress.code, "the recording holds several people")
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
    code, name = flow.progress.code, flow.progress.enrolled_as
    if code is None:
        raise Cancelled("the enrolment was cancelled")
    if name:
        raise already_enrolled(name)
    is_out_of_tries = code is not Rejection.TIMED_OUT
    raise EnrollmentRejected(code, "too many recordings were refused" * is_out_of_tries)
