"""What users assemble today, on the same weights and two threads."""

import os
from pathlib import Path

import kaldi_native_fbank as knf
import numpy as np
import onnx
import onnxruntime
from timing import THREADS

from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.sources import ModelSources
from voxken.settings import Settings

CONVERTED = Path(os.environ["VOXKEN_MODELS"]).resolve().with_name(".peer-models")
_missing = set()


def converted(name):
    return str((CONVERTED / name).resolve(strict=True))


def installed(name, make, *arguments):
    """The peer that `make` gives, or None if its library or its model is not here."""
    try:
        return make(*arguments)
    except (ModuleNotFoundError, FileNotFoundError) as error:
        print(f"{name} is skipped: {error}")
        _missing.add(name)
        return None


def skipped(*names):
    """A sentence for the docs about those of these peers that `installed` did not find."""
    absent = [name for name in names if name in _missing]
    return f"Not installed, and so skipped: {'; '.join(absent)}." if absent else ""


def model_file(name):
    settings = Settings()
    return ModelSources.at(settings.models, settings.cache).get(CATALOGUE[name])


class FasterWhisper:
    """int8, or float16 on a GPU; greedy; with no temperature fallback, which would only slow it."""

    def __init__(self, name, device="cpu"):
        from faster_whisper import WhisperModel

        precision, suffix = ("float16", "-float16") if device == "cuda" else ("int8", "")
        folder = converted(f"faster-whisper-{name}{suffix}")
        self.model = WhisperModel(folder, device, compute_type=precision, cpu_threads=THREADS)

    def __call__(self, samples, language, **options):
        options.setdefault("without_timestamps", True)
        parts, _ = self.model.transcribe(samples, language, beam_size=1, temperature=0, **options)
        return "".join(part.text for part in parts)


class Campplus:
    def __init__(self):
        self.session = onnxruntime.InferenceSession(model_file("campplus"), _options())
        self.framing = knf.FbankOptions()
        self.framing.frame_opts.dither = 0
        self.framing.mel_opts.num_bins = 80

    def __call__(self, samples):
        bank = knf.OnlineFbank(self.framing)
        bank.accept_waveform(16_000, samples)
        features = np.array([bank.get_frame(n) for n in range(bank.num_frames_ready)])
        embedding = self.session.run(None, {"x": (features - features.mean(axis=0))[None]})[0][0]
        return embedding / np.linalg.norm(embedding)


def kokoro_voices():
    """As the one archive that kokoro-onnx reads."""
    files = model_file("kokoro-voices").glob("*.bin")
    voices = {path.stem: np.fromfile(path, np.float32).reshape(-1, 1, 256) for path in files}
    np.savez(path := CONVERTED / "kokoro-voices.npz", **voices)
    return str(path)


def kokoro_onnx():
    from kokoro_onnx import Kokoro

    session = onnxruntime.InferenceSession(str(model_file("kokoro")), _options())
    return Kokoro.from_session(session, kokoro_voices())


def _options():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def sherpa_diarizer(threshold):
    import sherpa_onnx as sherpa

    segmentation = _with_metadata(
        "segmentation", model_type="pyannote-segmentation-3.0", window_size=160_000,
        receptive_field_size=991, receptive_field_shift=270, num_speakers=3,
        powerset_max_classes=2, num_classes=7,
    )  # fmt: skip
    embedding = _with_metadata(
        "campplus", framework="3d-speaker", output_dim=192, language="any", normalize_samples=1,
        feature_normalize_type="global-mean",
    )  # fmt: skip
    pyannote = sherpa.OfflineSpeakerSegmentationPyannoteModelConfig(segmentation)
    return sherpa.OfflineSpeakerDiarization(
        sherpa.OfflineSpeakerDiarizationConfig(
            sherpa.OfflineSpeakerSegmentationModelConfig(pyannote, THREADS),
            sherpa.SpeakerEmbeddingExtractorConfig(embedding, THREADS),
            sherpa.FastClusteringConfig(threshold=threshold),
        )
    )


def _with_metadata(name, **metadata):
    model = onnx.load(model_file(name))
    metadata["sample_rate"] = 16_000
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path := CONVERTED / f"sherpa-{name}.onnx")
    return str(path)
