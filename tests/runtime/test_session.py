import threading

import numpy as np
import pytest

from voxken import CancelToken, ModelError
from voxken.runtime.quantise import save_int8_probe
from voxken.runtime.session import INT8_PROBE, Session, start_new_pool


def test_a_new_pool_spares_earlier_graphs_and_waits_for_no_failed_load(tmp_path):
    save_int8_probe(tmp_path)
    earlier, feeds = Session(tmp_path / INT8_PROBE), {"ones": np.ones((64, 64), np.float32)}
    (before,) = earlier.run(feeds, CancelToken())
    with pytest.raises(ModelError):
        Session(tmp_path / "missing.onnx")
    (starting := threading.Thread(target=start_new_pool, daemon=True)).start()
    starting.join(30)
    assert not starting.is_alive()
    for session in (earlier, Session(tmp_path / INT8_PROBE)):
        assert np.array_equal(session.run(feeds, CancelToken())[0], before)
