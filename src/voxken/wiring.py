"""Loads the models when they are first needed, and connects them to the flows."""

import logging
import platform
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from voxken.audio.microphone import Microphone
from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.engines import Embedder, Hints, Recognizer
from voxken.core.errors import InvalidInput, ModelError, needing_extra
from voxken.engines.speaker.aasist import Aasist
from voxken.engines.speaker.loading import load_embedder, load_segmenter
from voxken.engines.speaker.npu import htp
from voxken.engines.speaker.npu.bundle import Bundle
from voxken.engines.speaker.npu.hosts import Companion, embedder_for
from voxken.engines.stt.registry import load_recognizer
from voxken.engines.vad.loading import load_detector
from voxken.enrolment.enroller import Enroller
from voxken.enrolment.registrar import OnEnrolled, Registrar
from voxken.enrolment.set_checker import SetChecker
from voxken.runtime.cache import short_key
from voxken.runtime.lanes import Lanes
from voxken.runtime.session import on_cuda
from voxken.runtime.sources import ModelSources
from voxken.settings import Settings, language_code, system_language
from voxken.speakers.backends import SpeakerBackend, SpeakerBackends
from voxken.speakers.matching import Roster
from voxken.store.profiles import ProfileStore
from voxken.transcription.identification import Identifier
from voxken.transcription.inspector import Inspector
from voxken.transcription.recording import RecordingRunner
from voxken.transcription.turn import TurnEvidence, TurnRequest, TurnRunner

if TYPE_CHECKING:
    from voxken.tts.synthesizer import Synthesizer

log = logging.getLogger(__name__)

T = TypeVar("T")

_VOCABULARY_BYTES = 200  # Whisper takes 200 tokens of it


class Once(Generic[T]):
    """Makes its value on the first call from any thread. After a failure it tries again."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._lock = make, threading.Lock()
        self._made: list[T] = []

    def __call__(self) -> T:
        with self._lock:
            if not self._made:
                self._made.append(self._make())
            return self._made[0]

    @property
    def is_made(self) -> bool:
        return bool(self._made)

    def release(self, close: Callable[[T], object] = lambda value: None) -> None:
        with self._lock:
            if self._made:
                close(self._made.pop())


class Wiring:
    def __init__(
        self, settings: Settings, store: ProfileStore, on_enrolled: OnEnrolled | None
    ) -> None:
        self._settings, self._store, self._on_enrolled = settings, store, on_enrolled
        self._sources = ModelSources.at(settings.models, settings.cache)
        self._preferred = tuple(dict.fromkeys(("en", "ko", system_language())))
        self.lanes = Lanes()
        self.microphone = Microphone(settings.microphone, settings.cache)
        self.recognizer = Once(self._load_recognizer)
        self.backends = Once(self._load_backends)
        self.companion: Companion | None = None
        self.enroller = Once(self._make_enroller)
        self.synthesizer = Once(self._make_synthesizer)

    def close(self) -> None:
        self.lanes.close()
        self.synthesizer.release(lambda synthesizer: synthesizer.close())
        for part in (self.recognizer, self.backends, self.enroller):
            part.release()
        if self.companion:
            self.companion.close()

    def backend(self) -> SpeakerBackend:
        """The CPU's, which enrolment and long recordings always use."""
        return self.backends().cpu

    def inspector(self) -> Inspector:
        def measure_turn(audio: Audio, roster: Roster | None, cancel: CancelToken) -> TurnEvidence:
            return self.turns().measure(
                audio,
                TurnRequest(self.hints(None), serial=self._settings.threads == 1, roster=roster),
                cancel,
            )

        return Inspector(self.lanes, self.backends(), measure_turn)

    def turns(self) -> TurnRunner:
        if not self.backends.is_made:  # both lanes' models load at once
            loading_backends = self.lanes.speaker.submit(self.backends)
            self.recognizer()
            loading_backends.result()
        return TurnRunner(self.lanes, self.recognizer(), self.identifier())

    def identifier(self) -> Identifier:
        return Identifier(self.lanes.speaker, self.backends())

    def recordings(self) -> RecordingRunner:
        return RecordingRunner(self.lanes, self.recognizer(), self.backend())

    def hints(
        self,
        language: str | None,
        prompt: str = "",
        translate: bool = False,
        expected: str | None = None,
        vocabulary: Sequence[str] = (),
    ) -> Hints:
        settings, known = self._settings, self.recognizer().languages
        codes = tuple(map(language_code, (language or settings.language or "auto").split(",")))
        if codes == ("auto",):
            codes = tuple(map(language_code, settings.languages))
        if expected := expected and language_code(expected):
            codes = tuple(dict.fromkeys((expected, *codes)))
        if unknown := [code for code in codes if code not in known]:
            raise InvalidInput(
                f"the model '{settings.model}' has no language {unknown[0]!r}; "
                f"give a code such as {' or '.join(c for c in ('en', 'ko') if c in known)}"
            )
        return Hints(
            languages=codes,
            preferred=tuple(dict.fromkeys((*codes, *self._preferred))),
            vocabulary=_extended(settings.vocabulary, vocabulary),
            prompt=prompt,
            beam=settings.beam,
            translate=translate,
            expected=expected or None,
        )

    def _load_recognizer(self) -> Recognizer:
        settings = self._settings
        loaded = load_recognizer(settings.model, self._sources, settings.threads, settings.provider)
        self.lanes.stt.widen(loaded.concurrency)
        return loaded

    def _load_backends(self) -> SpeakerBackends:
        sources = self._sources
        embedder = load_embedder(self._settings.speaker_model, sources)
        detector = load_detector(sources)
        segmenter = load_segmenter(sources)
        backend = SpeakerBackend.of(
            detector, segmenter, embedder, self._store, self._settings.threads
        )
        if not (backend.empty_roster.calibration.far or backend.rosters.stored_calibration()):
            log.warning(
                "the speaker model '%s' has no calibration, so its threshold is a guess (0.45); "
                "fit one with `voxken calibrate`",
                embedder.space.model,
            )
        provider = self._settings.provider
        if provider == "auto":
            provider = "qnn" if self._settings.npu_bundle and htp.is_present() else "cpu"

        def accelerated() -> SpeakerBackend:
            own = (
                self._load_npu()
                if provider == "qnn"
                else load_embedder(self._settings.speaker_model, sources, on_cuda)
            )
            return SpeakerBackend.of(detector, segmenter, own, self._store)

        return SpeakerBackends(backend, provider, accelerated)

    def _load_npu(self) -> Embedder:
        folder, options = self._settings.npu_bundle, self._settings.npu
        if folder is None:
            raise ModelError("no --npu-bundle is given; make one with `voxken npu convert`")
        bundle = Bundle.at(folder)
        if options.companion:
            self.companion = Companion(bundle, options.cma_reserve_mib)
        return embedder_for(bundle, self.companion, options.cma_reserve_mib)

    def _make_synthesizer(self) -> "Synthesizer":
        from voxken.engines.tts.context import EngineContext
        from voxken.engines.tts.registry import factories

        with needing_extra("speech"):
            import py3langid  # noqa: F401

        from voxken.tts.synthesizer import Synthesizer

        settings = self._settings
        context = EngineContext(self._sources, settings.speech, settings.threads, settings.provider)
        engines = {name: make(context) for name, make in factories(context).items()}
        machine = short_key(platform.node(), settings.threads, settings.provider)
        return Synthesizer(engines, settings.speech, self._sources.cache, machine)

    def _make_enroller(self) -> Enroller:
        settings = self._settings
        spoof = Aasist(settings.spoof_model) if settings.spoof_model else None
        checker = SetChecker(self.lanes, self.backend(), spoof, settings.gates, self.recognizer)
        registrar = Registrar(self._store, self.backends(), self.lanes.speaker, self._on_enrolled)
        return Enroller(checker, registrar, settings.enrolment)


def _extended(vocabulary: tuple[str, ...], more: Sequence[str]) -> tuple[str, ...]:
    """With as many of `more` as surely fit: a token is at least a byte."""
    words = list(vocabulary)
    room = _VOCABULARY_BYTES - sum(len(word.encode(errors="replace")) + 2 for word in words)
    for word in dict.fromkeys(map(str.strip, [more] if isinstance(more, str) else more)):
        if word and word not in words:
            if (room := room - len(word.encode(errors="replace")) - 2) < 0:
                break
            words.append(word)
    return tuple(words)
