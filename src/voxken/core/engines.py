"""What the pipeline asks of each kind of model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import Audio, Floats, Span, total_seconds
from voxken.core.cancel import CancelToken


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    """What the speech detector found in a clip."""

    probabilities: Floats  # of speech, in each frame
    step: float  # seconds in a frame


@dataclass(frozen=True, slots=True)
class Hints:
    """What is known of the words before they are heard."""

    languages: tuple[str, ...] = ()  # the only ones allowed; none means all
    preferred: tuple[str, ...] = ()  # the ones that doubt resolves toward
    vocabulary: tuple[str, ...] = ()
    may_be_noise: bool = False  # the speech detector had doubts
    prompt: str = ""  # text that came before, whose style and spelling it follows
    beam: int = 1
    translate: bool = False  # into English
    expected: str | None = None  # used unless the speech is clearly in another of `languages`
    detection: Detection | None = None  # None if the whole clip is known to be speech
    keywords: tuple[str, ...] = ()  # wake phrases, which may open or close the speech

    def likeliest_of(self, languages: Sequence[str]) -> str:
        """The best guess before anything is heard."""
        favoured = (code for code in (self.expected, *self.preferred) if code in languages)
        return next(favoured, None) or languages[0]


@dataclass(frozen=True, slots=True)
class Word:
    text: str  # with its leading space, so that words join in any script
    span: Span
    tokens: tuple[int, ...] = ()
    log_prob: float = 0.0  # of all its tokens
    no_speech: float = 0.0  # the chance that the stretch it was heard in had none
    language: str | None = None  # set where it differs from its transcript's


@dataclass(frozen=True, slots=True)
class Transcript:
    words: tuple[Word, ...] = ()
    language: str | None = None
    is_language_clear: bool = False  # it sounds like that language, whatever the hints said
    has_word_times: bool = True  # if not, the words' spans are only estimates

    @classmethod
    def untimed(cls, text: str, language: str | None = None) -> "Transcript":
        """For an engine that cannot say when each word was spoken."""
        return cls((Word(text, Span(0, 0)),), language, has_word_times=False)

    @classmethod
    def joined(cls, parts: Sequence["Transcript"]) -> "Transcript":
        """One after another, in the language of the longest. Other words keep their own."""
        if len(parts) == 1:
            return parts[0]
        longest = max(parts, key=lambda p: total_seconds(w.span for w in p.words), default=cls())
        words: list[Word] = []
        for part in parts:
            for word in part.words:
                own = word.language or part.language
                word = replace(word, language=None if own == longest.language else own)
                if words and word.language != words[-1].language:  # even into an unspaced script
                    word = replace(word, text=f" {word.text.lstrip()}")
                words.append(word)
        has_times = all(part.has_word_times for part in parts)
        return replace(longest, words=tuple(words), has_word_times=has_times)

    def by_language(self) -> list["Transcript"]:
        """Each run of words in one language."""
        return [
            replace(self, words=tuple(words), language=language)
            for language, words in groupby(self.words, lambda word: word.language or self.language)
        ]

    def shifted(self, seconds: float) -> "Transcript":
        words = (replace(word, span=word.span.shifted(seconds)) for word in self.words)
        return replace(self, words=tuple(words))

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words).strip()


@dataclass(frozen=True, slots=True)
class Space:
    """Embeddings can be compared only when they share an `id`."""

    id: str
    model: str
    provider: str = "cpu"
    family: str | None = None  # whose built-in thresholds apply; None for an unknown model


@dataclass(frozen=True, slots=True, eq=False)
class Cuts:
    """For each of some times in a clip, rough embeddings of all before it and all after it."""

    times: Floats
    before: Floats
    after: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Voiceprint:
    embedding: Floats  # of unit length
    possible_change: float | None  # the time at which another voice may take over
    cuts: Cuts | None = None  # from a model that gives them for nothing

    @classmethod
    def unsearched(cls, embedding: Floats, seconds: float) -> "Voiceprint":
        """For a model that cannot see changes: the middle is the best place to look."""
        return cls(embedding, seconds / 2 if seconds >= 2.5 else None)


class DetectorStream(Protocol):
    def push(self, samples: Floats) -> Floats: ...

    def reset(self) -> None: ...


class SpeechDetector(Protocol):
    step: float

    def stream(self) -> DetectorStream: ...

    def probabilities(self, audio: Audio) -> Floats:
        """The chance of speech in each `step` seconds."""


class Recognizer(Protocol):
    @property
    def languages(self) -> Collection[str]: ...

    @property
    def window(self) -> float:
        """The most seconds that it takes at once. Longer speech is cut at its pauses."""

    @property
    def concurrency(self) -> int:
        """How many threads may call `transcribe` at once, and gain by it."""

    @property
    def summary(self) -> str:
        """How it runs, for `doctor`."""

    @property
    def fallback(self) -> str | None:
        """Why it does not run where it was asked to."""

    def transcribe(self, audio: Audio, hints: Hints, cancel: CancelToken) -> Transcript:
        """The words in at most `window` seconds of audio; none if it is not speech."""


class Embedder(Protocol):
    @property
    def space(self) -> Space: ...

    def voiceprint(self, audio: Audio, cancel: CancelToken) -> Voiceprint: ...


class Segmenter(Protocol):
    step: float

    def activity(self, audio: Audio, cancel: CancelToken) -> NDArray[np.bool_]:
        """For at most 10 s of audio: [frame, voice], true where that voice speaks."""


class SpoofDetector(Protocol):
    def spoof_chance(self, audio: Audio, cancel: CancelToken) -> float: ...
