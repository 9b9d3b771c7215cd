import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from voxken.runtime.batching import Batcher


@pytest.mark.parametrize("seed", range(10))
def test_members_that_come_and_go_each_get_their_own_answers(seed):
    sizes, rng = [], random.Random(seed)
    batcher = Batcher(lambda asked: sizes.append(len(asked)) or [-number for number in asked])
    jobs = [rng.sample(range(1000), rng.randrange(12)) for _ in range(30)]

    def ask_all(numbers):
        with batcher.member():
            return [-batcher.ask(number) for number in numbers]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask_all, jobs, timeout=30)) == jobs
    assert sum(sizes) == sum(map(len, jobs))


def test_a_failed_batch_fails_for_each_member_and_the_next_one_runs():
    batcher = Batcher(lambda asked: [1 / number for number in asked])
    joined = threading.Barrier(2)

    def ask(number):
        with batcher.member():
            joined.wait()
            with pytest.raises(ZeroDivisionError):
                batcher.ask(number)
            return batcher.ask(2)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(ask, [0, 1], timeout=30)) == [0.5, 0.5]
