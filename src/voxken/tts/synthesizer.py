"""Saying a reply: each engine on a thread of its own, one phrase at a time."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from voxken.audio.resample import stretched
from voxken.core.cancel import CancelToken
from voxken.core.errors import ModelError, VoxkenError, first_line
from voxken.core.speech import Inventory, Phrase, SpeechChunk, SpeechEngine, VoiceInfo
from voxken.core.speech_options import SpeechOptions
from voxken.runtime.cache import Cache
from voxken.runtime.lanes import Lane, join
from voxken.tts.availability import AvailableVoices, available_voices, inventory_of, without
from voxken.tts.joining import Joiner
from voxken.tts.plan import Plan
from voxken.tts.reply import ChunkQueue
from voxken.tts.router import Route, Router, SpeechRequest
from voxken.tts.text import hangul_names, scripts
from voxken.tts.text.reading import read_aloud
from voxken.tts.text.sentences import phrases

log = logging.getLogger(__name__)

_PROBE = Phrase("This is how fast I speak.", "en")
_RETRY_SECONDS, _MOST_RETRY_FACTOR = 30.0, 10
_DAY = 24 * 3600


class Synthesizer:
    def __init__(
        self,
        engines: Mapping[str, SpeechEngine],
        options: SpeechOptions,
        cache: Cache,
        machine: str,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.engines, self.options = engines, options
        self._cache, self._machine, self._clock = cache, machine, clock
        self._lanes = {name: Lane(f"say-{name}") for name in engines}
        self._started: set[tuple[str, str, str | None]] = set()
        self._refusals: dict[tuple[str, str, str | None], tuple[float, str]] = {}
        self._paces: dict[str, float] = {}
        self._known_inventories: tuple[float, dict[str, Inventory]] | None = None
        self.router = Router(engines, options, self._start, self._is_slow)
        for name in options.prewarm:
            self.router.check(SpeechRequest(engine=name))

    def close(self) -> None:
        for name, engine in self.engines.items():
            engine.stop()  # first, since a lane may be waiting for a sidecar to load
            self._lanes[name].close()
            engine.stop()

    def prewarm(self, names: Iterable[str]) -> None:
        """`auto` is whatever speaks English. An engine that cannot load is reported, not fatal."""
        for name in names:
            languages = self.engines[name].languages if name != "auto" else ["en"]
            usual = "ko" if name == self.options.korean and "ko" in languages else "en"
            language = usual if usual in languages else next(iter(languages))
            try:
                self.router.route(language, SpeechRequest(engine=name))
                scripts.identifier()
                list(read_aloud(["1"], language))
            except ModelError as error:
                log.warning("%s", error)

    def say(
        self,
        pieces: Iterable[str],
        request: SpeechRequest,
        spoken_names: Mapping[str, str | None] | None,
        queue: ChunkQueue,
    ) -> None:
        language = request.language
        if request.voice and (own := self.router.language_of(request.voice)) != "en":
            language = language or own
        parts = read_aloud(self._limited(pieces), language, spoken_names)
        plan = Plan(self.router, request, queue)
        joiner, said = Joiner(queue.sample_rate), 0
        name_sounds = hangul_names.pronunciations_of(spoken_names or {})
        is_whole = isinstance(pieces, Sequence)
        for sentence, code, route in plan.whole(parts) if is_whole else plan.streamed(parts):
            sounds: dict[str, str] = {}
            if code != "ko":
                sentence, sounds = hangul_names.romanised(sentence)
            sounds = name_sounds | sounds if code == "en" else {}
            for text in phrases(sentence, self.engines[route.engine].longest_text(code), said):
                queue.wait_for_room()
                phrase = Phrase(text, code, route.voice, request.speed, sounds)
                self._speak(route, phrase, joiner, queue)
                said += len(text)

    def check(self, request: SpeechRequest) -> None:
        self.router.check(request)

    def voices(self) -> list[VoiceInfo]:
        """Naming one of these downloads nothing that the settings would not."""
        return self._available().voices

    def languages(self) -> dict[str, list[str]]:
        """Each engine that can speak, with its languages; chosen as `voices` are."""
        return self._available().languages

    def route_for(self, language: str) -> list[str]:
        """The engines that would be tried, without those that are known to fail."""
        inventories = self._inventories()
        return [
            each.engine
            for each in self.router.candidates(language, SpeechRequest())
            if language in inventories[each.engine].languages
        ]

    def _available(self) -> AvailableVoices:
        return available_voices(
            self.engines, self._inventories(), self.options, self.route_for("en")[:1]
        )

    def _inventories(self) -> dict[str, Inventory]:
        """Kept for a while, since a server asks at every request and the answer is on disk."""
        now, known = self._clock(), self._known_inventories
        if known is None or known[0] <= now:
            found = {name: inventory_of(engine) for name, engine in self.engines.items()}
            for (name, language, voice), (until, _) in self._refusals.copy().items():
                if until > now:
                    found[name] = without(found[name], self.engines[name], language, voice)
            self._known_inventories = known = now + _RETRY_SECONDS, found
        return known[1]

    def _limited(self, pieces: Iterable[str]) -> Iterator[str]:
        total = 0
        for piece in pieces:
            self.options.check_length(total := total + len(piece))
            yield piece

    def _speak(self, route: Route, phrase: Phrase, joiner: Joiner, queue: ChunkQueue) -> None:
        engine, text = self.engines[route.engine], phrase.text
        own_speed = min(max(phrase.speed, engine.speeds[0]), engine.speeds[1])

        def work() -> None:
            sounds = engine.speak(replace(phrase, speed=own_speed), queue.cancel)
            paced = (stretched(sound, phrase.speed / own_speed) for sound in sounds)
            for index, samples in enumerate(joiner.phrase(paced, route, text)):
                assert joiner.sample_rate
                label = route.engine, phrase.language, "" if index else text
                # Only an engine with a GPU form has one.
                queue.note(getattr(engine, "fallback", None))
                queue.put(SpeechChunk(samples, joiner.sample_rate, *label))

        self._on_lane(route.engine, work, queue.cancel)

    def _on_lane(self, name: str, work: Callable[[], object], cancel: CancelToken) -> None:
        join(cancel, done := self._lanes[name].submit(work))
        try:
            done.result()
        except VoxkenError:
            raise
        except Exception as error:  # phonemisers and plug-ins raise what they like
            raise ModelError(f"{name} failed: {first_line(error)}") from error

    def _start(self, name: str, language: str, voice: str | None) -> None:
        if (key := (name, language, voice)) in self._started:
            return
        now = self._clock()
        self._refusals = {k: v for k, v in self._refusals.copy().items() if v[0] > now}
        if refusal := self._refusals.get(key):
            raise ModelError(refusal[1])
        try:
            self._on_lane(name, lambda: self.engines[name].start(language, voice), CancelToken())
        except ModelError as error:
            # A failure that took long, as on a network that drops packets, is tried less often.
            pause = _RETRY_SECONDS * min(max(1, self._clock() - now), _MOST_RETRY_FACTOR)
            self._refusals[key] = self._clock() + pause, str(error)
            raise
        finally:
            self._known_inventories = None
        self._started.add(key)

    def _is_slow(self, name: str) -> bool:
        """Measured once a day; the best of three, so that a busy moment does not condemn it."""
        if name not in self._paces:
            key = f"pace-{name}-{self._machine}"
            if not (known := self._cache.recall(key, _DAY)):
                pace = next((p for _ in range(3) if (p := self._pace(name)) < 1), float("inf"))
                self._cache.remember(key, known := str(pace))
            self._paces[name] = float(known)
        return self._paces[name] >= 1

    def _pace(self, name: str) -> float:
        paces, engine = [], self.engines[name]

        def measure() -> None:
            engine.start(_PROBE.language, None)
            start = self._clock()
            seconds = sum(sound.seconds for sound in engine.speak(_PROBE, CancelToken()))
            paces.append((self._clock() - start) / seconds)

        self._on_lane(name, measure, CancelToken())
        return paces[0]
