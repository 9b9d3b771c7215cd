"""Kaldi's 80-bin filterbank, as each family of models was trained on it."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from voxken.audio.spectrum import FRAME, MelBank, frames_of
from voxken.core.audio import Floats
from voxken.core.cancel import CancelToken
from voxken.core.engines import Voiceprint

BINS = 80


class Network(Protocol):
    def voiceprint(self, features: Floats, cancel: CancelToken) -> Voiceprint: ...


class Filterbank:
    def __init__(self, input_name: str, metadata: Mapping[str, str]) -> None:
        # WeSpeaker's own files have no metadata, and are known by their input's name.
        is_wespeaker = metadata.get("framework", input_name) in ("wespeaker", "feats")
        window = np.hamming(FRAME) if is_wespeaker else np.hanning(FRAME) ** 0.85
        self._window = window.astype(np.float32)
        is_unit_scale = metadata.get("normalize_samples", "0" if is_wespeaker else "1") == "1"
        self._scale = np.float32(1 if is_unit_scale else 32768)
        self._bank = MelBank(BINS, kaldi=True)

    def __call__(self, samples: Floats) -> Floats:
        power = self._bank.power(frames_of(samples * self._scale), self._windowed)
        return np.log(np.maximum(power, np.finfo(np.float32).eps))

    def _windowed(self, frames: Floats) -> Floats:
        frames = frames - frames.mean(axis=1, keepdims=True)
        emphasised = frames - np.float32(0.97) * np.concatenate([frames[:, :1], frames[:, :-1]], 1)
        return np.asarray(emphasised * self._window)
