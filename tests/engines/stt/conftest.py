import pytest

from voxken.engines.stt.registry import load_recognizer


@pytest.fixture(scope="package")
def base(sources):
    return load_recognizer("base", sources, 2)
