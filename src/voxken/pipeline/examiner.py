"""The measurements that the enrolment flow asks for, each made on its lane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voxken.audio.speech import find_speech, without_silence
from voxken.core.audio import Audio, Floats
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer
from voxken.core.enrolment import GateLimits, SetReport
from voxken.identity.inspection import SetInspector
from voxken.identity.references import ReferenceMaker
from voxken.identity.traits import traits_of
from voxken.pipeline.lanes import Lanes
from voxken.pipeline.words import words_in

_MEAN_IS_NEARER = 0.08


@dataclass(frozen=True, slots=True)
class Examiner:
    lanes: Lanes
    inspector: SetInspector
    maker: ReferenceMaker
    recognizer: Callable[[], Recognizer]  # loaded only if words must be checked

    @property
    def limits(self) -> GateLimits:
        return self.inspector.limits

    @property
    def min_pair_cosine(self) -> float:
        own = self.limits.min_pair_cosine
        return traits_of(self.maker.space).min_pair_cosine if own is None else own

    @property
    def min_mean_cosine(self) -> float:
        """Of one recording to the mean of several, which strangers also come nearer."""
        return self.min_pair_cosine + _MEAN_IS_NEARER

    def inspect(self, audio: Audio, cancel: CancelToken) -> SetReport:
        return self.lanes.speaker.call(lambda: self.inspector.inspect(audio, cancel))

    def embed(self, audio: Audio, cancel: CancelToken) -> Floats:
        return self.lanes.speaker.call(lambda: self.maker.embed_set(audio, cancel))

    def reference(
        self, sets: Sequence[Audio], known: Sequence[Floats], cancel: CancelToken
    ) -> Floats:
        return self.lanes.speaker.call(lambda: self.maker.reference(sets, cancel, known))

    def is_one_voice(self, audio: Audio, cancel: CancelToken) -> bool:
        speech = without_silence(find_speech(audio, self.inspector.detector))
        if not speech.is_present:
            return False
        voices = self.lanes.speaker.call(lambda: self.inspector.diarizer.voices(speech, cancel))
        return len(voices.each) == 1

    def hear(self, audio: Audio, language: str, cancel: CancelToken) -> str:
        """The recogniser is not told what to expect, or it would hear it."""
        speech = without_silence(find_speech(audio, self.inspector.detector))
        recognizer, hints = self.recognizer(), Hints((language,))
        return self.lanes.stt.call(lambda: words_in(speech, recognizer, hints, cancel)).text
