"""Every error that a caller can meet."""

from collections.abc import Iterator
from contextlib import contextmanager

from voxken.core.enrolment import Rejection, Skipped


class VoxkenError(Exception):
    """The base of all voxken errors. The message is one line, fit to show to a user."""


class InvalidInput(VoxkenError, ValueError):
    """An argument, a setting or a file's content that cannot be used."""


class AudioError(InvalidInput):
    """Audio that cannot be read."""


class InvalidSamples(AudioError):
    """Audio that holds NaN or infinity."""


class AudioTooLong(AudioError):
    """Audio past a stated limit."""


class DeviceError(VoxkenError):
    """A microphone or loudspeaker that cannot be used."""


class TextTooLong(InvalidInput):
    """Text past a stated limit."""


class ModelError(VoxkenError):
    """A model that cannot be loaded or run."""


class ModelUnavailable(ModelError):
    """A model that is not on this machine and that no source will serve."""


class StoreError(VoxkenError):
    """Profiles that cannot be read or written."""


class ProfileNotFound(VoxkenError):
    """No profile has that name or Voice ID."""


class NameTaken(InvalidInput):
    """Another profile already has that name."""


class EnrollmentRejected(VoxkenError):
    """The recordings cannot make a trustworthy profile. `code` says why."""

    def __init__(
        self,
        code: Rejection,
        detail: str = "",
        skipped: tuple[Skipped, ...] = (),
        enrolled_as: str | None = None,  # with ALREADY_ENROLLED, the name that the voice has
    ) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.skipped, self.enrolled_as = code, detail, skipped, enrolled_as

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}" if self.detail else str(self.code)


class Cancelled(VoxkenError):
    """The caller cancelled the work."""


def first_line(error: BaseException) -> str:
    """What another library's error says, short enough to quote in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the imports that an optional install provides."""
    try:
        yield
    except ImportError as error:
        raise ModelUnavailable(
            f"this needs the '{extra}' extra ({first_line(error)}): "
            f'run `pip install ".[{extra}]"` in voxken\'s folder'
        ) from error
