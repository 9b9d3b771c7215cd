"""The turn's concurrency, with real models held or broken at chosen moments."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from sounds import eventually, turn_of

from voxken import Cancelled, CancelToken, ModelError, Voxken, VoxkenError
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.lanes import Lane
from voxken.runtime.session import Session
from voxken.speakers.matching import Roster

PATIENCE = 30  # only a failing test waits this long
LINDA = turn_of("linda")


@pytest.fixture
def before(household, monkeypatch):
    """before("stt", f) calls f(cancel) on that lane, just ahead of its model."""
    wiring = household._wiring()
    entries = {
        "stt": (wiring.recognizer(), "transcribe"),
        "speaker": (wiring.backend().diarizer, "voices"),
    }

    def token_in(arguments):
        return next(each for each in arguments if isinstance(each, CancelToken))

    def install(lane, hook):
        real = getattr(*entries[lane])

        def hooked(*given, **options):
            hook(token_in(given))
            return real(*given, **options)

        monkeypatch.setattr(*entries[lane], hooked)

    return install


@pytest.fixture
def background():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def test_the_lanes_overlap_on_their_own_threads(household, before):
    both, names = threading.Barrier(2, timeout=PATIENCE), set()
    for lane in ("stt", "speaker"):
        before(lane, lambda _: (names.add(threading.current_thread().name), both.wait()))
    turn = household.turn(LINDA)
    assert (turn.errors, turn.speaker.name) == ((), "Linda")
    assert {name.partition("_")[0] for name in names} == {"voxken-stt", "voxken-speaker"}


@pytest.mark.parametrize(("slow", "quick"), [("stt", "speaker"), ("speaker", "stt")])
def test_nothing_is_decided_until_both_lanes_end(
    household, before, background, monkeypatch, slow, quick
):
    started, release, order, identify = threading.Barrier(3), threading.Event(), [], Roster.identify
    monkeypatch.setattr(Roster, "identify", lambda *a: order.append("decided") or identify(*a))
    before(quick, lambda _: started.wait(PATIENCE))
    before(
        slow, lambda _: (started.wait(PATIENCE), release.wait(PATIENCE), order.append("released"))
    )
    pending = background.submit(household.turn, LINDA)
    started.wait(PATIENCE)
    getattr(household._wiring().lanes, quick).call(lambda: order.append("quick lane ended"))
    assert not pending.done()
    release.set()
    assert pending.result().speaker.name == "Linda"
    assert order == ["quick lane ended", "released", "decided"]


def fail(_):
    raise RuntimeError("injected")


def test_a_failed_speaker_lane_keeps_the_words(household, before):
    before("speaker", fail)
    turn = household.turn(LINDA).to_dict()
    assert "lights" in turn["text"]
    assert (turn["speaker"]["status"], turn["speaker"]["name"]) == ("failed", None)
    assert turn["errors"] == [{"lane": "speaker", "message": "injected"}]


def test_a_failed_stt_lane_keeps_the_name(household, before):
    before("stt", fail)
    turn = household.turn(LINDA)
    assert (turn.text, turn.speaker.name, turn.errors[0].lane) == ("", "Linda", "stt")


def test_a_cancel_reaches_both_lanes_and_spares_the_next_turn(
    household, before, background, monkeypatch
):
    started, reached, cancel = threading.Barrier(3), [], CancelToken()

    def wait_for_cancel(token):
        with token.calling((event := threading.Event()).set):
            started.wait(PATIENCE)
            reached.append(event.wait(PATIENCE))

    before("stt", wait_for_cancel)
    before("speaker", wait_for_cancel)
    pending = background.submit(household.turn, LINDA, cancel=cancel)
    started.wait(PATIENCE)
    cancel.set()
    with pytest.raises(Cancelled):
        pending.result()
    assert reached == [True, True]
    monkeypatch.undo()
    turn = household.turn(LINDA)
    assert (turn.errors, turn.speaker.name) == ((), "Linda")


def test_a_cancel_stops_the_runtime_itself(sources):
    session, cancel = Session(sources.get(CATALOGUE["campplus"])), CancelToken()
    runtime, feeds = session._session, {"x": np.ones((1, 200, 80), np.float32)}

    class CancelledOnEntry:
        def run(self, *arguments):
            cancel.set()
            return runtime.run(*arguments)

    session._session = CancelledOnEntry()
    with pytest.raises(Cancelled):
        session.run(feeds, cancel)
    assert session.run(feeds, CancelToken())[0].shape == (1, 192)


def test_cancelling_the_task_cancels_the_work(household, before):
    started, reached = threading.Event(), threading.Event()

    def wait_for_cancel(token):
        with token.calling(reached.set):
            started.set()
            reached.wait(PATIENCE)

    async def main():
        assert (await household.aturn(LINDA)).speaker.name == "Linda"
        before("stt", wait_for_cancel)
        task = asyncio.create_task(household.aturn(LINDA))
        await asyncio.to_thread(started.wait, PATIENCE)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert reached.is_set()


def test_long_jobs_take_turns_and_a_cancel_waits_for_no_other_job():
    lane, pieces, tokens = Lane("test"), [], {name: CancelToken() for name in "ab"}
    allowed = threading.Semaphore(0)

    def work(name, requeue):
        while True:
            pieces.append(name)
            assert allowed.acquire(timeout=PATIENCE)
            requeue()

    def next_piece():
        count = len(pieces)
        allowed.release()
        eventually(lambda: len(pieces) > count)

    first = lane.submit_long(partial(work, "a"), tokens["a"])
    eventually(lambda: pieces)
    second = lane.submit_long(partial(work, "b"), tokens["b"])
    eventually(lambda: len(lane._unfinished) == 2)
    short = lane.submit(lambda: "".join(pieces))
    for _ in range(3):
        next_piece()
        eventually(lambda: len(lane._unfinished) >= 2)
    assert (pieces, short.result(PATIENCE)) == ([*"abab"], "ab")
    tokens["a"].set()
    assert isinstance(first.exception(PATIENCE), Cancelled)
    assert not second.done()
    tokens["b"].set()
    allowed.release()
    assert isinstance(second.exception(PATIENCE), Cancelled)
    eventually(lambda: lane.is_idle)
    lane.close()


def test_callers_on_many_threads_each_get_their_own_turn(household, background):
    names = ["linda", "john", "cori"] * 8
    alone = {name: household.turn(turn_of(name)) for name in set(names)}
    for name, turn in zip(names, background.map(household.turn, map(turn_of, names)), strict=True):
        assert (turn.text, turn.speaker) == (alone[name].text, alone[name].speaker)


@pytest.mark.parametrize("setting", ["model", "speaker_model"])
def test_a_model_that_cannot_load_raises(setting, tmp_path):
    with (
        Voxken(tmp_path, settings={setting: str(tmp_path / "absent")}) as voice,
        pytest.raises(ModelError),
    ):
        voice.turn(LINDA)


def test_closing_ends_the_threads(voice):
    threads = threading.active_count()
    voice.turn(LINDA)
    assert threading.active_count() == threads + 2
    voice.close()
    assert threading.active_count() == threads
    with pytest.raises(VoxkenError, match="closed"):
        voice.turn(LINDA)
