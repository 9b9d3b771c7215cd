"""The enrolment state machine, which every interface drives.

RECORDING -> (enough good sets, by one voice) -> CHALLENGE, if asked for -> ENROLLED.
A refused set is asked for again; inconsistent sets all are. Any stage can end FAILED or CANCELLED.
"""

import logging
import threading
import time
from collections.abc import Callable

import numpy as np

from voxken.audio import decode
from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import FlowLimits, Progress, Rejection, Stage
from voxken.core.errors import AudioError, Cancelled, EnrollmentRejected, InvalidInput
from voxken.core.profile import Profile
from voxken.enrolment import prompts
from voxken.enrolment.duplicates import waveform_correlation
from voxken.enrolment.registrar import Applicant, Registrar
from voxken.enrolment.set_checker import SetChecker
from voxken.speakers.references import lowest_pair_cosine

log = logging.getLogger(__name__)

LONGEST_SOURCE = 600.0  # seconds
KEPT_OF_A_SET = Span(0, 30)
MOST_SETS = 50


class Enrollment:
    """Show `progress.prompt`, record, `submit`; repeat until `progress.is_over`."""

    def __init__(
        self,
        checker: SetChecker,
        registrar: Registrar,
        limits: FlowLimits,
        applicant: Applicant,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._checker, self._registrar, self._applicant = checker, registrar, applicant
        self._options, self._gates, self._limits = applicant.options, checker.limits, limits
        self._needed, self._clock = limits.sets, clock
        if self._options.language not in prompts.SENTENCES:
            raise InvalidInput(f"enrolment sentences exist in: {', '.join(prompts.SENTENCES)}")
        checks_words = self._options.require_sentences or self._options.challenge is not False
        # Loaded now, so that nobody reads five sets before learning that it cannot be.
        if checks_words and self._options.language not in checker.languages:
            raise InvalidInput(
                f"this Whisper model cannot check words in '{self._options.language}'"
            )
        if self._needed + len(applicant.kept_sets) > MOST_SETS:
            raise InvalidInput(f"a profile holds at most {MOST_SETS} sets")
        self._lock = threading.RLock()
        self._cancel = CancelToken()
        self._sets: list[Audio] = []
        self._embeddings: list[Floats] = []
        self._rejections = self._challenges = 0
        self.profile: Profile | None = None
        self._ask_for_a_set()

    @property
    def progress(self) -> Progress:
        self._end_if_abandoned()
        return self._progress

    def submit(self, source: decode.AudioSource, sample_rate: int | None = None) -> Progress:
        with self._lock:
            if self.progress.is_over:
                return self._progress
            is_late = self._clock() > self._asked_at + self._limits.challenge_seconds
            try:
                with self._checker.job(self._cancel) as cancel:
                    audio = _read_set(source, sample_rate)
                    if self._progress.stage is Stage.CHALLENGE:
                        self._take_answer(None if is_late else audio, cancel)
                    else:
                        self._take_set(audio, cancel)
            except Cancelled:
                self._end(Stage.CANCELLED)
            except EnrollmentRejected as rejection:
                self._end(Stage.FAILED, rejection.code)
            except Exception:
                self._end(Stage.FAILED)
                raise
            if self.profile:
                self._registrar.announce(self.profile, self._reference)
            return self._progress

    def cancel(self) -> None:
        """From any thread. Nothing is stored, unless the enrolment had already succeeded."""
        self._cancel.set()
        self._end_if_abandoned()

    def _end_if_abandoned(self) -> None:
        if not self._lock.acquire(blocking=False):
            return  # a submission is under way: it came in time, and sees a cancel itself
        try:
            if self._progress.is_over:
                return
            if self._cancel.is_set():
                self._end(Stage.CANCELLED)
            elif self._clock() > self._asked_at + self._limits.idle_seconds:
                self._end(Stage.FAILED, Rejection.TIMED_OUT)
        finally:
            self._lock.release()

    def _take_set(self, audio: Audio | None, cancel: CancelToken) -> None:
        if audio is None:
            return self._refuse(Rejection.INVALID_AUDIO)
        if code := self._fault_of(audio, cancel):
            return self._refuse(code)
        self._embeddings.append(self._checker.embed(audio, cancel))
        self._sets.append(audio)
        if len(self._sets) < self._needed:
            return self._ask_for_a_set()
        if not self._is_one_person(cancel):
            self._sets, self._embeddings = [], []
            return self._refuse(Rejection.INCONSISTENT_SPEAKER)
        return self._store(cancel) if self._options.challenge is False else self._ask_challenge()

    def _fault_of(self, audio: Audio, cancel: CancelToken) -> Rejection | None:
        if code := self._checker.inspect(audio, cancel).code:
            return code
        if any(
            waveform_correlation(audio, earlier) > self._gates.max_duplicate_correlation
            for earlier in (*self._sets, *self._applicant.kept_sets)
        ):
            return Rejection.DUPLICATE_RECORDING
        if self._options.require_sentences and (
            self._match_with_prompt(audio, cancel) < self._gates.min_sentence_match
        ):
            return Rejection.SENTENCE_MISMATCH
        return None

    def _is_one_person(self, cancel: CancelToken) -> bool:
        if not lowest_pair_cosine(self._embeddings) >= self._checker.min_pair_cosine:
            return False
        return not self._applicant.kept_sets or self._checker.is_voice_of(
            self._applicant.profile.voice_id, self._sets, cancel
        )

    def _is_voice_of(self, embedding: Floats, person: Floats) -> bool:
        return lowest_pair_cosine([embedding, person]) >= self._checker.min_mean_cosine

    def _take_answer(self, audio: Audio | None, cancel: CancelToken) -> None:
        if (
            audio is not None
            and self._match_with_prompt(audio, cancel) >= self._gates.min_challenge_match
            and self._checker.is_one_voice(audio, cancel)
            and self._is_voice_of(
                self._checker.embed(audio, cancel), np.mean(self._embeddings, axis=0)
            )
        ):
            self._store(cancel)
        elif self._challenges < self._limits.challenge_tries:
            self._ask_challenge(Rejection.CHALLENGE_FAILED)
        else:
            self._end(Stage.FAILED, Rejection.CHALLENGE_FAILED)

    def _match_with_prompt(self, audio: Audio, cancel: CancelToken) -> float:
        heard = self._checker.hear(audio, self._options.language, cancel)
        return prompts.resemblance(self._progress.prompt, heard)

    def _store(self, cancel: CancelToken) -> None:
        sets = [*self._sets, *self._applicant.kept_sets]
        self._reference = self._checker.reference(sets, self._embeddings, cancel)
        self.profile = self._registrar.admit(self._applicant, sets, self._reference, cancel)
        self._end(Stage.ENROLLED)

    def _refuse(self, code: Rejection) -> None:
        log.debug("enrolment set refused: %s", code)
        self._rejections += 1
        if self._rejections > self._limits.max_rejections:
            self._end(Stage.FAILED, code)
        else:
            self._ask_for_a_set(code)

    def _ask_for_a_set(self, code: Rejection | None = None) -> None:
        self._ask(Stage.RECORDING, prompts.sentences(self._options.language, len(self._sets)), code)

    def _ask_challenge(self, code: Rejection | None = None) -> None:
        self._challenges += 1
        self._ask(Stage.CHALLENGE, prompts.challenge(self._options.language), code)

    def _ask(self, stage: Stage, prompt: tuple[str, ...], code: Rejection | None) -> None:
        self._asked_at = self._clock()
        self._progress = Progress(stage, len(self._sets), self._needed, prompt, code)

    def _end(self, stage: Stage, code: Rejection | None = None) -> None:
        voice_id = self.profile.voice_id if self.profile else None
        self._progress = Progress(stage, len(self._sets), self._needed, (), code, voice_id)
        self._sets, self._embeddings = [], []


def _read_set(source: decode.AudioSource, sample_rate: int | None) -> Audio | None:
    try:
        return decode.load(source, sample_rate, LONGEST_SOURCE).cut(KEPT_OF_A_SET)
    except AudioError:
        return None
