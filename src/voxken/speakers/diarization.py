"""Which voices a stretch of speech holds, and when each speaks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxken.audio.speech import DetectedSpeech
from voxken.core.audio import Audio, Floats, Span, merged, spans_where, total_seconds, unit, within
from voxken.core.cancel import CancelToken
from voxken.core.engines import Cuts, Embedder, Segmenter, Voiceprint
from voxken.speakers.contrast import KnownVoices
from voxken.speakers.tuning import ModelTuning, tuning_of

_WINDOW = 10.0  # seconds; what segmentation was trained on
_SHORTEST_VOICE = 0.25
_CHANGE_DOUBT = 0.35
_WORD_GAP = 0.3
_DROWNS = 2.0  # times the other voice's level
_FAR_SOFTER = 0.45

_Track = tuple[list[Span], list[Span]]  # where a voice speaks, and where it can be measured


@dataclass(frozen=True, slots=True, eq=False)
class SpeakerCluster:
    spans: tuple[Span, ...]  # overlap with other voices included
    seconds: float  # of speech on its own, which the embedding comes from
    rms: float
    embedding: Floats
    cuts: Cuts | None = None  # timed from the start of the audio that was measured

    @property
    def weight(self) -> float:
        """Time by level, so that a brief command outweighs a longer, softer television."""
        return total_seconds(self.spans) * float(self.rms**1.5)

    def is_far_softer_than(self, other: "SpeakerCluster") -> bool:
        return self.rms < _FAR_SOFTER * other.rms

    def shifted(self, seconds: float) -> "SpeakerCluster":
        return replace(self, spans=tuple(span.shifted(seconds) for span in self.spans))


@dataclass(frozen=True, slots=True)
class Diarization:
    each: tuple[SpeakerCluster, ...]  # the main voice first
    overlap_seconds: float = 0.0
    pieces: tuple[SpeakerCluster, ...] = ()  # as they were measured, before grouping


# For a voice and each of some embeddings: how much more alike they must be to be one person.
Doubt = Callable[[SpeakerCluster, Floats], Floats | float]


def _no_doubt(voice: SpeakerCluster, others: Floats) -> float:
    return 0.0


class Diarizer:
    def __init__(self, segmenter: Segmenter, embedder: Embedder) -> None:
        self._segmenter, self._embedder = segmenter, embedder
        self.tuning = tuning_of(embedder.space)

    def voices(
        self,
        speech: DetectedSpeech,
        cancel: CancelToken,
        between_windows: Callable[[], object] = lambda: None,
        doubt: Doubt = _no_doubt,
        references: Floats | None = None,
    ) -> Diarization:
        """Segmentation proposes voices, and their embeddings decide which are one person.

        With the `references` of enrolled people, it also tells apart voices that sound alike.
        """
        known = KnownVoices(references, self.tuning.usual_bar)
        found: list[SpeakerCluster] = []
        overlap, step = 0.0, self._segmenter.step
        for window in speech.pieces(_WINDOW):
            if window.start:
                between_windows()
            part = speech.part(window)
            activity = self._segmenter.activity(part.audio, cancel)
            talking = activity.sum(axis=1)
            overlap += float((talking > 1).sum()) * step
            tracks = [
                (spans_where(track, step), spans_where(track & (talking == 1), step))
                for track in activity.T
                if (track & (talking == 1)).sum() * step >= _SHORTEST_VOICE
            ]
            if len(tracks) == 2:
                tracks = _with_loud_overlap(part.audio, tracks)
            elif len(tracks) < 2:
                # In a very live room, segmentation hears speech that the detector does not.
                voiced = merged([*part.voiced(), *spans_where(talking > 0, step)], _WORD_GAP)
                tracks = [(voiced, voiced)] if voiced else []
            for spans, alone in tracks:
                voices = self._voices_in(part, merged(spans, _WORD_GAP), alone, known, cancel)
                found += [voice.shifted(window.start) for voice in voices]
        groups = cluster(found, self.tuning, doubt, known)
        each = [combined([found[n] for n in group]) for group in groups]
        each.sort(key=lambda voice: -voice.weight)
        return Diarization(tuple(each), overlap, tuple(found))

    def as_one_voice(self, audio: Audio, span: Span, cancel: CancelToken) -> SpeakerCluster:
        heard = self._embedder.voiceprint(audio, cancel)
        return SpeakerCluster((span,), audio.seconds, audio.rms, heard.embedding, heard.cuts)

    def _voices_in(
        self,
        speech: DetectedSpeech,
        spans: list[Span],
        alone: list[Span],
        known: KnownVoices,
        cancel: CancelToken,
    ) -> list[SpeakerCluster]:
        """Segmentation misses a quarter of the changes of voice in a short clip; look again."""
        whole, voiceprint = self._measured(speech, spans, alone, cancel)
        heard = known.change_in(voiceprint.cuts, whole.seconds) or voiceprint.possible_change
        if heard is None:
            return [whole]
        change = _before_splicing(heard, alone)
        cut = speech.pause_in(Span(max(0, change - _CHANGE_DOUBT), change + _CHANGE_DOUBT))
        sides = Span(0, cut), Span(cut, speech.audio.seconds)
        if min(total_seconds(within(alone, side)) for side in sides) < _SHORTEST_VOICE:
            return [whole]
        halves = [
            self._measured(speech, within(spans, side), within(alone, side), cancel)[0]
            for side in sides
        ]
        return halves if len(cluster(halves, self.tuning, known=known)) > 1 else [whole]

    def _measured(
        self, speech: DetectedSpeech, spans: list[Span], alone: list[Span], cancel: CancelToken
    ) -> tuple[SpeakerCluster, Voiceprint]:
        heard = speech.audio.splice(alone)
        voiceprint = self._embedder.voiceprint(heard, cancel)
        if cuts := voiceprint.cuts:
            times = [_before_splicing(time, alone) for time in cuts.times.tolist()]
            cuts = replace(cuts, times=np.array(times, np.float32))
        voice = SpeakerCluster(tuple(spans), heard.seconds, heard.rms, voiceprint.embedding, cuts)
        return voice, voiceprint


def _before_splicing(time: float, spans: Sequence[Span]) -> float:
    for span in spans:
        if time <= span.seconds:
            return span.start + time
        time -= span.seconds
    return spans[-1].end


def _with_loud_overlap(audio: Audio, tracks: list[_Track]) -> list[_Track]:
    """A command over a television is hardly ever alone, but it is what the overlap sounds like."""
    (spans, alone), behind = sorted(tracks, key=lambda track: total_seconds(track[1]))
    is_mostly_overlap = 2 * total_seconds(alone) < total_seconds(spans)
    if is_mostly_overlap and audio.splice(spans).rms > _DROWNS * audio.splice(behind[1]).rms:
        return [(spans, spans), behind]
    return tracks


def cluster(
    voices: Sequence[SpeakerCluster],
    tuning: ModelTuning,
    doubt: Doubt = _no_doubt,
    known: KnownVoices | None = None,
) -> list[list[int]]:
    """Group the indices of voices that are one person. Long ones go first and anchor the groups."""
    groups: list[list[int]] = []
    sums: list[Floats] = []
    for index in sorted(range(len(voices)), key=lambda n: -voices[n].seconds):
        voice, likeness = voices[index], np.zeros(0)
        if groups:
            centres = np.array(sums) / np.linalg.norm(sums, axis=1, keepdims=True)
            levels = np.array([_level_doubt(voice, voices[group[0]]) for group in groups])
            likeness = (centres * voice.embedding).sum(axis=1) - levels - doubt(voice, centres)
            if known:
                likeness[known.tell_apart(voice.embedding, centres, voice.seconds)] = -1
        if likeness.max(initial=-1) >= tuning.same_voice_at(voice.seconds):
            nearest = int(likeness.argmax())
            groups[nearest].append(index)
            sums[nearest] = sums[nearest] + voice.embedding * voice.seconds
        else:
            groups.append([index])
            sums.append(voice.embedding * voice.seconds)
    return groups


def _level_doubt(first: SpeakerCluster, second: SpeakerCluster) -> float:
    """A much softer voice is probably further away, so it must sound more alike to be the same."""
    decibels = abs(20 * math.log10(max(first.rms, 1e-6) / max(second.rms, 1e-6)))
    return min(0.1, max(0.0, 0.025 * (decibels - 5)))


def combined(parts: Sequence[SpeakerCluster]) -> SpeakerCluster:
    weights = [part.seconds for part in parts]
    return replace(
        parts[0],
        spans=tuple(merged((span for part in parts for span in part.spans), _WORD_GAP)),
        seconds=sum(weights),
        rms=float(np.sqrt(np.average([part.rms**2 for part in parts], weights=weights))),
        embedding=unit(np.average([part.embedding for part in parts], axis=0, weights=weights)),
        cuts=None,
    )
