"""`Voxken`, the one object that programs use."""

import os
import threading
import time
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    ExitStack,
    asynccontextmanager,
    contextmanager,
)
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from voxken.audio import decode, loudspeaker
from voxken.audio.decode import AudioSource
from voxken.audio.microphone import Microphone
from voxken.core.audio import Audio
from voxken.core.cancel import CancelToken
from voxken.core.enrolment import EnrollmentOptions, SetReport
from voxken.core.errors import AudioTooLong, InvalidInput, VoxkenError
from voxken.core.names import clean_name
from voxken.core.profile import Profile
from voxken.core.speech import Sound, VoiceInfo
from voxken.core.turn import Speaker, Transcription, Turn
from voxken.enrolment.enroller import Prompter
from voxken.enrolment.flow import Enrollment
from voxken.enrolment.registrar import EnrollmentRequest, OnEnrolled, request_for
from voxken.profiles.profiles import Profiles
from voxken.settings import Settings, language_code
from voxken.store.profiles import ProfileStore
from voxken.transcription.turn import TurnRequest
from voxken.tts.reply import ChunkQueue, Reply, pulled
from voxken.tts.router import SpeechRequest

if TYPE_CHECKING:
    from voxken.core.live import Event, HeardTurn
    from voxken.listening.stream import LiveStream
    from voxken.transcription.inspector import Inspector
    from voxken.wiring import Wiring

T = TypeVar("T")


class Voxken:
    """Safe to call from several threads. Models load at first use, or at `warm`, and stay."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        *,
        settings: Settings | Mapping[str, Any] | None = None,
        on_enrolled: OnEnrolled | None = None,
    ) -> None:
        if isinstance(settings, Settings):
            settings = {name: getattr(settings, name) for name in settings.model_fields_set}
        given = {"home": home, "threads": threads}
        self.settings = Settings(
            **{**(settings or {}), **{k: v for k, v in given.items() if v is not None}}
        )
        self.store = ProfileStore(self.settings.home)
        self.profiles = Profiles(self.store, lambda: self._wiring().enroller())
        self._on_enrolled = on_enrolled
        self._lock = threading.Lock()
        self._wired: Wiring | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancel work under way, end the threads and free the models."""
        with self._lock:
            wiring, self._wired, self._is_closed = self._wired, None, True
        if wiring:
            wiring.close()
        self.store.close()

    def _wiring(self) -> "Wiring":
        from voxken.wiring import Wiring  # imports the model runtime

        with self._lock:
            if self._is_closed:
                raise VoxkenError("this Voxken is closed")
            self._wired = self._wired or Wiring(self.settings, self.store, self._on_enrolled)
            return self._wired

    @property
    def microphone(self) -> Microphone:
        return self._wiring().microphone

    def warm(self, *, speech: bool | None = None) -> None:
        """Load the models and bring the references up to date, so the first turn is fast too.

        Speech engines load if the setting `prewarm` names them; with `speech`, the usual one too.
        """
        from voxken.audio.samples import SHORT_SENTENCE

        self.turn(SHORT_SENTENCE)
        engines = self.settings.speech.prewarm or ("auto",) * bool(speech)
        if engines and speech is not False:
            self._wiring().synthesizer().prewarm(engines)

    def turn(
        self,
        source: AudioSource,
        sample_rate: int | None = None,
        *,
        language: str | None = None,
        candidates: Collection[str] | None = None,
        cancel: CancelToken | None = None,
        serial: bool | None = None,
        prompt: str = "",
        translate: bool = False,
        expect_language: str | None = None,
        vocabulary: Sequence[str] = (),
    ) -> Turn:
        """What was said and by whom. `source` is a path, bytes, a binary file or an array."""
        start = time.perf_counter()
        audio = self._load_turn(source, sample_rate)
        decoding, wiring = time.perf_counter() - start, self._wiring()
        runner = wiring.turns()
        serial = self._is_serial if serial is None else serial
        start = time.perf_counter() - decoding  # loading the models is no part of a turn
        with wiring.lanes.job(cancel) as token:
            turn = runner.run(
                audio,
                TurnRequest(
                    wiring.hints(language, prompt, translate, expect_language, vocabulary),
                    _voice_ids(candidates),
                    serial,
                ),
                token,
            )
        total = 1000 * (time.perf_counter() - start)
        return replace(turn, timings_ms={**turn.timings_ms, "total": total})

    async def aturn(
        self, source: AudioSource, sample_rate: int | None = None, **options: Any
    ) -> Turn:
        """`turn` for asyncio. Cancelling the task cancels the work."""
        return await self._on_a_thread(partial(self.turn, source, sample_rate), options)

    def identify(
        self,
        source: AudioSource,
        sample_rate: int | None = None,
        *,
        candidates: Collection[str] | None = None,
        cancel: CancelToken | None = None,
    ) -> Speaker:
        """Who spoke, without the words. No recogniser is loaded."""
        audio, wiring = self._load_turn(source, sample_rate), self._wiring()
        with wiring.lanes.job(cancel) as token:
            return wiring.identifier().identify(audio, _voice_ids(candidates), token)

    async def aidentify(
        self, source: AudioSource, sample_rate: int | None = None, **options: Any
    ) -> Speaker:
        """`identify` for asyncio. Cancelling the task cancels the work."""
        return await self._on_a_thread(partial(self.identify, source, sample_rate), options)

    def has_speech(self, source: AudioSource, sample_rate: int | None = None) -> bool:
        """Whether the voice activity detector hears anyone. No other model runs."""
        audio = self._load_turn(source, sample_rate)
        return self._wiring().identifier().speech_in(audio).is_present

    def transcribe(
        self,
        source: AudioSource,
        sample_rate: int | None = None,
        *,
        language: str | None = None,
        prompt: str = "",
        translate: bool = False,
        expect_language: str | None = None,
        speakers: int | None = None,
        track: int | None = None,
        known_speakers: Mapping[str, AudioSource] | None = None,
        on_progress: Callable[[float], object] = lambda seconds_done: None,
        on_text: Callable[[str], object] = lambda more_text: None,
        cancel: CancelToken | None = None,
    ) -> Transcription:
        """Who said what and when, in a recording of any length."""
        if speakers is not None and speakers < 1:
            raise InvalidInput("the number of speakers must be 1 or more")
        wiring, warnings = self._wiring(), list[str]()
        pieces = decode.stream(source, sample_rate, track=track, on_warning=warnings.append)
        hints, known = (
            wiring.hints(language, prompt, translate, expect_language),
            known_speakers or {},
        )
        guests = {
            clean_name(name): decode.load(own, sample_rate, 60) for name, own in known.items()
        }

        def report(seconds_done: float, more_text: str) -> None:
            on_progress(seconds_done)
            if more_text:
                on_text(more_text)

        with wiring.lanes.job(cancel) as token:
            result = wiring.recordings().run(pieces, hints, report, guests, speakers, token)
        return replace(result, warnings=tuple(warnings))

    def stream(
        self,
        *,
        language: str | None = None,
        candidates: Collection[str] | None = None,
        reply: "str | Callable[[HeardTurn], str | Iterable[str] | None] | None" = None,
        voice: str | None = None,
        prompt: str = "",
        expect_language: str | None = None,
        on_event: "Callable[[Event], object] | None" = None,
        **options: Any,
    ) -> "LiveStream":
        """Push audio in, take events out. `options` are the fields of `ListenOptions`."""
        from voxken.conversation.conversation import Conversation
        from voxken.conversation.responders import responder_for
        from voxken.listening.event_queue import EventQueue
        from voxken.listening.stream import LiveStream

        wiring, chosen = self._wiring(), replace(self.settings.listen, **options)
        runner = wiring.turns()
        request = TurnRequest(
            wiring.hints(language, prompt, expected=expect_language),
            _voice_ids(candidates),
            self._is_serial,
        )
        if reply is not None:
            wiring.synthesizer().check(SpeechRequest(voice=voice))
        events = EventQueue(on_event)
        conversation = Conversation(
            None if reply is None else responder_for(reply, chosen),
            partial(self.say, voice=voice),
            events,
            chosen,
            wiring.lanes.speaker,
            wiring.backend().diarizer,
        )
        return LiveStream(runner, request, chosen, events, conversation)

    def astream(self, **options: Any) -> "AbstractAsyncContextManager[LiveStream]":
        """`stream` for `async with`. The models load without blocking the event loop."""
        return _entered_on_a_thread(partial(self.stream, **options))

    @contextmanager
    def listen(self, **options: Any) -> Iterator["LiveStream"]:
        """`stream`, fed from the microphone."""
        with (
            self.stream(**options) as stream,
            self.microphone.listening(partial(stream.push, block=False), stream.notify),
        ):
            yield stream

    def alisten(self, **options: Any) -> "AbstractAsyncContextManager[LiveStream]":
        """`listen` for `async with`."""
        return _entered_on_a_thread(partial(self.listen, **options))

    def say(
        self,
        text: str | Iterable[str],
        *,
        language: str | None = None,
        voice: str | None = None,
        engine: str | None = None,
        speed: float | None = None,
        to: str | None = None,
        sample_rate: int | None = None,
        cancel: CancelToken | None = None,
    ) -> Reply:
        """Start speaking `text`, whole or in pieces. `to` is a name or a Voice ID to address."""
        wiring = self._wiring()
        synthesizer = wiring.synthesizer()
        if isinstance(text, str):
            self.settings.speech.check_length(len(text))
            if not text.strip():
                raise InvalidInput("there is no text to say")
        if sample_rate is not None and sample_rate not in decode.RATES:
            raise InvalidInput(f"the rate must be from {decode.RATES[0]} to {decode.RATES[-1]}")
        code = language_code(language or "auto")
        speed = self.settings.speech.speed if speed is None else speed
        request = SpeechRequest(None if code == "auto" else code, voice, engine, speed)
        synthesizer.check(request)
        names = None if to is None else self.profiles.get(to).spoken_names

        def make(queue: ChunkQueue) -> None:
            with wiring.lanes.closing.calling(queue.cancel.set):
                synthesizer.say([text] if isinstance(text, str) else text, request, names, queue)

        return Reply(make, sample_rate, cancel)

    def asay(self, text: str | Iterable[str] | AsyncIterable[str], **options: Any) -> Reply:
        """`say` for `async for`; the text may be asynchronous too."""
        return self.say(pulled(text) if isinstance(text, AsyncIterable) else text, **options)

    def play(self, sounds: Iterable[Sound], cancel: CancelToken | None = None) -> None:
        """Play a reply on the loudspeaker, and return when it has been heard."""
        with self._wiring().lanes.job(cancel) as token:
            loudspeaker.play(sounds, self.settings.loudspeaker, token)

    def check(self, source: AudioSource, sample_rate: int | None = None) -> SetReport:
        """Whether one recording would pass as an enrolment set."""
        wiring = self._wiring()
        with wiring.lanes.job(None) as cancel:
            return wiring.enroller().check(source, sample_rate, cancel)

    def enroll(
        self,
        name: str,
        recordings: Sequence[AudioSource] | AudioSource | None = None,
        sample_rate: int | None = None,
        *,
        prompter: Prompter | None = None,
        cancel: CancelToken | None = None,
        **options: Any,
    ) -> Profile:
        """From several recordings, one long one, or with None from the microphone.

        `options` are the fields of `EnrollmentOptions`. Raises `EnrollmentRejected`.
        """
        request, wiring = self._request(name, options), self._wiring()
        with wiring.lanes.job(cancel) as token:
            if recordings is None:
                hooks = prompter or Prompter()
                return wiring.enroller().from_microphone(request, wiring.microphone, hooks, token)
            if request.options.challenge:
                raise InvalidInput("a challenge needs the microphone; files cannot answer one")
            sources = decode.several(recordings)
            return wiring.enroller().from_recordings(request, sources, sample_rate, token)

    def begin_enrollment(self, name: str, **options: Any) -> Enrollment:
        """An enrolment that the caller drives, one recording at a time."""
        return self._wiring().enroller().begin(self._request(name, options))

    def languages(self) -> list[str]:
        """The codes of the languages that the recogniser knows."""
        return list(self._wiring().recognizer().languages)

    def check_language(self, language: str | None) -> None:
        """Raise `InvalidInput` now, if a turn in this language would."""
        self._wiring().hints(language)

    def describe_recognizer(self) -> str:
        """How the recogniser runs on this machine."""
        return self._wiring().recognizer().summary

    def speech_engines(self) -> dict[str, list[str]]:
        """Each speech engine that can speak here, with its languages."""
        return self._wiring().synthesizer().languages()

    def voices(self) -> list[VoiceInfo]:
        """The voices that can speak here."""
        return self._wiring().synthesizer().voices()

    def speech_route(self, language: str) -> list[str]:
        """The engines that are tried for a language, in order."""
        return self._wiring().synthesizer().route_for(language)

    def inspector(self) -> "Inspector":
        """Embeddings and references, for `eval` and `calibrate`. It may change in any release."""
        return self._wiring().inspector()

    @property
    def _is_serial(self) -> bool:
        return self.settings.serial or self.settings.threads == 1

    def _load_turn(self, source: AudioSource, sample_rate: int | None) -> Audio:
        try:
            return decode.load(source, sample_rate, self.settings.max_turn_seconds)
        except AudioTooLong as error:
            raise AudioTooLong(f"{error} for a turn; use `voxken transcribe`") from None

    async def _on_a_thread(self, work: Callable[..., T], options: dict[str, Any]) -> T:
        import asyncio

        with self._wiring().lanes.job(options.pop("cancel", None)) as cancel:
            return await asyncio.to_thread(work, cancel=cancel, **options)

    def _request(self, name: str, options: dict[str, Any]) -> EnrollmentRequest:
        chosen = EnrollmentOptions(**options)
        return request_for(
            name, replace(chosen, language=language_code(chosen.language)), self.store
        )


@asynccontextmanager
async def _entered_on_a_thread(make: Callable[[], AbstractContextManager[T]]) -> AsyncIterator[T]:
    import asyncio

    stack = ExitStack()
    entering = asyncio.create_task(asyncio.to_thread(lambda: stack.enter_context(make())))
    try:
        yield await asyncio.shield(entering)
    finally:
        await asyncio.wait([entering])  # even if cancelled, so that nothing is left open
        await asyncio.to_thread(stack.close)


def _voice_ids(candidates: Collection[str] | None) -> set[str] | None:
    if candidates is None:
        return None
    return {candidates} if isinstance(candidates, str) else set(candidates)
