"""The speech in a clip, with its long pauses shortened: the snapshot that both lanes share."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import SAMPLE_RATE, Audio, Floats, Span, padded, spans_where
from voxken.core.engines import Detection, SpeechDetector

_MAYBE_SPEECH = 0.2  # low, because trimming a soft word costs more than keeping a rustle
_MAYBE_DISTANT_SPEECH = 0.08
_VOICED = 0.3
_KEPT_SILENCE = 0.3  # seconds on each side of speech
_PEAK_FRAMES = 4  # the shortest word
_POSSIBLE, _CERTAIN = 0.5, 0.96
_FRAME = 512  # samples, where no detector has set the step
_QUIET_PEAK, _MOST_GAIN = 0.2, 60.0


@dataclass(frozen=True, slots=True, eq=False)
class DetectedSpeech:
    audio: Audio
    probabilities: Floats  # of speech, in each frame
    origins: NDArray[np.int64]  # each frame's place in the source
    step: float

    @classmethod
    def of(cls, audio: Audio, detection: Detection | None) -> "DetectedSpeech":
        """With no detection, all of `audio` counts as speech."""
        if detection is None:
            frames = math.ceil(len(audio.samples) / _FRAME)
            detection = Detection(np.ones(frames, np.float32), _FRAME / SAMPLE_RATE)
        probabilities = detection.probabilities
        return cls(audio, probabilities, np.arange(len(probabilities)), detection.step)

    @property
    def detection(self) -> Detection:
        return Detection(self.probabilities, self.step)

    @property
    def certainty(self) -> float:
        """The detector's probability of speech, over the likeliest frames."""
        return float(np.sort(self.probabilities)[-_PEAK_FRAMES:].sum()) / _PEAK_FRAMES

    @property
    def is_present(self) -> bool:
        """The detector's verdict. It loses little speech, and lets some barks and sneezes by."""
        return self.certainty >= _POSSIBLE

    @property
    def may_be_noise(self) -> bool:
        """Barks and sneezes set the detector off too, but seldom as fully as words."""
        return self.certainty < _CERTAIN

    def voiced(self) -> list[Span]:
        """Where someone talks, with the gaps between words."""
        spans = spans_where(self.probabilities > _VOICED, self.step)
        return padded(spans, 0.05, self.audio.seconds, gap=0.2)

    def part(self, span: Span) -> "DetectedSpeech":
        first, last = (round(time / self.step) for time in (span.start, span.end))
        if span.end >= self.audio.seconds:
            last = len(self.probabilities)  # the last frame may be short
        audio = self.audio.cut(Span(first * self.step, last * self.step))
        return DetectedSpeech(
            audio, self.probabilities[first:last], self.origins[first:last], self.step
        )

    def pieces(self, longest: float) -> list[Span]:
        """Spans of at most `longest` seconds that cover the audio and end in pauses."""
        spans, start, end = [], 0.0, self.audio.seconds
        while end - start > longest:
            latest = min(start + longest, end - longest / 4)  # leave no scrap at the end
            spans.append(Span(start, start := self.pause_in(Span(start + longest / 2, latest))))
        return [*spans, Span(start, end)]

    def pause_in(self, span: Span) -> float:
        """The time that is least like speech; where the detector hears no pause, the softest."""
        first = int(span.start / self.step)
        count = max(1, min(int(span.end / self.step), len(self.probabilities) - 1) - first)
        frames = self.audio.cut(Span(first * self.step, (first + count) * self.step)).samples
        level = np.abs(frames).reshape(count, -1).mean(axis=1)
        cost = self.probabilities[first : first + count] + level / (level.max() + 1e-9)
        window = np.hanning(13)
        smooth = np.convolve(np.pad(cost, len(window) // 2, mode="maximum"), window, "valid")
        return (first + int(smooth.argmin())) * self.step

    def in_source(self, span: Span) -> list[Span]:
        """Where `span` was before pauses were shortened: several stretches, if it crosses one."""
        first = min(int(span.start / self.step), len(self.origins) - 1)
        frames = self.origins[first : max(first + 1, int(np.ceil(span.end / self.step)))]
        joins = (np.flatnonzero(np.diff(frames) > 1) + 1).tolist()
        edges = [span.start, *((first + join) * self.step for join in joins), span.end]
        return [
            Span(start, end).shifted(float(frames[frame] - first - frame) * self.step)
            for frame, start, end in zip([0, *joins], edges, edges[1:], strict=False)
        ]


def find_speech(audio: Audio, detector: SpeechDetector) -> DetectedSpeech:
    """Every frame of `audio`, raised to a level that the models hear well."""
    peak = float(np.abs(audio.samples).max(initial=0))
    if peak < _QUIET_PEAK:
        audio = audio.scaled(_QUIET_PEAK / max(peak, _QUIET_PEAK / _MOST_GAIN))
    return DetectedSpeech.of(audio, Detection(detector.probabilities(audio), detector.step))


def without_silence(speech: DetectedSpeech) -> DetectedSpeech:
    reach = round(_KEPT_SILENCE / speech.step)
    least = _MAYBE_DISTANT_SPEECH if speech.may_be_noise else _MAYBE_SPEECH
    heard = np.pad(speech.probabilities > least, reach + 1)
    keep = np.convolve(heard, np.ones(2 * reach + 1), "valid")[1:-1] > 0
    samples = speech.audio.samples
    kept = samples[np.repeat(keep, round(speech.step * SAMPLE_RATE))[: len(samples)]]
    return DetectedSpeech(
        Audio(kept), speech.probabilities[keep], speech.origins[keep], speech.step
    )
