"""The other fast Whispers that `turns.py` races: `base`, 8 bits, greedy."""

from functools import cache, partial

from peers import THREADS, converted


def whisper_cpp(positions):
    """`positions` gives its audio_ctx for a length in seconds; there are 50 to a second."""
    from pywhispercpp.model import Model

    model = Model(
        converted("ggml-base-q8_0.bin"), n_threads=THREADS, redirect_whispercpp_logs_to=None
    )
    fixed = {
        "no_timestamps": True,
        "temperature_inc": 0.0,
        "print_progress": False,
        "greedy": {"best_of": 1},
    }

    def run(samples, language):
        context = min(1500, positions(len(samples) / 16_000))
        return " ".join(
            s.text for s in model.transcribe(samples, language=language, audio_ctx=context, **fixed)
        )

    return run


def openvino():
    import openvino_genai

    pipeline = openvino_genai.WhisperPipeline(
        converted("openvino-base"), "CPU", INFERENCE_NUM_THREADS=THREADS
    )
    return lambda samples, language: pipeline.generate(
        samples, language=f"<|{language}|>", task="transcribe"
    ).texts[0]


def sherpa():
    import sherpa_onnx

    folder = converted("sherpa-whisper-base")

    @cache
    def recognizer(language):
        files = (
            f"{folder}/base-{name}"
            for name in ("encoder.int8.onnx", "decoder.int8.onnx", "tokens.txt")
        )
        return sherpa_onnx.OfflineRecognizer.from_whisper(*files, language, num_threads=THREADS)

    def run(samples, language):
        (stream := recognizer(language).create_stream()).accept_waveform(16_000, samples)
        recognizer(language).decode_stream(stream)
        return stream.result.text

    return run


RIVALS = {
    "OpenVINO GenAI": openvino,
    "sherpa-onnx": sherpa,
    "whisper.cpp, short context": partial(whisper_cpp, lambda seconds: int(50 * (seconds + 10))),
    "whisper.cpp": partial(whisper_cpp, lambda _: 1500),
}
