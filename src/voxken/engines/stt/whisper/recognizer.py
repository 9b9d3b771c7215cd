"""Whisper as a recogniser: the language, the text, and second tries where either is in doubt."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Floats, Span
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Transcript, Word
from voxken.engines.stt.whisper import language_change, prompts
from voxken.engines.stt.whisper.decoding import Decoding
from voxken.engines.stt.whisper.keywords import KeywordSpotter
from voxken.engines.stt.whisper.language import Language, choose
from voxken.engines.stt.whisper.network import Network
from voxken.engines.stt.whisper.noise import Evidence, brevity, is_speech, log_odds
from voxken.engines.stt.whisper.omissions import pause_in_skip, unheard_end
from voxken.engines.stt.whisper.parallel_search import parallel_search, stream_starts
from voxken.engines.stt.whisper.prompt_leakage import unheard_words
from voxken.engines.stt.whisper.search import Draft, search
from voxken.engines.stt.whisper.tokens import Tokens
from voxken.engines.stt.whisper.words import timed_words
from voxken.runtime.session import Provider, on_cpu

# Mean log probabilities. Asked for the wrong language, Whisper translates, at -0.6 or less.
_UNSURE, _SURE = -0.8, -0.4
_TRIES_WITH_CONTEXT = 2  # the second is without the words that the first only copied
_SHORTEST_PART = 0.8  # seconds; Whisper takes most shorter sounds for English
_BATCH = 5  # clips under way at once; more gain nothing


@dataclass(frozen=True, slots=True)
class _Clip:
    """Encoded speech, after the decoder's first call."""

    speech: DetectedSpeech
    decoding: Decoding  # prompted for `guess`
    guess: str
    logits: dict[str, float]  # of each language
    no_speech: float
    tiles: Sequence[Span]


@dataclass(frozen=True, slots=True)
class _Attempt:
    draft: Draft
    language: Language
    no_speech: float
    caption: float  # the probability of a first token such as "[" or "♪"


class Whisper:
    fallback = None
    window = 25.0  # Whisper takes 30 s, and the rest leaves room for its padding

    def __init__(self, folder: Path, threads: int, provider: Provider = on_cpu) -> None:
        self._network = Network(folder, threads, provider)
        self._spec = self._network.spec
        self._tokens = Tokens(folder)
        # A full window's keys and values are too large to hold for several clips.
        self.concurrency = _BATCH if self._network.can_pool else 1
        self._spotter = KeywordSpotter(self._network, self._tokens)

    @property
    def languages(self) -> Collection[str]:
        return self._spec.languages or ("en",)

    @property
    def summary(self) -> str:
        return self._network.summary

    def transcribe(self, audio: Audio, hints: Hints, cancel: CancelToken) -> Transcript:
        with self._network.decoder.sharing():
            return self._transcribe(DetectedSpeech.of(audio, hints.detection), hints, cancel)

    def transcribe_unfiltered(
        self, speech: DetectedSpeech, hints: Hints, cancel: CancelToken
    ) -> tuple[Transcript, Evidence]:
        """What Whisper makes of any sound, and the evidence on whether it was speech."""
        return self._hear(self._encode(speech, hints, cancel), hints, cancel)

    def _transcribe(self, speech: DetectedSpeech, hints: Hints, cancel: CancelToken) -> Transcript:
        clip = self._encode(speech, hints, cancel)
        if parts := self._parts_by_language(clip, hints, cancel):
            return Transcript.joined(
                [
                    self._transcribe_part(speech, span, replace(hints, expected=language), cancel)
                    for span, language in parts
                ]
            )
        transcript, evidence = self._hear(clip, hints, cancel)
        if not (any(map(str.isalnum, transcript.text)) and is_speech(evidence)):
            return Transcript()
        return transcript if hints.translate else self._completed(transcript, speech, hints, cancel)

    def _completed(
        self, heard: Transcript, speech: DetectedSpeech, hints: Hints, cancel: CancelToken
    ) -> Transcript:
        def part(span: Span) -> Transcript:
            return self._transcribe_part(speech, span, hints, cancel)

        if cut := pause_in_skip(speech, heard.words):
            again = Transcript.joined([part(Span(0, cut)), part(Span(cut, speech.audio.seconds))])
            # Each half has less context, so it is better only if it has found something.
            if len(again.words) > len(heard.words) + 1:
                return again
        rest = unheard_end(speech, heard.words)
        return Transcript.joined([heard, part(rest)]) if rest else heard

    def _transcribe_part(
        self, speech: DetectedSpeech, span: Span, hints: Hints, cancel: CancelToken
    ) -> Transcript:
        part = speech.part(span)
        heard = self._transcribe(part, hints, cancel) if part.is_present else Transcript()
        return heard.shifted(span.start)

    def _encode(
        self, speech: DetectedSpeech, hints: Hints, cancel: CancelToken, *, pooled: bool = True
    ) -> _Clip:
        """The first token's state gives the language, so that one encoding serves for both."""
        network, spec = self._network, self._spec
        allowed = hints.languages or tuple(self.languages)
        guess = hints.likeliest_of(allowed)
        tiles = language_change.tiles_of(speech) if len(allowed) > 1 else []
        encoded = Decoding(network, speech.audio, cancel, pooled=pooled and network.can_pool)
        # The rest of the prompt rides along on a guess: more rows cost less than another call.
        decoding = encoded.begun(prompts.task(spec, guess, hints), tiles)
        rivals = [*spec.languages.values()] or [spec.no_timestamps]
        logits = network.logits(decoding.states[0], [*rivals, spec.no_speech])
        odds = np.exp(logits - logits.max())
        by_language = dict(zip(self.languages, logits[:-1].tolist(), strict=True))
        return _Clip(speech, decoding, guess, by_language, float(odds[-1] / odds.sum()), tiles)

    def _parts_by_language(
        self, clip: _Clip, hints: Hints, cancel: CancelToken
    ) -> list[tuple[Span, str]]:
        """Empty unless the language changes. In one pass Whisper drops or translates a part."""
        if not clip.tiles:
            return []
        codes = hints.languages or tuple(self.languages)
        tokens = [self._spec.languages[code] for code in codes]
        overall = choose(clip.logits, hints, clip.decoding.seconds).code
        change = language_change.likeliest_change(
            self._network.logits(clip.decoding.stretch_states, tokens),
            [code in (overall, hints.expected, *hints.preferred) for code in codes],
        )
        if change is None:
            return []

        def logits_of(stretches: Sequence[Span]) -> Floats:
            probed = clip.decoding.begun([self._spec.start], stretches)
            return self._network.logits(probed.stretch_states, tokens)

        span = language_change.span_of(change, clip.tiles, clip.speech, logits_of)
        main, second, seconds = codes[change.main], codes[change.second], clip.decoding.seconds
        if min(span.seconds, seconds - span.seconds) < _SHORTEST_PART:
            return []
        # An accent can sway a tile. A real second language grows clearer when it is heard alone.
        alone = self._encode(clip.speech.part(span), hints, cancel).logits
        either = Hints((main, second), (main, second), expected=main)
        if choose(alone, either, span.seconds).code == main:
            return []
        parts = (Span(0, span.start), main), (span, second), (Span(span.end, seconds), main)
        return [(part, language) for part, language in parts if part.seconds]

    def _hear(self, clip: _Clip, hints: Hints, cancel: CancelToken) -> tuple[Transcript, Evidence]:
        best = self._best_attempt(clip, hints, cancel)
        draft, language = best.draft, best.language
        words = tuple(
            replace(
                word,
                tokens=tuple(draft.tokens[own]),
                log_prob=sum(draft.log_probs[own]),
                no_speech=best.no_speech,
            )
            for word, own in self._words(draft, clip, "en" if hints.translate else language.code)
        )
        evidence = Evidence(
            detector=log_odds(clip.speech.certainty),
            caption=log_odds(best.caption),
            no_speech=best.no_speech,
            brevity=brevity(word.text for word in words),
            looped=draft.looped,
        )
        return Transcript(words, language.code, language.is_clear), evidence

    def _best_attempt(self, clip: _Clip, hints: Hints, cancel: CancelToken) -> _Attempt:
        best = self._attempt(clip, hints)
        if clip.speech.may_be_noise:  # not worth the time that a second try takes
            return best
        if best.language.near_miss and (best.draft.looped or best.draft.mean_log_prob < _UNSURE):
            # An accent can pass for another language, in which the words then make no sense.
            again = replace(hints, languages=(best.language.near_miss,))
            other = self._attempt(clip, again)
            if other.draft.mean_log_prob > _SURE and not other.draft.looped:
                best, hints = other, again
        if clip.decoding.is_pooled and (best.draft.looped or best.draft.is_one_phrase_repeated):
            return self._attempt(self._encode(clip.speech, hints, cancel, pooled=False), hints)
        return best

    def _attempt(self, clip: _Clip, hints: Hints) -> _Attempt:
        language = choose(clip.logits, hints, clip.decoding.seconds)
        task = prompts.task(self._spec, language.code, hints)
        plain = clip.decoding if language.code == clip.guess else clip.decoding.begun(task)
        caption = plain.probability_of(self._network.banned)  # before any context sways it

        def searched(prompted: Decoding) -> Draft:
            draft = _text(prompted, task, clip.speech, hints)
            return self._spotter.revised(draft, prompted, plain, language.code, hints)

        for _ in range(_TRIES_WITH_CONTEXT):
            if not (context := prompts.context(self._spec, self._tokens, hints)):
                break
            draft = searched(plain.begun([*context, *task]))
            if not (unheard := self._unheard(draft, clip, language.code, context, plain)):
                return _Attempt(draft, language, clip.no_speech, caption)
            hints = prompts.without(unheard, hints)
        return _Attempt(searched(plain), language, clip.no_speech, caption)

    def _unheard(
        self, draft: Draft, clip: _Clip, language: str, context: list[int], plain: Decoding
    ) -> list[str]:
        copied = {t for t in set(context) & set(draft.tokens) if not self._tokens.is_mark(t)}
        if not copied:
            return []
        words = self._words(draft, clip, language)
        unheard = unheard_words(draft, [own for _, own in words], copied, plain)
        return [word.text for word, own in words if own in unheard]

    def _words(self, draft: Draft, clip: _Clip, language: str) -> list[tuple[Word, slice]]:
        pieces = [self._tokens.piece(token) for token in draft.tokens]
        return timed_words(pieces, np.array(draft.attention[: len(pieces) + 1]), language)


def _text(prompted: Decoding, task: list[int], speech: DetectedSpeech, hints: Hints) -> Draft:
    # A translation does not follow the audio's order, and a full window is the careful second try.
    if hints.beam > 1 or hints.translate or not prompted.is_pooled:
        return search(prompted, hints.beam)
    return parallel_search(prompted, task[-1], stream_starts(speech))
