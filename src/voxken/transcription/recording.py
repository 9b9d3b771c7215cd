"""A recording of any length: who said what, and when. Only one block of audio is held at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from voxken.audio.speech import DetectedSpeech, find_speech, without_silence
from voxken.core.audio import Audio, Floats, Span, joined, merged
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Recognizer, Transcript, Word
from voxken.core.turn import Transcription
from voxken.runtime.lanes import Lanes, Requeue
from voxken.speakers.backends import SpeakerBackend
from voxken.speakers.diarization import Doubt, SpeakerCluster
from voxken.speakers.matching import Roster
from voxken.speakers.naming import doubt_of, name_voices
from voxken.transcription.attribution import (
    SENTENCE_ENDS,
    Labels,
    segments_of,
    words_by_run,
)
from voxken.transcription.speaker_boundaries import Run, runs_in
from voxken.transcription.words import words_in

_BLOCK = Span(20.0, 30.0)  # a block ends in the best pause between these
_SEGMENT_GAP = 1.0
_SHORT_PAUSE = 0.3  # seconds, across which a person still counts as speaking
_TITLES = frozenset({"Mr.", "Mrs.", "Ms.", "Dr.", "St."})


@dataclass(frozen=True, slots=True)
class _Block:
    span: Span
    speech: DetectedSpeech
    diarized: Future[tuple[Sequence[SpeakerCluster], Sequence[Run]]]


@dataclass(frozen=True, slots=True)
class _BlockVoice:
    """One voice within one block, in the recording's own time."""

    voice: SpeakerCluster
    runs: tuple[Transcript, ...]


@dataclass(frozen=True, slots=True)
class RecordingRunner:
    lanes: Lanes
    recognizer: Recognizer
    backend: SpeakerBackend

    def run(
        self,
        pieces: Iterable[Audio],
        hints: Hints,
        on_progress: Callable[[float, str], object],
        guests: Mapping[str, Audio],
        speakers: int | None,
        cancel: CancelToken,
    ) -> Transcription:
        found: list[_BlockVoice] = []
        doubt = doubt_of(self.backend.empty_roster.calibration, self.backend.tuning, speakers)
        blocks, duration = self._blocks(pieces, doubt, cancel), 0.0
        following = next(blocks, None)
        while block := following:
            following = next(blocks, None)  # its voices are found while this one is transcribed
            found += (heard := self._hear(block, hints, cancel))
            runs = sorted((r.words for each in heard for r in each.runs), key=lambda w: w[0].span)
            on_progress(duration := block.span.end, "".join(w.text for run in runs for w in run))

        def everyone() -> Roster:
            references = {
                name: self.backend.maker.reference([a], cancel) for name, a in guests.items()
            }
            return self.backend.roster(cancel).with_guests(references)

        return self._attribute(found, duration, self.lanes.speaker.call(everyone), speakers)

    def _blocks(
        self, pieces: Iterable[Audio], doubt: Doubt, cancel: CancelToken
    ) -> Iterator[_Block]:
        held: list[Audio] = []
        start = 0.0
        for piece in pieces:
            held.append(piece)
            while sum(part.seconds for part in held) > _BLOCK.end + 2:
                audio = joined(held)
                speech = find_speech(audio.cut(Span(0, _BLOCK.end + 1)), self.backend.detector)
                end = speech.pause_in(_BLOCK)
                yield self._begin(speech.part(Span(0, end)), start, doubt, cancel)
                held, start = [audio.cut(Span(end, audio.seconds))], start + end
        yield self._begin(find_speech(joined(held), self.backend.detector), start, doubt, cancel)

    def _begin(
        self, everything: DetectedSpeech, start: float, doubt: Doubt, cancel: CancelToken
    ) -> _Block:
        cancel.raise_if_set()
        speech, diarizer = without_silence(everything), self.backend.diarizer

        def diarize(requeue: Requeue) -> tuple[Sequence[SpeakerCluster], Sequence[Run]]:
            def embed(span: Span) -> Floats:
                requeue()
                return diarizer.as_one_voice(speech.audio.cut(span), span, cancel).embedding

            if not speech.is_present:
                return (), ()
            voices = diarizer.voices(speech, cancel, requeue, doubt).each
            return voices, runs_in(speech, voices, self.backend.empty_roster, embed)

        span = Span(start, start + everything.audio.seconds)
        return _Block(span, speech, self.lanes.speaker.submit_long(diarize, cancel))

    def _hear(self, block: _Block, hints: Hints, cancel: CancelToken) -> list[_BlockVoice]:
        voices, stretches = block.diarized.result()
        if not voices:
            return []
        speech, offset = block.speech, block.span.start
        runs: list[list[Transcript]] = [[] for _ in voices]
        cuts = ((run.span, run.voice) for run in stretches)
        for index, heard in words_by_run(speech, cuts, partial(self._words, hints, cancel)):
            runs[index].append(heard.shifted(offset))
        if not any(runs):
            return []
        found = []
        for voice, own in zip(voices, runs, strict=True):
            spans = (
                part.shifted(offset) for span in voice.spans for part in speech.in_source(span)
            )
            found.append(_BlockVoice(replace(voice, spans=tuple(spans)), tuple(own)))
        return found

    def _words(self, hints: Hints, cancel: CancelToken, speech: DetectedSpeech) -> Transcript:
        return self.lanes.stt.call(lambda: words_in(speech, self.recognizer, hints, cancel))

    def _attribute(
        self, found: Sequence[_BlockVoice], duration: float, roster: Roster, speakers: int | None
    ) -> Transcription:
        words = [sum(len(run.words) for run in each.runs) for each in found]
        people = name_voices([each.voice for each in found], words, roster, speakers)
        known = [(person, each) for person, each in zip(people, found, strict=True) if person]
        labels = Labels(person for person, _ in known)
        runs = [(person, run) for person, each in known for run in each.runs]
        segments = segments_of(sorted(runs, key=lambda r: r[1].words[0].span), labels, _sentences)
        spans: dict[str, list[Span]] = {}
        for person, each in known:
            spans.setdefault(labels.of(person), []).extend(each.voice.spans)
        activity = sorted(
            (span, who) for who, own in spans.items() for span in merged(own, _SHORT_PAUSE)
        )
        return Transcription(duration, segments, tuple(activity))


def _sentences(words: Sequence[Word]) -> Iterator[tuple[Word, ...]]:
    start = 0
    for index, word in enumerate(words, 1):
        is_last = index == len(words) or words[index].span.start - word.span.end > _SEGMENT_GAP
        if is_last or (word.text.endswith(SENTENCE_ENDS) and word.text.strip() not in _TITLES):
            yield tuple(words[start:index])
            start = index
