"""A recogniser from another package, with defaults for all that it may leave out."""

from dataclasses import replace
from typing import TYPE_CHECKING

from voxken.core.audio import Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Transcript, Word
from voxken.core.errors import ModelError, first_line
from voxken.engines.stt.context import RecognizerContext
from voxken.engines.stt.words import untimed_words

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_USUAL_WINDOW, _SHORTEST_WINDOW = 30.0, 1.0  # seconds


class Plugin:
    concurrency = 1

    def __init__(self, entry: "EntryPoint", context: RecognizerContext) -> None:
        self._name = entry.name
        try:
            self._engine = entry.load()(context)
            self._transcribe = self._engine.transcribe
            self.languages: tuple[str, ...] = tuple(self._engine.languages)
            self.window = float(getattr(self._engine, "window", _USUAL_WINDOW))
            if not self.window >= _SHORTEST_WINDOW:
                raise ValueError(f"its window must be at least {_SHORTEST_WINDOW:g} s")
        except Exception as error:
            raise ModelError(
                f"cannot load the recogniser '{entry.name}': {first_line(error)}"
            ) from error
        self.summary = str(getattr(self._engine, "summary", f"a plug-in, {entry.value}"))

    @property
    def fallback(self) -> str | None:
        return getattr(self._engine, "fallback", None)

    def transcribe(self, audio: Audio, hints: Hints, cancel: CancelToken) -> Transcript:
        cancel.raise_if_set()
        heard = self._transcribe(audio, hints, cancel)
        if not isinstance(heard, Transcript):
            raise ModelError(
                f"the recogniser '{self._name}' gave a {type(heard).__name__}, not a Transcript"
            )
        if not heard.text:
            return Transcript()
        if not heard.has_word_times:
            return replace(heard, words=untimed_words(heard.text, heard.language))
        words = (_inside(word, audio.seconds) for word in heard.words if word.text)
        return replace(heard, words=tuple(words))


def _inside(word: Word, seconds: float) -> Word:
    """Engines round their times, and some run past the end of the clip."""
    start = min(max(word.span.start, 0.0), seconds)
    return replace(word, span=Span(start, min(max(word.span.end, start), seconds)))
