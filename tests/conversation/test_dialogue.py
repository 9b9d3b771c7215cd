import math
from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from voxken import Interrupted, Notice, ReplyAudio, ReplyEnded, ReplyRestored, ReplySoftened
from voxken.conversation import dialogue as d
from voxken.conversation.history import History
from voxken.core.speech import SpeechChunk

MOVES = "sound pass draft withdraw ask announce make make make finish fail barge wait".split()
scripts = st.lists(st.tuples(st.sampled_from(MOVES), st.integers(0, 9)), max_size=60)


def chunk(text):
    return SpeechChunk(np.zeros(8, np.float32), 8, text=text)


class Driver:
    """Gives a dialogue any input that its threads could, and keeps all that it did."""

    def __init__(self, realtime=True):
        self.dialogue, self.now, self.turn = d.Dialogue(realtime), 0.0, 1
        self.actions, self.final, self.making = [], [], []

    def step(self, given):
        for action in self.dialogue.step(given, self.now):
            self.actions.append(action)
            if isinstance(action, d.Start):
                self.making.append(action.request)
            elif isinstance(action, ReplyAudio | ReplyEnded | Interrupted):
                assert action.number in [request.number for request in self.final]

    def wait(self, seconds):
        end = self.now + seconds
        while self.dialogue.deadline <= end:
            self.now = self.dialogue.deadline
            self.step(d.Signal.TICK)
        self.now = end

    def move(self, name, amount):
        if name in ("sound", "pass"):
            self.step((d.SoundBegan if name == "sound" else d.SoundPassed)(self.turn))
        elif name == "draft":
            self.step(d.Drafted(d.Request(self.turn)))
        elif name == "ask":
            self.final.append((amount % 2 and self.dialogue.draft) or d.Request(self.turn))
            self.step(d.Asked(self.final[-1]))
        elif name == "announce":
            self.final.append(d.Request(-1 - len(self.final)))
            self.step(d.Announced(self.final[-1]))
        elif name in ("withdraw", "barge"):
            self.step(d.Signal.WITHDRAWN if name == "withdraw" else d.Signal.BARGED_IN)
        elif name == "wait":
            self.wait(amount / 3)
        elif self.making:  # cancelled ones too: their threads may not have noticed yet
            request = self.making[-1 - amount % min(2, len(self.making))]
            if name == "make":
                self.step(d.Made(request, chunk(f"word{len(self.actions)} more.")))
            else:
                self.making.remove(request)
                self.step(d.Finished(request, "broken" if name == "fail" else None))
        self.turn += name in ("ask", "pass")

    def all(self, kind):
        return [action for action in self.actions if isinstance(action, kind)]


@settings(max_examples=300)
@given(scripts, st.booleans())
def test_any_conversation_keeps_its_promises(script, realtime):
    driver = Driver(realtime)
    for move in script:
        driver.move(*move)
    driver.move("withdraw", 0)
    while driver.making or driver.dialogue.deadline < math.inf:
        driver.move("finish", 0)
        driver.wait(20)
    assert driver.dialogue.state in (d.State.IDLE, d.State.LISTENING)
    assert not driver.dialogue.has_more_to_give

    remembered = driver.all(d.Remember)
    assert sorted(map(id, driver.final)) == sorted(id(each.request) for each in remembered)
    for each in remembered:
        own = [a for a in driver.actions if getattr(a, "number", None) == each.request.number]
        given = " ".join(a.chunk.text for a in own if isinstance(a, ReplyAudio))
        kinds = [type(a) for a in own if not isinstance(a, ReplySoftened | ReplyRestored)]
        assert given.startswith(each.said) if Interrupted in kinds else given == each.said
        assert Interrupted not in kinds[:-1]
        assert ReplyEnded not in kinds or ReplyAudio not in kinds[kinds.index(ReplyEnded) :]
    volume = [type(action) for action in driver.all(ReplySoftened | ReplyRestored)]
    assert volume == [ReplySoftened, ReplyRestored] * (len(volume) // 2)
    started, cancelled = ({a.request for a in driver.all(kind)} for kind in (d.Start, d.Cancel))
    assert started - set(driver.final) <= cancelled


def test_a_reply_waits_for_a_sound_to_be_judged_but_not_for_ever():
    driver = Driver()
    for move in ("ask", "sound", "make"):
        driver.move(move, 0)
    assert (driver.dialogue.state, driver.all(ReplyAudio)) == (d.State.PAUSED, [])
    driver.wait(2.1)
    assert (driver.dialogue.state, len(driver.all(ReplyAudio))) == (d.State.SPEAKING, 1)


def test_a_draft_that_failed_gives_its_notice_only_if_it_becomes_the_reply():
    driver = Driver()
    for move in ("draft", "fail", "withdraw", "draft", "fail"):
        driver.move(move, 0)
    assert not driver.all(Notice)
    driver.move("ask", 1)
    assert driver.all(Notice) == [Notice("reply_failed", "broken")]


def heard(text, start, voice_id=None):
    turn = SimpleNamespace(text=text, speaker=SimpleNamespace(voice_id=voice_id))
    return SimpleNamespace(turn=turn, start=start)


def contents(history, *turn):
    return [message["content"] for message in history.messages_for(heard(*turn))]


def test_a_guests_history_ends_with_the_conversation_and_holds_nobody_elses():
    history = History()
    history.add(heard("My code is 12.", 0, "mina"), "Noted.", 2)
    history.add(heard("Hello.", 5), "Hi.", 7)
    assert contents(history, "Bye.", 30) == ["Hello.", "Hi.", "Bye."]
    assert contents(history, "Bye.", 100) == ["Bye."]
    assert contents(history, "Well?", 100, "mina") == ["My code is 12.", "Noted.", "Well?"]


def test_anyone_may_answer_a_question_that_was_just_asked():
    history = History()
    history.add(heard("My code is 12.", 0, "mina"), "Noted.", 2)
    history.add(heard("A drink.", 3, "mina"), "Tea or coffee?", 5)
    assert contents(history, "Tea.", 6) == ["A drink.", "Tea or coffee?", "Tea."]
    assert contents(history, "Tea.", 40) == ["Tea."]


def test_an_unanswered_question_joins_the_next_until_it_is_stale():
    history = History()
    history.add(heard("Set a timer.", 0, "mina"), "", 2)
    assert contents(history, "Ten minutes.", 3, "mina") == ["Set a timer. Ten minutes."]
    assert contents(history, "Hello.", 300, "mina") == ["Hello."]
