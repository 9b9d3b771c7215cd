import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sounds import load, spoken, turn_of

from voxken import Cancelled, CancelToken
from voxken.audio.speech import DetectedSpeech
from voxken.core.engines import Hints
from voxken.engines.stt.whisper import parallel_search as parallel
from voxken.engines.stt.whisper import prompts
from voxken.engines.stt.whisper.decoding import Decoding, each_after
from voxken.engines.stt.whisper.search import search
from voxken.evaluation.text_errors import errors_and_length


def prompted(whisper, audio):
    task = prompts.task(whisper._spec, "en", Hints())
    return Decoding(whisper._network, audio, CancelToken(), pooled=True).begun(task), task[-1]


def text_of(whisper, draft):
    return b"".join(map(whisper._tokens.piece, draft.tokens)).decode()


def test_rows_of_one_call_do_not_see_each_other(base):
    start, _ = prompted(base, turn_of("linda"))
    first = each_after([(start, 440), (start, 2555)])
    together = each_after([(first[0], 766), (first[1], 1261)])
    for both, tokens in zip(together, [(440, 766), (2555, 1261)], strict=True):
        alone = start.after(*tokens)
        assert np.corrcoef(both.states[-1], alone.states[-1])[0, 1] > 0.999
        assert (
            both.likeliest(base._network.banned, 1)[0][0]
            == (alone.likeliest(base._network.banned, 1)[0][0])
        )


def test_merged_positions_still_cover_the_audio_in_order(base):
    audio = turn_of("linda")
    rows = prompted(base, audio)[0]._row_at
    assert len(rows) == round(audio.seconds * 50)
    assert set(np.diff(rows)) == {0, 1}


def test_streams_give_the_same_text_in_fewer_calls(base, corpus, monkeypatch):
    clips = (load(clip.path) for clip in corpus("english", "test"))
    audio = next(audio for audio in clips if 14 < audio.seconds < 25)
    start, last = prompted(base, audio)
    alone, calls = search(start, 1), []
    monkeypatch.setattr(parallel, "each_after", lambda steps: calls.append(1) or each_after(steps))
    starts = parallel.stream_starts(DetectedSpeech.of(audio, None))
    together = parallel.parallel_search(start, last, starts)
    assert errors_and_length(text_of(base, alone), text_of(base, together), "en")[0] <= 1
    assert len(calls) < 0.8 * len(alone.tokens)
    assert len(together.attention) == len(together.log_probs) == len(together.tokens) + 1


@pytest.mark.parametrize("starts", [[1.0], [2.1], [1.5, 3.0, 4.5]], ids=str)
def test_a_seam_neither_drops_nor_doubles_a_repeated_phrase(base, starts):
    audio = spoken("Go left and right, go left and right, then stop and wait, then stop and wait.")
    start, last = prompted(base, audio)
    text = text_of(base, parallel.parallel_search(start, last, starts)).lower()
    assert (text.count("left"), text.count("stop")) == (2, 2)


def test_a_late_stream_that_ends_early_loses_no_words(base, monkeypatch):
    audio = spoken("The kitchen is rather cold today, so please close the window. Call my sister.")
    start, last = prompted(base, audio)
    continued, end = parallel.continued, base._spec.end

    def ending_at_the_window(draft, decoding, count):
        if text_of(base, draft).endswith("window"):
            return [draft.then(end, -0.1, decoding.alignment)]
        return continued(draft, decoding, count)

    monkeypatch.setattr(parallel, "continued", ending_at_the_window)
    assert "sister" in text_of(base, parallel.parallel_search(start, last, [1.0]))


def test_clips_decoded_together_keep_their_own_words_when_one_is_cancelled(
    base, corpus, monkeypatch
):
    clips = [turn_of("linda"), turn_of("john"), load(corpus("korean", "test")[0].path)]

    def hear(clip, cancel=None):
        text = base.transcribe(clip, Hints(), cancel or CancelToken()).text
        return text.rstrip(".")  # rounding can decide a near tie

    alone = list(map(hear, clips))
    decoder, doomed, sizes = base._network.decoder, CancelToken(), []
    answers, begun, joined = decoder._answers, Decoding.begun, threading.Barrier(4)

    def begun_together(*arguments):
        if not sizes:
            joined.wait(30)
        return begun(*arguments)

    def counted(calls):
        sizes.append(len(calls))
        if len(sizes) == 3:
            doomed.set()
        return answers(calls)

    monkeypatch.setattr(decoder._batcher, "_answers", counted)
    monkeypatch.setattr(Decoding, "begun", begun_together)
    with ThreadPoolExecutor(4) as pool:
        cancelled = pool.submit(hear, clips[0], doomed)
        assert list(pool.map(hear, clips)) == alone
    assert isinstance(cancelled.exception(), Cancelled)
    assert sizes[:4] == [4, 4, 4, 3]
