"""Whether speech was meant for the assistant, and whether it ends the reply that is playing."""

import math
import re
from dataclasses import dataclass, replace
from enum import IntEnum

from voxken.core.audio import Span
from voxken.core.cancel import CancelToken
from voxken.core.live import HeardTurn, ListenOptions
from voxken.core.turn import SpeakerStatus
from voxken.listening.completeness import is_backchannel
from voxken.listening.replier import Replier
from voxken.listening.wake import WakePhrases
from voxken.speakers.tuning import tuning_of
from voxken.transcription.turn import TurnEvidence

_STOP_WORDS = (
    r"(?:(?:no|oh|ok|okay|hey|please|just|아니|아|야|이제) )*"
    r"(?:(?:stop|wait|hold on|hang on|cancel|(?:be )?quiet|shut up|(?:that s )?enough)\b"
    r"|never ?mind|(?:그만|멈춰|잠깐|잠시만|됐어|조용|취소|중지|정지|스톱)\w*)"
)
# A lone "stop" is often recognised as one of the other words here.
_BEGINS_WITH_STOP = re.compile(rf"{_STOP_WORDS}|(?:no|start?|stoppe\w+)$")
_ONLY_STOP = re.compile(
    rf"(?:{_STOP_WORDS} ?)+(?:(?:it|that|talking|now|please|해|해줘) ?)*|stoppe\w+"
)
_FEW_WORDS = 3
_TELLS_VOICE = 1.0  # seconds; in less, a television can sound like one of the family
_BRIEF = 4.0  # seconds; a television goes on for longer than someone who cuts in
_AS_LOUD = 0.7  # of the level of the person being answered
_BACKGROUND_LASTS = 10.0  # seconds
_LATEST_ECHO = 0.6  # seconds


class Stage(IntEnum):
    SPEAKING = 0  # the words so far, of which the last may be cut short
    PAUSED = 1
    FINAL = 2


@dataclass(frozen=True, slots=True)
class Timing:
    """How a turn lies against the reply."""

    onset: float
    is_over_reply: bool = False
    may_be_echo: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    heard: HeardTurn  # without the wake phrase
    reason: str | None  # why it is ignored
    interrupts: bool = False
    is_dismissed: bool = False  # enough has been heard for the reply to stop giving way
    only_stops: bool = False  # it ended a reply, and asks for nothing more


class Addressing:
    """`judge` is called from one thread, with a stream's turns in order."""

    def __init__(self, options: ListenOptions, replier: Replier, closing: CancelToken) -> None:
        self._options, self._replier, self._closing = options, replier, closing
        self._wake = WakePhrases(options.wake_phrases) if options.wake_phrases else None
        self._woken_at = self._background_at = -math.inf
        self._asker: tuple[TurnEvidence, float] | None = None  # the last turn answered; its level
        self._interruption = Span(-1, 0)  # the speech that last ended a reply

    @property
    def language(self) -> str | None:
        """Of the last turn that was answered."""
        return self._asker[0].turn.language if self._asker else None

    def shown(self, text: str, timing: Timing) -> str:
        """As much of a partial text as may be shown."""
        rest = self._wake.after(text) if self._wake else None
        return rest if rest is not None else text if self._is_awake(timing) else ""

    def judge(
        self, heard: HeardTurn, evidence: TurnEvidence, timing: Timing, stage: Stage
    ) -> Verdict:
        turn, span = heard.turn, Span(heard.start, heard.end)
        shorter = min(span.seconds, self._interruption.seconds)
        has_interrupted = span.overlap(self._interruption) > shorter / 2
        if not (turn.text or turn.errors):
            return Verdict(heard, "no_speech")
        if timing.may_be_echo and not has_interrupted and self._is_echo(heard, evidence, timing):
            return Verdict(heard, "own_voice")
        rest = self._wake.after(turn.text) if self._wake else None
        if rest is not None:
            heard = replace(heard, turn=replace(turn, text=rest))
        words = _words(turn.text)
        is_stop = bool(_BEGINS_WITH_STOP.match(" ".join(words)))
        is_explicit = is_stop or rest is not None
        is_familiar = self._is_familiar(evidence)

        reason = self._why_not_ours(heard, timing, rest)
        outlasts_reply = timing.onset < self._replier.playback.end and not self._was_quiet(timing)
        is_beside_reply = timing.is_over_reply or outlasts_reply
        if not reason and is_beside_reply and not (is_explicit or has_interrupted):
            reason = self._why_reply_goes_on(heard, timing, is_familiar)

        is_paused, is_short = stage >= Stage.PAUSED, len(words) < _FEW_WORDS
        if reason not in (None, "wake_phrase"):
            # One word is often too little to name, and stopping a reply does no harm.
            is_sure = is_stop and is_paused and is_short
        elif stage is Stage.SPEAKING:
            is_whole = len(words) > 1 or words == ["stop"]  # half of "mm-hmm" can be any word
            is_enough = not is_short and heard.end - timing.onset >= _TELLS_VOICE
            is_sure = (is_explicit and is_whole) or (is_familiar and is_enough)
        else:  # an unfamiliar voice that has only paused may yet go on like a television
            is_sure = is_explicit or is_familiar or stage is Stage.FINAL
        interrupts = is_sure and timing.is_over_reply and bool(words)
        if interrupts:
            self._interruption = span
        if stage is Stage.FINAL:
            self._note(heard, evidence, reason)
        only_stops = (interrupts or has_interrupted) and _is_only_stop(heard.turn.text)
        return Verdict(heard, reason, interrupts, bool(reason) and not is_short, only_stops)

    def _why_not_ours(self, heard: HeardTurn, timing: Timing, rest: str | None) -> str | None:
        speaker = heard.turn.speaker
        if rest is None and not self._is_awake(timing):
            return "not_addressed"
        # What follows the phrase is checked in its turn, so a phrase too short to name may pass.
        may_pass = rest == "" and speaker.status is SpeakerStatus.TOO_SHORT
        if self._options.only_enrolled and not (speaker.voice_id or may_pass):
            return "not_enrolled"
        return "wake_phrase" if rest == "" else None

    def _why_reply_goes_on(self, heard: HeardTurn, timing: Timing, is_familiar: bool) -> str | None:
        is_answer = self._replier.playback.awaits_answer_at(timing.onset)
        if is_backchannel(heard.turn.text) and not is_answer:
            return "backchannel"
        # A stranger is told from a television by being near, saying one thing, and falling silent.
        is_near = self._asker is None or _level(heard) >= _AS_LOUD * self._asker[1]
        is_remark = len(_words(heard.turn.text)) > 1  # one odd word is more often a noise
        is_brief = heard.end - timing.onset <= _BRIEF
        is_guest = is_brief and self._was_quiet(timing) and (is_answer or (is_near and is_remark))
        return None if is_familiar or is_guest else "background"

    def _was_quiet(self, timing: Timing) -> bool:
        return timing.onset > self._background_at + _BACKGROUND_LASTS

    def _is_awake(self, timing: Timing) -> bool:
        if not self._wake:
            return True
        since, window = max(self._woken_at, self._replier.playback.end), self._options.follow_up
        return window > 0 and (timing.is_over_reply or timing.onset <= since + window)

    def _is_familiar(self, evidence: TurnEvidence) -> bool:
        """Like an enrolled person, or whoever is being answered. This names nobody."""
        voice, measured = evidence.voice, evidence.measured
        if voice and measured and measured.roster.nearest(voice) is not None:
            return True
        is_asker = self._asker is not None and is_same_voice(self._asker[0], evidence)
        return is_asker or evidence.turn.speaker.voice_id is not None

    def _is_echo(self, heard: HeardTurn, evidence: TurnEvidence, timing: Timing) -> bool:
        """What the canceller lets through may not sound like the voice, but it has its words."""
        playback, speaker = self._replier.playback, evidence.turn.speaker
        if timing.onset > playback.end + _LATEST_ECHO:
            return False
        is_comparable = speaker.provider == "cpu"  # as the reply's own embedding is
        if evidence.voice and is_comparable and self._replier.is_own(evidence.voice, self._closing):
            return True
        # Only the words that were playing then: "Coffee." after "Tea or coffee?" is an answer.
        said = playback.text(Span(timing.onset - _LATEST_ECHO, heard.end))
        is_repeated = "".join(_words(heard.turn.text)) in "".join(_words(said))
        return is_repeated and timing.onset < playback.end and not speaker.voice_id

    def _note(self, heard: HeardTurn, evidence: TurnEvidence, reason: str | None) -> None:
        if reason is None:
            self._asker = evidence, _level(heard)
        elif reason == "wake_phrase":
            self._woken_at = heard.end
        elif reason == "background":
            self._background_at = heard.end


def is_same_voice(first: TurnEvidence, second: TurnEvidence, margin: float = 0.0) -> bool:
    if first.turn.speaker.voice_id and second.turn.speaker.voice_id:
        return first.turn.speaker.voice_id == second.turn.speaker.voice_id
    if not (first.voice and first.measured and second.voice and second.measured):
        return False
    space = first.measured.roster.space
    bar = tuning_of(space).same_voice_at(min(first.voice.seconds, second.voice.seconds))
    is_comparable = space.id == second.measured.roster.space.id
    return is_comparable and float(first.voice.embedding @ second.voice.embedding) >= bar + margin


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _is_only_stop(text: str) -> bool:
    return len(words := _words(text)) <= 2 * _FEW_WORDS and bool(
        _ONLY_STOP.fullmatch(" ".join(words))
    )


def _level(heard: HeardTurn) -> float:
    """The RMS of its loudest quarter of a second, so that pauses and length do not count."""
    starts = range(math.ceil(8 * heard.audio.seconds))
    return max((heard.audio.cut(Span(n / 8, n / 8 + 0.25)).rms for n in starts), default=0.0)
