"""What each person has asked, and as much of each reply as they heard."""

from collections import defaultdict, deque
from dataclasses import dataclass

from voxken.core.live import HeardTurn
from voxken.listening.completeness import is_question

Message = dict[str, str]

_EXCHANGES, _GUEST_EXCHANGES = 6, 3
_CONVERSATION_GAP = 60.0  # seconds, after which a conversation is over
_ANSWER_GAP = 15.0


@dataclass(frozen=True, slots=True)
class _Exchange:
    voice_id: str | None
    question: str
    answer: str  # empty if none was heard
    end: float


class History:
    """Each enrolled person has their own. Guests share a brief one while the conversation lasts."""

    def __init__(self) -> None:
        self._own: dict[str, deque[_Exchange]] = defaultdict(lambda: deque(maxlen=_EXCHANGES))
        self._guests = deque[_Exchange](maxlen=_GUEST_EXCHANGES)
        self._last: _Exchange | None = None

    def add(self, heard: HeardTurn, said: str, time: float) -> None:
        voice_id = heard.turn.speaker.voice_id
        earlier = self._before(heard)
        exchanges = self._own[voice_id] if voice_id else self._guests
        self._last = _Exchange(voice_id, heard.turn.text, said, time)
        exchanges.clear()
        exchanges.extend([*earlier, self._last])

    def messages_for(self, heard: HeardTurn) -> list[Message]:
        """A question whose reply nobody heard joins the next, as the two halves of one request."""
        messages: list[Message] = []
        asked: list[str] = []
        for exchange in self._before(heard):
            asked.append(exchange.question)
            if exchange.answer:
                messages.append({"role": "user", "content": " ".join(asked)})
                messages.append({"role": "assistant", "content": exchange.answer})
                asked = []
        return [*messages, {"role": "user", "content": " ".join([*asked, heard.turn.text])}]

    def _before(self, heard: HeardTurn) -> list[_Exchange]:
        voice_id, last = heard.turn.speaker.voice_id, self._last
        earlier = list(self._own.get(voice_id, ()) if voice_id else self._guests)
        if earlier and heard.start - earlier[-1].end > _CONVERSATION_GAP:
            while earlier and not (voice_id and earlier[-1].answer):
                earlier.pop()  # a guest's talk, or a request that has gone stale
        # A question just asked aloud may be answered by anyone, and one word is often not named.
        is_open = last and is_question(last.answer) and heard.start - last.end <= _ANSWER_GAP
        return [*earlier, last] if last and is_open and last.voice_id != voice_id else earlier
