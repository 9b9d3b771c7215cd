"""Moving profiles between machines."""

from dataclasses import replace
from pathlib import Path

from voxken.audio import decode
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import EnrollmentOptions
from voxken.core.errors import NameTaken, ProfileNotFound
from voxken.core.names import clean_name
from voxken.core.profile import Profile, new_voice_id
from voxken.enrolment.enroller import Enroller
from voxken.enrolment.flow import KEPT_OF_A_SET
from voxken.enrolment.registrar import EnrollmentRequest
from voxken.enrolment.spoken_names import spoken_names_for
from voxken.profiles.edits import edited
from voxken.store.exchange import read_export, write_export
from voxken.store.profiles import ProfileStore


def export_profile(
    store: ProfileStore, enroller: Enroller, profile: Profile, root: Path, cancel: CancelToken
) -> Path:
    space = enroller.checker.space_id
    if (recordings := store.recordings(profile.voice_id)) is None:
        raise ProfileNotFound(f"{profile.name!r} was forgotten meanwhile")
    reference = store.reference(profile.voice_id, space, recordings.version)
    if reference is None:
        reference = enroller.checker.reference(recordings.sets, (), cancel)
    return write_export(root, profile, recordings.sets, space, reference)


def import_profile(
    store: ProfileStore,
    enroller: Enroller,
    folder: Path,
    options: EnrollmentOptions,
    cancel: CancelToken,
) -> Profile:
    """The folder's embedding is never trusted: the reference is made again from its sets."""
    export = read_export(folder)
    name = clean_name(export.name)
    existing = (export.voice_id and store.find(export.voice_id)) or store.find(name)
    if existing and not options.replace:
        raise NameTaken(f"{existing.name!r} is already enrolled; use --replace")
    voice_id = existing.voice_id if existing else export.voice_id or new_voice_id()
    profile = Profile(voice_id, name, spoken_names_for(name))
    if existing and not export.is_export:  # bare recordings must not wipe what was typed here
        profile = existing
    profile = edited(profile, export.spoken_names, export.attributes)
    alike = {*export.sounds_like, *(existing.sounds_like if existing else ())}
    request = EnrollmentRequest(replace(profile, sounds_like=tuple(alike)), options)
    if not export.is_export:
        return enroller.from_recordings(request, export.recordings, None, cancel)
    request.require_room_for(len(export.recordings))
    sets = [decode.load(path, None, KEPT_OF_A_SET.end) for path in export.recordings]
    return enroller.store(request, sets, (), cancel)
