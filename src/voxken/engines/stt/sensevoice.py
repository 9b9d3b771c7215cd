"""SenseVoice-small, through sherpa-onnx."""

from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from voxken.core.audio import SAMPLE_RATE, Audio, Span
from voxken.core.cancel import CancelToken
from voxken.core.engines import Hints, Transcript, Word
from voxken.core.errors import InvalidInput, ModelError, first_line, needing_extra
from voxken.engines.speaker.fbank.features import BINS
from voxken.engines.stt.context import RecognizerContext
from voxken.engines.stt.spacing import respaced
from voxken.engines.stt.words import joined_words
from voxken.runtime.cache import Cache, short_key
from voxken.runtime.catalogue import CATALOGUE
from voxken.runtime.session import Session

_LANGUAGES = ("en", "ko", "zh", "ja", "yue")
_IDS = (
    *("vocab_size", "lfr_window_size", "lfr_window_shift", "normalize_samples"),
    *("with_itn", "without_itn", *(f"lang_{code}" for code in ("auto", *_LANGUAGES))),
)
_TAGS = 4
_FEWEST_SAMPLES = SAMPLE_RATE // 4
_MOST_COPIES = 3
_TOKEN_SECONDS = 0.24
_TELLS_LANGUAGE = 2.0  # seconds


def load(context: RecognizerContext) -> "SenseVoice":
    with needing_extra("sensevoice"):  # before its download
        import sherpa_onnx  # noqa: F401

    sources, given = context.sources, context.model
    folder = Path(given).expanduser() if given else sources.get(CATALOGUE["sensevoice"])
    return SenseVoice(folder, context.threads, sources.cache)


class SenseVoice:
    languages = _LANGUAGES
    window = 25.0
    fallback = None
    concurrency = 1

    def __init__(self, folder: Path, threads: int, cache: Cache) -> None:
        import sherpa_onnx

        files = (folder / name for name in ("model.int8.onnx", "model.onnx"))
        model, tokens = next(filter(Path.is_file, files), None), folder / "tokens.txt"
        if model is None or not tokens.is_file():
            raise ModelError(f"{folder} needs tokens.txt, and model.int8.onnx or model.onnx")
        key = short_key("sensevoice", cache.digest(model), cache.digest(tokens))
        if not cache.recall(key):
            _validate(model, tokens)
            cache.remember(key, "valid")
        own = max(1, threads - 1)  # the speaker lane runs beside it
        # The library fixes the language as it loads, so each one that is given has its own copy.
        make = partial(sherpa_onnx.OfflineRecognizer.from_sense_voice, str(model), str(tokens), own)
        self._recognizer_for = lru_cache(_MOST_COPIES)(
            lambda code: make(language=code, use_itn=True)
        )
        self.summary = f"through sherpa-onnx, {model.name}, on cpu; threads: {own}"

    def transcribe(self, audio: Audio, hints: Hints, cancel: CancelToken) -> Transcript:
        if hints.translate:
            raise InvalidInput("SenseVoice cannot translate; use a Whisper model")
        allowed = hints.languages or _LANGUAGES
        given = allowed[0] if len(allowed) == 1 else "auto"
        result = self._decode(audio, given, cancel)
        heard = result.lang.strip("<|>")
        is_noise = heard == "nospeech" or (hints.may_be_noise and result.event != "<|Speech|>")
        if is_noise or not any(map(str.isalnum, result.text)):
            return Transcript()
        is_clear = given == "auto" and heard in allowed and audio.seconds >= _TELLS_LANGUAGE
        is_overruled = hints.expected in allowed and heard != hints.expected and not is_clear
        if given == "auto" and (heard not in allowed or is_overruled):
            given = hints.likeliest_of(allowed)
            result = self._decode(audio, given, cancel)
        language = heard if given == "auto" else given
        return Transcript(_words(result, language, audio.seconds), language, is_clear)

    def _decode(self, audio: Audio, language: str, cancel: CancelToken) -> Any:
        cancel.raise_if_set()
        recognizer = self._recognizer_for(language)
        stream = recognizer.create_stream()
        stream.accept_waveform(
            SAMPLE_RATE, np.pad(audio.samples, (0, max(0, _FEWEST_SAMPLES - len(audio.samples))))
        )
        recognizer.decode_stream(stream)
        cancel.raise_if_set()
        return stream.result


def _words(result: Any, language: str, seconds: float) -> tuple[Word, ...]:
    starts = pairwise([*(min(start, seconds) for start in result.timestamps), seconds])
    pieces = [
        Word(token.replace("▁", " "), Span(start, min(following, start + _TOKEN_SECONDS)))
        for token, (start, following) in zip(result.tokens, starts, strict=True)
        if token
    ]
    return respaced([word for word, _ in joined_words(pieces, language)], language)


def _validate(model: Path, tokens: Path) -> None:
    """sherpa-onnx ends the whole process on a file that it does not like."""
    session = Session(model)
    try:
        ids = {key: int(session.metadata[key]) for key in _IDS}
        width, size = BINS * ids["lfr_window_size"], ids["vocab_size"]
        for key in ("neg_mean", "inv_stddev"):
            if len(np.array(session.metadata[key].split(","), np.float32)) != width:
                raise ValueError(f"{key} does not have {width} values")
        if min(ids.values()) < 0 or not ids["lfr_window_shift"]:
            raise ValueError("its metadata is out of range")
        rows = [line.split() for line in tokens.read_bytes().decode().split("\n") if line]
        if max(map(len, rows)) > 2 or sorted(int(row[-1]) for row in rows) != list(range(size)):
            raise ValueError(f"{tokens.name} does not number {size} pieces, one to a line")
        numbers = {"x_length": 8, "language": ids["lang_auto"], "text_norm": ids["with_itn"]}
        if list(session.inputs) != ["x", *numbers]:
            raise ValueError(f"its inputs are {', '.join(session.inputs)}")
        feeds: dict[str, Any] = {name: np.array([n], np.int32) for name, n in numbers.items()}
        logits = session.run({"x": np.zeros((1, 8, width), np.float32), **feeds}, CancelToken())[0]
        if logits.shape != (1, 8 + _TAGS, size):
            raise ValueError(f"its output is {logits.shape}")
    except KeyError as key:
        raise ModelError(
            f"{model} is not sherpa-onnx's SenseVoice: no {key} in its metadata"
        ) from None
    except (ValueError, IndexError) as error:
        raise ModelError(f"{model} cannot be used: {first_line(error)}") from error
