"""Fit the score that tells speech from noise, in engines/stt/whisper/noise.py.

    python scripts/fit_noise_score.py "$VOXKEN_TEST_SPEECH"

It prints the weights to paste there, and how they do under cross-validation: each kind of noise,
and each group of speakers, is judged by a fit that has not seen it. It takes a few minutes.
"""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voxken import CancelToken, Settings
from voxken.audio import decode
from voxken.audio.speech import find_speech, without_silence
from voxken.core.audio import SAMPLE_RATE, Audio, Span, padded, spans_where
from voxken.core.engines import Hints, SpeechDetector
from voxken.engines.stt.whisper.loading import converted
from voxken.engines.stt.whisper.noise import Evidence
from voxken.engines.stt.whisper.recognizer import Whisper
from voxken.engines.vad.loading import load_detector
from voxken.evaluation.manifest import read_manifest
from voxken.runtime.sources import ModelSources
from voxken.speakers.augment import reverberated, with_noise

SPEECH = ("english", "korean", "accents", "children", "commands")
CLIPS_OF_A_KIND = 150
MODELS = {"base": 1, "tiny": 3, "small": 5}  # each hears one trial in so many
SPEEDS = (1.0, 0.7, 0.85, 1.2)  # slowed down, a bark is much like a word
NOISE_COST = 2.0  # text from a noise is this many times as bad as a lost word

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Trial:
    kind: str  # one of SPEECH, or "noise"
    condition: str
    source: str  # the speaker, or the kind of noise
    audio: Audio


class Trials:
    def __init__(self, root: Path, detector: SpeechDetector) -> None:
        self._root, self._detector = root, detector
        self._random = np.random.default_rng(0)
        self._rooms = [_load(clip.path) for clip in read_manifest(root / "rooms/manifest.tsv")]
        paths = [clip.path for clip in read_manifest(root / "noise/manifest.tsv")]
        self._noises = [(path.name.split("-")[0], _load(path)) for path in paths]

    def __iter__(self) -> Iterator[Trial]:
        for kind in SPEECH:
            yield from self._speech(kind)
        for source, recorded in self._noises:
            for speed in SPEEDS:
                near = decode.load(recorded.samples, round(SAMPLE_RATE * speed), 60)
                for audio in (near, self._in_a_room(near)):
                    yield Trial("noise", "whole", source, audio)
                    for start in range(4):
                        yield Trial("noise", "1 s", source, audio.cut(Span(start, start + 1)))
                    for turn in self._live_turns(audio):
                        yield Trial("noise", "live", source, turn)

    def _speech(self, kind: str) -> Iterator[Trial]:
        clips = [c for c in read_manifest(self._root / kind / "manifest.tsv") if c.role == "test"]
        for number, index in enumerate(self._random.permutation(len(clips))[:CLIPS_OF_A_KIND]):
            audio, speaker = _load(clips[index].path).cut(Span(0, 6)), clips[index].speaker
            if kind != "commands" and (voiced := find_speech(audio, self._detector).voiced()):
                audio = audio.cut(Span(voiced[0].start, audio.seconds))
            second = audio.cut(Span(0, 1))
            yield Trial(kind, "far, 1 s", speaker, self._far(second))
            if number % 3 == 0:
                yield Trial(kind, "near, 1 s", speaker, second)
            elif number % 3 == 1:
                between_pauses = Audio(np.pad(second.samples, SAMPLE_RATE // 2))
                for turn in self._live_turns(self._far(between_pauses))[:1]:
                    yield Trial(kind, "far, live", speaker, turn)
            elif kind != "commands" and number % 2:
                yield Trial(kind, "far, 3 s", speaker, self._far(audio.cut(Span(0, 3))))
            elif kind != "commands":
                yield Trial(kind, "near, 0.5 s", speaker, audio.cut(Span(0, 0.5)))

    def _in_a_room(self, audio: Audio) -> Audio:
        return reverberated(audio, self._rooms[self._random.integers(len(self._rooms))].samples)

    def _far(self, audio: Audio) -> Audio:
        _, noise = self._noises[self._random.integers(len(self._noises))]
        return with_noise(self._in_a_room(audio), noise.samples, 15)

    def _live_turns(self, audio: Audio) -> list[Audio]:
        """Cut out around what the detector hears, much as a live stream cuts its turns."""
        heard = spans_where(self._detector.probabilities(audio) > 0.4, self._detector.step)
        spans = padded([span for span in heard if span.seconds > 0.06], 0.35, audio.seconds)
        return [audio.cut(span) for span in spans]


def _load(path: Path) -> Audio:
    return decode.load(path, None, 600)


def evidence_of(whisper: Whisper, detector: SpeechDetector, audio: Audio) -> Evidence | None:
    """None where there is no text whatever the score."""
    speech = without_silence(find_speech(audio, detector))
    if not speech.is_present:
        return None
    hints = Hints(preferred=("en", "ko"))
    transcript, evidence = whisper.transcribe_unfiltered(speech, hints, CancelToken())
    return evidence if any(map(str.isalnum, transcript.text)) else None


def fitted(inputs: Vector, is_speech: NDArray[np.bool_]) -> Vector:
    """Logistic regression by Newton's method. The last input is the constant 1."""
    cost = np.where(is_speech, 1, NOISE_COST)
    weights, ridge = np.zeros(inputs.shape[1]), 0.1 * np.eye(inputs.shape[1])
    for _ in range(30):
        p = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (cost * (p - is_speech)) + ridge @ weights
        weights -= np.linalg.solve((inputs.T * cost * p * (1 - p)) @ inputs + ridge, gradient)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="the folder of labelled speech")
    settings = Settings()
    sources = ModelSources.at(settings.models, settings.cache)
    detector = load_detector(sources)
    trials = list(Trials(parser.parse_args().speech, detector))
    rows = []
    for model, stride in MODELS.items():
        whisper = Whisper(converted(model, sources), settings.threads)
        rows += [(model, t, evidence_of(whisper, detector, t.audio)) for t in trials[::stride]]

    has_text = np.array([evidence is not None for _, _, evidence in rows])
    inputs = np.array([[*(evidence or [0] * len(Evidence._fields)), 1] for _, _, evidence in rows])
    is_speech = np.array([trial.kind != "noise" for _, trial, _ in rows])
    noises = sorted({trial.source for trial in trials if trial.kind == "noise"})
    folds = np.array(
        [
            zlib.crc32(t.source.encode()) % len(noises) if speaks else noises.index(t.source)
            for (_, t, _), speaks in zip(rows, is_speech, strict=True)
        ]
    )
    kept = np.zeros(len(rows), bool)
    for fold in range(len(noises)):
        seen, unseen = has_text & (folds != fold), has_text & (folds == fold)
        kept[unseen] = inputs[unseen] @ fitted(inputs[seen], is_speech[seen]) > 0

    groups: dict[tuple[str, str, str], list[bool]] = {}
    for (model, trial, _), gave_text in zip(rows, kept, strict=True):
        groups.setdefault((model, trial.kind, trial.condition), []).append(gave_text)
    print("| Model | Sound | Condition | Trials | Gave text, % |\n|---|---|---|---|---|")
    for names, results in sorted(groups.items()):
        print(f"| {' | '.join(names)} | {len(results)} | {100 * np.mean(results):.1f} |")
    *weights, bias = fitted(inputs[has_text], is_speech[has_text]).round(2).tolist()
    print(f"\nWEIGHTS = {Evidence(*weights)}\nBIAS = {bias}")


if __name__ == "__main__":
    main()
