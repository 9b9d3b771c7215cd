"""What a turn's words say about whether the speaker has finished, in English and Korean."""

import re
from enum import Enum


class Completeness(Enum):
    COMPLETE = "complete"
    UNSURE = "unsure"
    INCOMPLETE = "incomplete"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_HANGUL = re.compile("[가-힣]")

_NEVER_LAST = _words(
    "a an the my your our their its and or but because if than whether although unless very "
    "um uh er erm uhm i i'm i'd i'll i've we're we'd we'll you're they're it's that's there's "
    "what's where's who's how's let's gonna wanna every"
)
# These close a question ("What is it for?") but hardly ever a request.
_LAST_IN_QUESTIONS = _words(
    "of to for with at from about into as by is are was were be am has have had "
    "can could would should will want need get make set like"
)
_ANNOUNCE_MORE = frozenset(
    {"wait", "hold on", "hang on", "hey", "잠깐", "잠깐만", "잠시만", "저기"}
)
_SELDOM_LAST = _words("some also just then so when while which plus without extra until we they")

_KOREAN_FILLERS = _words(
    "그 저 어 음 그리고 그런데 근데 그래서 그러니까 하지만 그럼 또 좀 또는 및 그냥"
)
_KOREAN_SURELY_FINAL = re.compile("[요죠다]$")  # Whisper often leaves Korean without full stops
_KOREAN_FINAL = re.compile(
    "(?:[까냐니네자라야어아해줘봐래게돼워와져려쳐켜꺼지나군걸오]|거든|구나|안녕|그만)$"
)
_KOREAN_CONTINUING = re.compile(
    "(?:[은는을를에의와과로도면며고서]|[이가]|지만|는데|은데|한데|(?<![습합입됩갑옵])니까|부터|까지"
    "|보다|한테|에게|이랑|이나|거나|다가|처럼)$"
)
_KOREAN_QUESTION = re.compile("(?:니까|까요|나요|가요|래요|을까|할까|냐)$")

_BACKCHANNEL = re.compile(
    r"(?:m+h*m*|h+[ue]?m+|em|u+[hm]+|huh|a+h+a?|o+h+|ha(?:ha)*|yeah?|yes|yep|yup|ok|okay|right|alright"
    r"|all right|sure|i see|got it|cool|nice|wow|good|great|really|true|exactly"
    r"|[응음어아오네예넵흠으]+|그래요?|그렇구나|그렇군요?|그렇죠|그렇지|맞아요?|좋아요?|오케이"
    r"|알겠어요?|알았어요?)"
)
_ONLY_BACKCHANNELS = re.compile(f"(?:(?>{_BACKCHANNEL.pattern} ))+")
_ASKS = re.compile(
    r"(?:what|when|where|which|who|why|how)(?:'s)? |(?:do|does|did|is|are|was|were|can|could|would"
    r"|will|shall|should|may) (?:i|you|we|it|he|she|they|that|this|there) "
)
_ASKS_WHAT = re.compile(r"(?i)\b(?:what|where|which|who|how)\b(?:\W+\w+){3,8}\?$")
_LACKS_OBJECT = re.compile(r"\b(?:the|an?) \w+ (?:of|in)$")  # "What is the capital of?"
_CLOSERS = " \t\n\"')]*_\u201d\u2019"


def completeness(text: str, language: str | None) -> Completeness:
    """Whisper closes almost anything with a full stop, so the last word counts for more."""
    words, text = _words_of(text), text.rstrip(_CLOSERS)
    if not words:
        return Completeness.UNSURE
    if text.endswith(("...", "…", ",", "-", "\u2014")):
        return Completeness.INCOMPLETE
    if " ".join(words) in _ANNOUNCE_MORE:
        return Completeness.INCOMPLETE
    is_closed = text.endswith((".", "?", "!"))
    if _HANGUL.match(words[-1][-1]):
        return _of_korean(words[-1], is_closed, text.endswith("?"))
    if language not in (None, "en"):
        return Completeness.UNSURE
    if words[-1] in _NEVER_LAST or _LACKS_OBJECT.search(" ".join(words[-3:])):
        return Completeness.INCOMPLETE
    if words[-1] in _LAST_IN_QUESTIONS:
        if not text.endswith("?"):
            return Completeness.INCOMPLETE
        # "What is it for?" is whole, and "Can you set a timer for?" is not.
        return Completeness.COMPLETE if _ASKS_WHAT.search(text) else Completeness.UNSURE
    is_complete = is_closed and words[-1] not in _SELDOM_LAST
    return Completeness.COMPLETE if is_complete else Completeness.UNSURE


def is_backchannel(text: str) -> bool:
    """Whether the words only show that someone is listening."""
    return bool(_ONLY_BACKCHANNELS.fullmatch("".join(f"{word} " for word in _words_of(text))))


def is_question(text: str) -> bool:
    """Whether the last sentence asks something."""
    text = re.sub(r"[^\w.!?\uff1f]+$", "", text)  # quotation marks, Markdown, emoji
    if text.endswith(("?", "?!", "\uff1f")):
        return True
    if text.endswith((".", "!")):
        return False
    last = " ".join(_words_of(re.split(r"[.!?]\s", text)[-1]))
    return bool(_ASKS.match(last) or _KOREAN_QUESTION.search(last))


def _of_korean(last: str, is_closed: bool, is_asked: bool) -> Completeness:
    if last in _KOREAN_FILLERS:
        return Completeness.INCOMPLETE
    if is_asked:
        return Completeness.COMPLETE
    if _KOREAN_CONTINUING.search(last):
        return Completeness.INCOMPLETE
    is_complete = _KOREAN_SURELY_FINAL.search(last) or (is_closed and _KOREAN_FINAL.search(last))
    return Completeness.COMPLETE if is_complete else Completeness.UNSURE


def _words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("\u2019", "'"))
