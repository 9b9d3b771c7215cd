import sys

import pytest

from voxken import CancelToken, ModelError
from voxken.runtime.child import Child, Program, read_exactly


def test_restarts_back_off_until_an_answer_comes(tmp_path):
    script = f"open({str(tmp_path / 'well')!r}); print('READY', flush=True)"
    now = [0.0]
    child = Child(
        Program("it", [sys.executable, "-c", f"{script}; print(input())"]), lambda: now[0]
    )

    def attempt():
        with pytest.raises(ModelError) as failure:
            child.start()
        return "status 1" in str(failure.value)

    assert [attempt() for _ in range(3)] == [True, True, False]
    now[0] += 1
    assert [attempt() for _ in range(2)] == [True, False]
    now[0] += 1.5
    assert not attempt()
    now[0] += 1
    (tmp_path / "well").touch()
    assert child.ask(b"hi\n", lambda pipe: pipe.readline(), 30, CancelToken()) == b"hi\n"
    assert not child.is_backing_off
    child.stop()


def test_the_watchdog_also_ends_the_children_that_hold_the_pipe():
    child = Child(Program("it", ["sh", "-c", "echo READY; sleep 600 & wait"]))
    with pytest.raises(ModelError, match=r"no answer in 0\.2 s"):
        child.ask(b"hi\n", lambda pipe: read_exactly(pipe, 1), 0.2, CancelToken())
    child.stop()
