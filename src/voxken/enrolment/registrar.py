"""The last step of an enrolment: is this voice new, and storing it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from voxken.core.audio import Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import MOST_SETS, EnrollmentOptions, Rejection
from voxken.core.errors import Cancelled, EnrollmentRejected, InvalidInput, NameTaken
from voxken.core.names import clean_name
from voxken.core.profile import Profile, new_voice_id
from voxken.enrolment.spoken_names import spoken_names_for
from voxken.runtime.lanes import Lane
from voxken.speakers.backends import SpeakerBackends
from voxken.speakers.tuning import tuning_of
from voxken.store.profiles import ProfileStore, Recordings

OnEnrolled = Callable[[str, Floats], object]


@dataclass(frozen=True, slots=True)
class EnrollmentRequest:
    profile: Profile
    options: EnrollmentOptions
    stored: Recordings | None = None  # the sets that the profile has now

    @property
    def kept_sets(self) -> tuple[Audio, ...]:
        return self.stored.sets if self.stored and self.options.add else ()

    def require_room_for(self, new_sets: int) -> None:
        if new_sets + len(self.kept_sets) > MOST_SETS:
            raise InvalidInput(f"a profile holds at most {MOST_SETS} sets")


def request_for(name: str, options: EnrollmentOptions, store: ProfileStore) -> EnrollmentRequest:
    """Refuses at once what would be refused at the end."""
    name = clean_name(name)
    if options.add and options.replace:
        raise InvalidInput("choose one of add and replace")
    existing = store.get(name) if options.add else store.find(name)
    if existing is None:
        return EnrollmentRequest(Profile(new_voice_id(), name, spoken_names_for(name)), options)
    if not (options.add or options.replace):
        raise NameTaken(f"{existing.name!r} is already enrolled; use --replace, or --add")
    return EnrollmentRequest(existing, options, store.recordings(existing.voice_id))


def already_enrolled(name: str) -> EnrollmentRejected:
    detail = f"the voice is that of {name!r}"
    return EnrollmentRejected(Rejection.ALREADY_ENROLLED, detail, enrolled_as=name)


@dataclass(frozen=True, slots=True)
class Registrar:
    store: ProfileStore
    backends: SpeakerBackends
    lane: Lane
    on_enrolled: OnEnrolled | None = None

    def announce(self, profile: Profile, reference: Floats) -> None:
        if self.on_enrolled:
            self.on_enrolled(profile.voice_id, reference)

    def require_new(
        self, request: EnrollmentRequest, embedding: Floats, cancel: CancelToken
    ) -> None:
        """`admit`'s check on the sets so far, so that nobody records the rest in vain."""
        self.lane.call(lambda: self._lookalikes(request, embedding, cancel))

    def admit(
        self,
        request: EnrollmentRequest,
        sets: Sequence[Audio],
        reference: Floats,
        cancel: CancelToken,
    ) -> Profile:
        # One job on the lane, so that no other enrolment comes between the check and the write.
        return self.lane.call(lambda: self._admit(request, sets, reference, cancel))

    def _admit(
        self,
        request: EnrollmentRequest,
        sets: Sequence[Audio],
        reference: Floats,
        cancel: CancelToken,
    ) -> Profile:
        profile, alike = request.profile, self._lookalikes(request, reference, cancel)
        profile = replace(profile, sounds_like=(*profile.sounds_like, *alike))
        cancel.raise_if_set()
        space = self.backends.cpu.space_id
        if request.stored:
            self.store.set_voice(profile, sets, space, reference, request.stored.version)
        else:
            self.store.create(profile, sets, space, reference, replace=request.options.replace)
        with suppress(Cancelled):  # an accelerator's reference: now, or the next turn waits for it
            self.backends.measure(lambda backend: backend.roster(cancel), cancel)
        return profile

    def _lookalikes(
        self, request: EnrollmentRequest, voice: Floats, cancel: CancelToken
    ) -> list[str]:
        """The Voice IDs of others with this voice. Only a `different_person` may have any."""
        profile, roster = request.profile, self.backends.cpu.roster(cancel)
        scores = roster.scores(voice)
        alike = [
            roster.profiles[index]
            for index in (-scores).argsort()
            if scores[index] >= tuning_of(roster.space).same_person
            and roster.profiles[index].voice_id not in (profile.voice_id, *profile.sounds_like)
        ]
        if alike and not request.options.different_person:
            raise already_enrolled(alike[0].name)
        return [other.voice_id for other in alike]
