"""Greedy or beam decoding, with language detection and guards against loops and invented text."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Transcript, Word
from voxken.core.errors import InvalidInput
from voxken.engines.stt.whisper.loops import closing_repeat
from voxken.engines.stt.whisper.network import Decoding, Network
from voxken.engines.stt.whisper.noise import Evidence, brevity, is_speech, log_odds
from voxken.engines.stt.whisper.padding import POSITION_SECONDS
from voxken.engines.stt.whisper.tokens import Tokens
from voxken.engines.stt.whisper.words import timed_words
from voxken.runtime.session import Provider, on_cpu

_BLANK = 220  # a lone space, which must not begin the text
_HEAD_START = ((0.8, 1.3, 2, 7, 15), (12, 5, 2.5, 2.5, 0))  # seconds; a preferred language's logits
_TOKENS_PER_SECOND = 40  # beyond even the scripts that take three tokens a letter
_VOCABULARY_TOKENS = 200
_LONGEST_PROMPT = 2000  # characters; only its end fits in any case
_CLEAR_LEAD = ((1.5, 3.0), (3.5, 0.5))  # seconds of audio, and logits over every other language
_NEAR_MISS = 4.0  # logits behind the detected language
# Mean log probabilities. Asked for the wrong language, Whisper translates, at -0.6 or less.
_UNSURE, _SURE = -0.8, -0.4
_BEAM_WIDTH = 4.0  # in log probability; a draft further behind seldom catches up


@dataclass(slots=True)
class _Draft:
    language: str
    is_language_clear: bool
    no_speech: float
    caption: float  # the probability of a first token such as "[" or "♪"
    near_miss: str | None  # a preferred language that lost narrowly to one that is not
    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)
    attention: list[Floats] = field(default_factory=list)
    derailed: bool = False
    log_prob: float = 0.0

    def then(self, token: int, log_prob: float, attention: Floats) -> "_Draft":
        return replace(
            self,
            tokens=[*self.tokens, token],
            log_probs=[*self.log_probs, log_prob],
            attention=[*self.attention, attention],
            log_prob=self.log_prob + log_prob,
        )

    def cut_short(self) -> "_Draft":
        """With a closing loop said once; its log probabilities go too, for a loop grows sure."""
        count = len(self.tokens) - 1
        if (repeat := closing_repeat(self.tokens)) and repeat.is_suspect:
            count = len(self.tokens) - repeat.period * (repeat.times - 1)
        tokens, log_probs = self.tokens[:count], self.log_probs[:count]
        return replace(self, tokens=tokens, log_probs=log_probs, derailed=True)

    @property
    def sureness(self) -> float:
        return float(np.mean(self.log_probs))

    @property
    def is_one_phrase_repeated(self) -> bool:
        """The smallest models sometimes hear a single word twice through pooled padding."""
        repeat = closing_repeat(self.tokens)
        return repeat is not None and repeat.period * repeat.times == len(self.tokens)


class Whisper:
    fallback = None

    def __init__(self, folder: Path, threads: int, provider: Provider = on_cpu) -> None:
        self._network = Network(folder, threads, provider)
        self._spec = self._network.spec
        self._tokens = Tokens(folder)
        self._banned = np.array(self._spec.suppressed, np.int64)
        self._banned_first = np.append(self._banned, [_BLANK, self._spec.end])

    @property
    def languages(self) -> Collection[str]:
        return self._spec.languages or ("en",)

    @property
    def summary(self) -> str:
        return self._network.summary

    def transcribe(self, audio: Audio, hints: Hints, cancel: CancelToken) -> Transcript:
        transcript, evidence = self.transcribe_unfiltered(audio, hints, cancel)
        has_words = any(map(str.isalnum, transcript.text))
        return transcript if has_words and is_speech(evidence) else Transcript()

    def transcribe_unfiltered(
        self, audio: Audio, hints: Hints, cancel: CancelToken
    ) -> tuple[Transcript, Evidence]:
        """What Whisper makes of any sound, and the evidence on whether it was speech."""
        certainty = DetectedSpeech.of(audio, hints.detection).certainty
        draft = self._best_draft(audio, hints, cancel)
        pieces = [self._tokens.piece(token) for token in draft.tokens]
        heard = max(1, round(audio.seconds / POSITION_SECONDS))
        attention = np.array([row[:heard] for row in draft.attention[: len(pieces) + 1]])
        words = tuple(
            Word(
                word.text,
                word.span,
                tuple(draft.tokens[own]),
                sum(draft.log_probs[own]),
                draft.no_speech,
            )
            for word, own in timed_words(
                pieces, attention, "en" if hints.translate else draft.language
            )
        )
        evidence = Evidence(
            detector=log_odds(certainty),
            caption=log_odds(draft.caption),
            no_speech=draft.no_speech,
            brevity=brevity(word.text for word in words),
            looped=draft.derailed,
        )
        return Transcript(words, draft.language, draft.is_language_clear), evidence

    def _best_draft(self, audio: Audio, hints: Hints, cancel: CancelToken) -> _Draft:
        draft = self._decode(audio, hints, cancel, pooled=(pooled := self._network.can_pool))
        if hints.may_be_noise:  # not worth the time that a second try takes
            return draft
        if draft.near_miss and (draft.derailed or draft.sureness < _UNSURE):
            # An accent can pass for another language, in which the words then make no sense.
            again = replace(hints, languages=(draft.near_miss,))
            other = self._decode(audio, again, cancel, pooled=pooled)
            if other.sureness > _SURE and not other.derailed:
                draft, hints = other, again
        if pooled and (draft.derailed or draft.is_one_phrase_repeated):
            return self._decode(audio, hints, cancel, pooled=False)
        return draft

    def _decode(self, audio: Audio, hints: Hints, cancel: CancelToken, *, pooled: bool) -> _Draft:
        decoding = Decoding(self._network, audio, cancel, pooled=pooled)
        live = [(self._begin(decoding, hints, audio.seconds), decoding)]
        limit = min(self._spec.context - decoding.length, 16 + _TOKENS_PER_SECOND * audio.seconds)
        done: list[_Draft] = []
        while live:
            steps = [
                (draft.then(token, log_prob, decoding.alignment), decoding)
                for draft, decoding in live
                for token, log_prob in decoding.likeliest(
                    self._banned if draft.tokens else self._banned_first, hints.beam
                )
            ]
            steps.sort(key=lambda step: -step[0].log_prob)
            bar = max([steps[0][0].log_prob - _BEAM_WIDTH, *(each.log_prob for each in done)])
            live = []
            for draft, decoding in steps[: hints.beam]:
                if draft.log_prob < bar:
                    break
                repeat = closing_repeat(draft.tokens)
                if draft.tokens[-1] == self._spec.end:
                    done.append(replace(draft, tokens=draft.tokens[:-1]))
                elif len(draft.tokens) >= limit or (
                    repeat and repeat.is_suspect and (pooled or not repeat.fits_in(audio.seconds))
                ):
                    done.append(draft.cut_short())
                else:
                    live.append((draft, decoding.after(draft.tokens[-1])))
        return max(done, key=lambda draft: (not draft.derailed, draft.sureness))

    def _begin(self, decoding: Decoding, hints: Hints, seconds: float) -> _Draft:
        """Feed the prompt. Its first token's state gives the language, from the same encoding."""
        spec = self._spec
        allowed = hints.languages or tuple(self.languages)
        preferred = [code for code in hints.preferred if code in allowed]
        guess = (preferred or allowed)[0]
        context = self._context(hints)
        # The rest of the prompt rides along on a guess: more rows cost less than another call.
        decoding.feed(self._prompt(guess, hints))
        rivals = [*spec.languages.values()] or [spec.no_timestamps]
        logits = self._network.logits(decoding.states[0], [*rivals, spec.no_speech])
        probabilities = np.exp(logits - logits.max())
        head_start = float(np.interp(seconds, *_HEAD_START))
        scores = {
            code: logit + head_start * (code in hints.preferred)
            for code, logit in zip(self.languages, logits[:-1].tolist(), strict=True)
        }
        language = max(allowed, key=scores.__getitem__)
        nearest = max(preferred, key=scores.__getitem__, default=language)
        near_miss = nearest if 0 < scores[language] - scores[nearest] < _NEAR_MISS else None
        # A head start settles doubt, but it is no evidence.
        plain = dict(zip(self.languages, logits[:-1].tolist(), strict=True))
        lead = plain.pop(language) - max(plain.values(), default=-np.inf)
        if language != guess:
            decoding.restart()
            decoding.feed(self._prompt(language, hints))
        caption = decoding.probability_of(self._banned)  # before any context sways it
        if context:
            decoding.restart()
            decoding.feed([*context, *self._prompt(language, hints)])
        is_clear = lead > float(np.interp(seconds, *_CLEAR_LEAD))
        no_speech = float(probabilities[-1] / probabilities.sum())
        return _Draft(language, is_clear, no_speech, caption, near_miss)

    def _prompt(self, language: str, hints: Hints) -> list[int]:
        spec = self._spec
        job = spec.transcribe - hints.translate  # <|translate|> is the token before
        task = [spec.languages[language], job] if spec.languages else []
        return [spec.start, *task, spec.no_timestamps]

    def _context(self, hints: Hints) -> list[int]:
        """The vocabulary and the prompt as text that came before, which Whisper then follows."""
        tokens = self._tokens.encode(f" {', '.join(hints.vocabulary)}.") if hints.vocabulary else []
        if len(tokens) > _VOCABULARY_TOKENS:
            raise InvalidInput(
                f"the vocabulary takes {len(tokens)} tokens and the limit is {_VOCABULARY_TOKENS}"
            )
        if (prompt := hints.prompt.strip()) and (room := _VOCABULARY_TOKENS - len(tokens)):
            tokens += self._tokens.encode(f" {prompt[-_LONGEST_PROMPT:]}")[-room:]
        return [self._spec.previous, *tokens] if tokens else []
