import os
from pathlib import Path

import pytest
from hypothesis import settings
from serving import served

from voxken import Settings, Voxken
from voxken.audio import samples
from voxken.evaluation.manifest import read_manifest
from voxken.runtime.sources import ModelSources

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

TEST_MODELS = Path(__file__).parent.parent / ".test-models"


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Nothing that a developer has set or enrolled reaches a test, or the other way round."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("VOXKEN_")]:
            if not name.startswith(("VOXKEN_TEST_", "VOXKEN_CACHE")):
                patch.delenv(name)
        patch.setenv("VOXKEN_HOME", str(tmp_path_factory.mktemp("unused-home")))
        patch.setenv("VOXKEN_MODELS", str(TEST_MODELS))
        patch.setenv("LC_ALL", "C.UTF-8")
        yield


@pytest.fixture(scope="session")
def sources():
    return ModelSources.at(TEST_MODELS, Settings().cache)


@pytest.fixture(scope="session")
def corpus():
    """corpus("korean", "test") lists real, labelled clips."""
    if not (root := os.environ.get("VOXKEN_TEST_SPEECH")):
        pytest.skip("VOXKEN_TEST_SPEECH does not name a folder of real speech")

    def clips(folder, role):
        return [c for c in read_manifest(Path(root, folder, "manifest.tsv")) if c.role == role]

    return clips


@pytest.fixture(scope="session")
def household(tmp_path_factory):
    """Linda and John are enrolled. Tests must not change that."""
    with Voxken(
        tmp_path_factory.mktemp("household"), settings={"speaker_model": "campplus"}
    ) as voice:
        for name in samples.ENROLLED:
            voice.enroll(name.title(), samples.enrolment(name))
        yield voice


@pytest.fixture(scope="session")
def real_household(tmp_path_factory, corpus):
    """The first three English and the first two Korean speakers are enrolled."""
    with Voxken(tmp_path_factory.mktemp("real"), settings={"speaker_model": "campplus"}) as voice:
        clips = corpus("english", "enrol")[:15] + corpus("korean", "enrol")[:10]
        for speaker in dict.fromkeys(clip.speaker for clip in clips):
            voice.enroll(speaker, [clip.path for clip in clips if clip.speaker == speaker])
        yield voice


@pytest.fixture
def voice(tmp_path):
    with Voxken(tmp_path / "home", settings={"speaker_model": "campplus"}) as opened:
        yield opened


@pytest.fixture(scope="session")
def server(household):
    """`voxken serve` on the household's profiles."""
    with served(household.settings.home) as running:
        yield running
