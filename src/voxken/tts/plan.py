"""Giving each part of one reply its engine, and what happens to a part that has none."""

from collections.abc import Iterable, Iterator

from voxken.core.errors import ModelError
from voxken.tts.reply import ChunkQueue
from voxken.tts.router import Route, Router, SpeechRequest

Part = tuple[str, str]  # its text and its language
RoutedPart = tuple[str, str, Route]

_LEFT_OUT = "a part was left out: {}"


class Plan:
    """A part that no engine can say is left out, and named in the reply's `unspoken`."""

    def __init__(self, router: Router, request: SpeechRequest, queue: ChunkQueue) -> None:
        self._router, self._request, self._queue = router, request, queue
        # Fixed for the reply, so that its voice never changes.
        self._routes: dict[str, Route | ModelError] = {}
        self._refusal: ModelError | None = None

    def whole(self, parts: Iterable[Part]) -> list[RoutedPart]:
        """Loads every engine before any audio is made. Fails if half of the text is unsayable."""
        routed = list(self._routed(parts))
        said, unspoken = sum(len(part[0]) for part in routed), sum(map(len, self._queue.unspoken))
        self._report(must_fail=unspoken >= said)
        return routed

    def streamed(self, parts: Iterable[Part]) -> Iterator[RoutedPart]:
        """Fails only if nothing could be said, since earlier audio may be playing already."""
        is_silent = True
        for part in self._routed(parts):
            is_silent = False
            yield part
        self._report(must_fail=is_silent)

    def _report(self, *, must_fail: bool) -> None:
        if self._refusal and must_fail:
            raise self._refusal
        if self._refusal:
            self._router.announce(_LEFT_OUT.format(self._refusal))

    def _routed(self, parts: Iterable[Part]) -> Iterator[RoutedPart]:
        for text, language in parts:
            self._queue.cancel.raise_if_set()
            if language not in self._routes:
                self._routes[language] = self._route(language)
            if isinstance(route := self._routes[language], Route):
                self._queue.note(route.fallback)
                yield text, language, route
            else:
                self._refusal = self._refusal or route
                self._queue.unspoken.append(text)
                self._queue.note(_LEFT_OUT.format(route))

    def _route(self, language: str) -> Route | ModelError:
        try:
            return self._router.route(language, self._request)
        except ModelError as error:
            return error
