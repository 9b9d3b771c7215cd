import logging
import re

import pytest

from voxken import ModelError
from voxken.core.faults import log_fault
from voxken.runtime.cache import Cache


@pytest.mark.parametrize("level", [logging.INFO, logging.DEBUG])
def test_a_fault_is_logged_with_its_place_and_without_its_text(level, tmp_path, caplog):
    said = " ".join(["my", "PIN", "is", "4711"])

    def look_up(_):
        return {}[said]

    with pytest.raises(ModelError, match=said) as failure:
        Cache(tmp_path).built("graphs", look_up)
    with caplog.at_level(level, "test"):
        log_fault(logging.getLogger("test"), "the lane failed", failure.value)
    place = r"at voxken/runtime/cache\.py:\d+"
    assert re.fullmatch(
        f"the lane failed: ModelError {place}, from KeyError {place}", caplog.messages[0]
    )
    assert ("in look_up" in caplog.text) == (level == logging.DEBUG)
    assert said not in caplog.text
