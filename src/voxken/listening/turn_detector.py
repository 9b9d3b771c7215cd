"""Following a live stream frame by frame: turns opening and closing, and people cutting in."""

from dataclasses import dataclass

import numpy as np

from voxken.core.audio import SAMPLE_RATE, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.live import ListenOptions, SpeechEnded, SpeechStarted
from voxken.listening.addressing import Timing, is_same_voice
from voxken.listening.endpointing import UNHURRIED, Change, Endpointer
from voxken.listening.event_queue import EventQueue
from voxken.listening.replier import Replier
from voxken.listening.speaker_change import SpeakerChangeDetector, sure_changes
from voxken.listening.turn_queue import TurnQueue, Utterance
from voxken.speakers.diarization import SpeakerCluster
from voxken.speakers.matching import SHORTEST_SECONDS, Roster
from voxken.transcription.turn import TurnEvidence, TurnRunner

_WINDOW, _CHECK_EVERY = 1.0, 0.38  # seconds
_MOSTLY = 0.7
_PARTIAL_EVERY = 1.0
_BARGE_IN_WINDOW = 2.5  # seconds; past its length, a turn is checked only as often as for partials
_LONG_PAUSE = 0.4  # seconds beyond the silence that a turn keeps
_SURER = 0.1  # in cosine: a wrong join gives words a wrong name, and a wrong split does not
_QUIET_PEAK, _MOST_GAIN, _PEAK_DECAY = 0.2, 8.0, 0.985
_FRAMES_WHEN_IDLE, _SURELY_QUIET = 4, 0.05
_RESET_AFTER = 3.0  # seconds of quiet; the detector's state drifts if it runs on for minutes


@dataclass(slots=True)
class _LongPause:
    """One that would have ended the turn, had its words been complete."""

    before: TurnEvidence
    start: float
    end: float | None = None  # once speech has resumed


@dataclass(slots=True)
class _OpenTurn:
    number: int
    checked_at: float
    partial_at: float
    changes: SpeakerChangeDetector
    may_be_echo: bool = False
    barge_in_at: float = 0.0  # when it was last checked for that
    over_reply: int = 0  # frames of speech during a reply, less those outside one
    long_pause: _LongPause | None = None


class TurnDetector:
    """Used by one thread."""

    def __init__(
        self,
        runner: TurnRunner,
        options: ListenOptions,
        events: EventQueue,
        turns: TurnQueue,
        replier: Replier,
        closing: CancelToken,
    ) -> None:
        self._runner, self._options, self._events = runner, options, events
        self._turns, self._replier, self._closing = turns, replier, closing
        self._vad, step = runner.backend.detector.stream(), runner.backend.detector.step
        self._endpointer = Endpointer(options, step, replier.pace)
        self._frame, self._peak = round(step * SAMPLE_RATE), 0.0
        self._remainder = np.zeros((2, 0), np.float32)  # for the recogniser, and for the VAD
        self._turn: _OpenTurn | None = None
        self._count, self._reset_at = 0, 0.0
        self.level = 0.0

    @property
    def is_hearing(self) -> bool:
        return self._turn is not None

    @property
    def is_idle(self) -> bool:
        """Silence would change nothing but the time."""
        return self._endpointer.is_idle and not self._replier.may_echo

    def hear(self, samples: Floats) -> None:
        while len(samples):
            size = self._frame * (_FRAMES_WHEN_IDLE if self.is_idle else 1)
            piece, samples = samples[:size], samples[size:]
            self._take_samples(np.array(self._replier.without_echo(piece)))

    def _take_samples(self, samples: Floats) -> None:
        self._closing.raise_if_set()
        held = np.hstack([self._remainder, samples])
        whole = held.shape[1] - held.shape[1] % self._frame
        self._remainder = held[:, whole:].copy()
        frames, gated = (row[:whole].reshape(-1, self._frame) for row in held)
        probabilities = self._vad.push(self._amplified(gated)).tolist()
        for frame, probability in zip(frames, probabilities, strict=True):
            self._take(frame, probability)
        self._replier.advance(self._endpointer.now)
        is_stale = self._endpointer.now > self._reset_at + _RESET_AFTER
        if is_stale and self._endpointer.is_idle and max(probabilities, default=1) < _SURELY_QUIET:
            self._reset_vad()
        if whole:
            self.level = float(frames[-1].std())

    def _amplified(self, frames: Floats) -> Floats:
        """The VAD misses very quiet words, which `turn` hears because it raises their level."""
        gains = np.ones((len(frames), 1), np.float32)
        for index, peak in enumerate(np.abs(frames).max(axis=1).tolist()):
            self._peak = max(peak, self._peak * _PEAK_DECAY)
            if self._peak < _QUIET_PEAK and not self._replier.may_echo:
                gains[index] = _QUIET_PEAK / max(self._peak, _QUIET_PEAK / _MOST_GAIN)
        return (frames * gains).ravel()

    def pass_silence(self, count: int) -> None:
        while count > 0 and not self.is_idle:
            self.hear(np.zeros(min(count, self._frame), np.float32))
            count -= self._frame
        if count > 0:
            frames, rest = divmod(count + self._remainder.shape[1], self._frame)
            self._remainder, self.level = np.zeros((2, rest), np.float32), 0.0
            self._endpointer.skip(frames)
            self._vad.reset()
            self._replier.advance(self._endpointer.now)

    def end_turn(self, *, keep: bool = True) -> None:
        if turn := self._turn:
            if keep:
                self._close(self._after_other_voice(turn), self._endpointer.end)
            else:
                self._turns.discard(turn.number)
            self._turn = None
            self._endpointer.finish()
            self._reset_vad()

    def _take(self, frame: Floats, probability: float) -> None:
        endpointer = self._endpointer
        change = endpointer.push(frame, probability)
        if change is Change.STARTED:
            self._open(SpeakerChangeDetector())
        if (turn := self._turn) is None:
            return
        turn.may_be_echo |= self._replier.may_echo
        if endpointer.is_speaking:
            turn.over_reply += 1 if self._is_replying else -1
        if change is Change.PAUSED:
            self._turns.begin_early(self._utterance(turn, endpointer.start, endpointer.end))
        elif change is Change.RESUMED:
            self._turns.withdraw()
            if (pause := turn.long_pause) and pause.end is None:
                pause.end = max(pause.start, endpointer.now - self._options.lead_in)
                turn.long_pause = pause if endpointer.now - pause.start >= _LONG_PAUSE else None
        elif change is Change.ENDED:
            self._end_unless_unfinished(turn)
        elif change is Change.TOO_LONG:
            self._cut(
                turn,
                Span(endpointer.now - (endpointer.now - endpointer.start) / 4, endpointer.now),
                SpeakerChangeDetector(),
            )
        elif endpointer.is_speaking and endpointer.now >= turn.checked_at + _CHECK_EVERY:
            turn.checked_at = endpointer.now
            self._check_barge_in(turn)
            self._check_speaker(turn)
            self._check_partial(turn)

    @property
    def _is_replying(self) -> bool:
        return self._options.realtime and self._replier.is_replying

    def _end_unless_unfinished(self, turn: _OpenTurn) -> None:
        endpointer, options = self._endpointer, self._options
        if options.pause is None and options.endpointing:
            turn = self._after_other_voice(turn)
            found = self._turns.evidence_for(
                self._utterance(turn, endpointer.start, endpointer.end)
            )
            text, language = (found.turn.every_word, found.turn.language) if found else ("", None)
            pace = UNHURRIED if self._is_replying else self._replier.pace  # it may be a television
            if endpointer.prolong(pace.pause_after(text, language)):
                turn.long_pause = _LongPause(found, endpointer.end) if found else None
                return
        self.end_turn()

    def _after_other_voice(self, turn: _OpenTurn) -> _OpenTurn:
        """Only the same voice may continue a turn after a long pause. Returns the open turn."""
        pause, turn.long_pause = turn.long_pause, None
        if pause is None or pause.end is None:
            return turn
        after = self._turns.evidence_for_part(
            self._utterance(turn, pause.end, self._endpointer.end)
        )
        if after and after.turn.text:
            last = pause.before.parts[-1][1] if pause.before.parts else pause.before
            if is_same_voice(last, after.parts[0][1] if after.parts else after, _SURER):
                return turn
        self._close(turn, pause.start, pause.before)
        self._endpointer.cut(pause.end)
        return self._open_after(turn)

    def _check_barge_in(self, turn: _OpenTurn) -> None:
        start, now = self._endpointer.start, self._endpointer.now
        is_due = now - start <= _BARGE_IN_WINDOW or now >= turn.barge_in_at + _PARTIAL_EVERY
        if self._is_replying and is_due:
            turn.barge_in_at = now
            recent = self._utterance(turn, max(start, now - _BARGE_IN_WINDOW), now)
            self._turns.check_barge_in(recent)

    def _check_speaker(self, turn: _OpenTurn) -> None:
        """Cut the turn if someone else is speaking now."""
        endpointer, options = self._endpointer, self._options
        recent = Span(max(endpointer.start, endpointer.now - _WINDOW), endpointer.now)
        speech = endpointer.speech(recent)
        audio = speech.audio.splice(speech.voiced())
        if options.close_on_owner and options.endpointing and audio.seconds >= _MOSTLY * _WINDOW:
            backend, cancel = self._runner.backend, self._closing

            def measure() -> tuple[Roster, SpeakerCluster | None]:
                roster = backend.roster(cancel)
                if not roster.profiles:
                    return roster, None
                return roster, backend.diarizer.as_one_voice(audio, recent, cancel)

            measured = (
                self._runner.lanes.speaker.attempt(lambda _: measure(), cancel).result().value
            )
            roster, voice = measured or (backend.empty_roster, None)
            if voice and (change := turn.changes.cut_after(voice, roster, self._changes_in)):
                self._cut(turn, change, turn.changes)

    def _changes_in(self, span: Span) -> list[float]:
        start = max(span.start, self._endpointer.start)
        audio = self._endpointer.speech(Span(start, span.end)).audio
        return [start + at for at in sure_changes(self._runner.identifier, audio, self._closing)]

    def _check_partial(self, turn: _OpenTurn) -> None:
        endpointer, options = self._endpointer, self._options
        is_private = options.only_enrolled or turn.may_be_echo
        is_due = turn is self._turn and endpointer.now >= turn.partial_at + _PARTIAL_EVERY
        if options.partials and is_due and not is_private:
            turn.partial_at = endpointer.now
            speech = endpointer.speech(Span(endpointer.start, endpointer.now))
            self._turns.emit_partial(turn.number, speech, self._timing(turn))

    def _cut(self, turn: _OpenTurn, about: Span, changes: SpeakerChangeDetector) -> None:
        if about.end > self._endpointer.start + SHORTEST_SECONDS:
            self._close(turn, end := self._endpointer.pause_in(about))
            self._endpointer.cut(end)
            self._open(changes)

    def _open(self, changes: SpeakerChangeDetector) -> _OpenTurn:
        self._count, now = self._count + 1, self._endpointer.now
        self._turn = turn = _OpenTurn(self._count, now, now, changes)
        self._events.put(SpeechStarted(self._count, self._endpointer.start))
        self._replier.sound_began(self._count)
        return turn

    def _close(self, turn: _OpenTurn, end: float, known: TurnEvidence | None = None) -> None:
        """If it holds several voices, each run of one voice becomes a turn."""
        endpointer, start = self._endpointer, self._endpointer.start
        if self._options.close_on_owner and self._options.endpointing:
            known = known or self._turns.evidence_for(self._utterance(turn, start, end))
            if known and known.parts:
                *earlier, (_, known) = known.parts
                for span, part in earlier:
                    self._deliver(turn, start + span.end, part)
                    endpointer.cut(start + span.end)
                    turn = self._open_after(turn)
        self._deliver(turn, end, known)

    def _open_after(self, turn: _OpenTurn) -> _OpenTurn:
        """For speech that has been heard already, as a part of `turn`."""
        following = self._open(SpeakerChangeDetector())
        following.may_be_echo, following.over_reply = turn.may_be_echo, turn.over_reply
        return following

    def _deliver(self, turn: _OpenTurn, end: float, known: TurnEvidence | None) -> None:
        self._events.put(SpeechEnded(turn.number, end, self._endpointer.now))
        self._turns.deliver(self._utterance(turn, self._endpointer.start, end), known)

    def _utterance(self, turn: _OpenTurn, start: float, end: float) -> Utterance:
        span = Span(start, end)
        return Utterance(turn.number, span, self._endpointer.speech(span).audio, self._timing(turn))

    def _timing(self, turn: _OpenTurn) -> Timing:
        is_over_reply = self._is_replying or turn.over_reply > 0
        return Timing(self._endpointer.onset, is_over_reply, turn.may_be_echo)

    def _reset_vad(self) -> None:
        self._vad.reset()
        self._reset_at = self._endpointer.now
