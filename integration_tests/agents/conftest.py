import pytest

from voxken import Voxken
from voxken.audio import samples


@pytest.fixture(scope="session")
def household(tmp_path_factory):
    """Linda and John are enrolled."""
    with Voxken(tmp_path_factory.mktemp("household")) as voice:
        for name in samples.ENROLLED:
            voice.enroll(name.title(), samples.enrolment(name))
        voice.warm(speech=True)
        yield voice


@pytest.fixture(scope="session")
def nobody(tmp_path_factory):
    """Another recogniser: it hears the words, and knows nobody."""
    with Voxken(tmp_path_factory.mktemp("nobody")) as voice:
        voice.warm()
        yield voice
