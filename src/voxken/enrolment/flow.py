"""The enrolment state machine, which every interface drives.

RECORDING -> (enough good sets, by one voice) -> CHALLENGE, if asked for -> ENROLLED.
A refused set is asked for again. Any stage can end FAILED or CANCELLED.
"""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voxken.audio import decode
from voxken.core.audio import Audio, Floats, Span, unit
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import FlowLimits, Progress, Rejection, Stage
from voxken.core.errors import AudioError, Cancelled, EnrollmentRejected
from voxken.core.profile import Profile
from voxken.enrolment import prompts
from voxken.enrolment.consistency import largest_agreeing
from voxken.enrolment.registrar import EnrollmentRequest, Registrar
from voxken.enrolment.set_checker import SetChecker
from voxken.speakers.references import lowest_pair_cosine

log = logging.getLogger(__name__)

LONGEST_SOURCE = 600.0  # seconds
KEPT_OF_A_SET = Span(0, 30)

_UPLOAD_SECONDS = 2.0


class Enrollment:
    """Show `progress.prompt`, record, `submit`; repeat until `progress.is_over`."""

    def __init__(
        self,
        checker: SetChecker,
        registrar: Registrar,
        limits: FlowLimits,
        request: EnrollmentRequest,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._checker, self._registrar, self._request = checker, registrar, request
        self._options, self._gates, self._limits = request.options, checker.limits, limits
        self._needed, self._clock = limits.sets, clock
        self._lock = threading.RLock()
        self._cancel = CancelToken()
        # Every good recording, whoever spoke: one refused as another voice may prove the right one.
        self._recordings: list[Audio] = []
        self._embeddings: list[Floats] = []
        self._accepted: list[int] = []  # the indices of those that are the person's
        self._rejections = self._failed_challenges = 0
        self.profile: Profile | None = None
        self._progress: Progress
        self._ask_for_a_set()

    @property
    def progress(self) -> Progress:
        self._end_if_abandoned()
        return self._progress

    @property
    def seconds_left(self) -> float:
        """Within which the prompt must be answered."""
        limits, progress = self._limits, self.progress
        allowed = limits.idle_seconds
        if progress.stage is Stage.CHALLENGE:
            allowed = min(allowed, limits.challenge_seconds)
        return 0.0 if progress.is_over else max(0.0, self._asked_at + allowed - self._clock())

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
                self._end(Stage.FAILED, rejection.code, rejection.enrolled_as)
            except Exception:
                self._end(Stage.FAILED)
                raise
            if self.profile:
                self._registrar.announce(self.profile, self._reference)
            return self._progress

    def renew_challenge(self) -> Progress:
        """Fresh words, at no cost in tries, once too little time is left to record the old ones.

        Not sooner, or words could be drawn until they fit a recording made before.
        """
        with self._lock:
            is_too_late = self.seconds_left <= self._limits.set_seconds + _UPLOAD_SECONDS
            if self.progress.stage is Stage.CHALLENGE and is_too_late:
                self._ask_challenge()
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
        earlier, prompt = [*self._recordings, *self._request.kept_sets], self._progress.prompt
        embedding = self._checker.start_embedding(audio, cancel)
        if code := self._checker.screen(audio, earlier, prompt, self._options, cancel).code:
            return self._refuse(code)
        if self._options.add and not self._checker.is_voice_of(
            self._request.profile.voice_id, [*self._sets, audio], cancel
        ):
            return self._refuse(Rejection.INCONSISTENT_SPEAKER)
        self._embeddings.append(embedding.result())
        self._recordings.append(audio)
        # Two sets that differ do not show which is the odd one. Later ones decide, by majority.
        agreeing = largest_agreeing(self._embeddings, self._checker.min_pair_cosine)
        if len(agreeing) <= len(self._accepted):
            return self._refuse(Rejection.INCONSISTENT_SPEAKER)
        dropped = len(set(self._accepted) - set(agreeing))
        self._accepted = agreeing[: self._needed]
        self._registrar.require_new(self._request, self._voice, cancel)
        if len(self._accepted) < self._needed:
            self._ask_for_a_set()
        elif self._options.challenge is False:
            self._store(cancel)
        else:
            self._ask_challenge()
        self._progress = replace(self._progress, dropped=dropped)
        return None

    @property
    def _sets(self) -> list[Audio]:
        return [self._recordings[index] for index in self._accepted]

    @property
    def _voice(self) -> Floats:
        return unit(np.mean([self._embeddings[index] for index in self._accepted], axis=0))

    def _take_answer(self, audio: Audio | None, cancel: CancelToken) -> None:
        if audio is not None and self._answers_challenge(audio, cancel):
            return self._store(cancel)
        self._failed_challenges += 1
        if self._failed_challenges < self._limits.challenge_tries:
            return self._ask_challenge(Rejection.CHALLENGE_FAILED)
        return self._end(Stage.FAILED, Rejection.CHALLENGE_FAILED)

    def _answers_challenge(self, audio: Audio, cancel: CancelToken) -> bool:
        checker, prompt, language = self._checker, self._progress.prompt, self._options.language
        return (
            checker.match_with(prompt, audio, language, cancel) >= self._gates.min_challenge_match
            and checker.is_one_voice(audio, cancel)
            and lowest_pair_cosine([checker.embed(audio, cancel), self._voice])
            >= checker.min_mean_cosine
        )

    def _store(self, cancel: CancelToken) -> None:
        sets = [*self._sets, *self._request.kept_sets]
        known = [self._embeddings[index] for index in self._accepted]
        self._reference = self._checker.reference(sets, known, cancel)
        self.profile = self._registrar.admit(self._request, sets, self._reference, cancel)
        self._end(Stage.ENROLLED)

    def _refuse(self, code: Rejection) -> None:
        log.debug("enrolment set refused: %s", code)
        self._rejections += 1
        if self._rejections > self._limits.max_rejections:
            self._end(Stage.FAILED, code)
        else:
            self._ask_for_a_set(code)

    def _ask_for_a_set(self, code: Rejection | None = None) -> None:
        prompt = prompts.sentences(self._options.language, len(self._accepted))
        self._ask(Stage.RECORDING, prompt, code, self._limits.max_rejections + 1 - self._rejections)

    def _ask_challenge(self, code: Rejection | None = None) -> None:
        tries_left = self._limits.challenge_tries - self._failed_challenges
        self._ask(Stage.CHALLENGE, prompts.challenge(self._options.language), code, tries_left)

    def _ask(
        self, stage: Stage, prompt: tuple[str, ...], code: Rejection | None, tries_left: int
    ) -> None:
        self._asked_at = self._clock()
        accepted = len(self._accepted)
        self._progress = Progress(stage, accepted, self._needed, prompt, code, None, tries_left)

    def _end(
        self, stage: Stage, code: Rejection | None = None, enrolled_as: str | None = None
    ) -> None:
        voice_id = self.profile.voice_id if self.profile else None
        self._progress = Progress(
            stage, len(self._accepted), self._needed, (), code, voice_id, enrolled_as=enrolled_as
        )
        self._recordings, self._embeddings, self._accepted = [], [], []


def _read_set(source: decode.AudioSource, sample_rate: int | None) -> Audio | None:
    try:
        return decode.load(source, sample_rate, LONGEST_SOURCE).cut(KEPT_OF_A_SET)
    except AudioError:
        return None
