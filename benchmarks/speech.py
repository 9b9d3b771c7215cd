"""Replies beside kokoro-onnx with the float32 model: interleaved, warm, the same voice."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from corpus import size_and_parts, word_error_percent
from figures import bullets, publish, table
from peers import THREADS, installed, kokoro_onnx, model_file, skipped
from timing import ms, race, ratio

from voxken import CancelToken, Voxken
from voxken.audio import decode
from voxken.audio.spectrum import MelBank
from voxken.engines.tts.kokoro.network import RATE, WholeKokoro, pooled_silence

REPLIES = Path(__file__).with_name("replies.txt").read_text().splitlines()
VOICES = ["af_heart", "am_michael", "bf_emma"]
PEER = "`kokoro-onnx`"


class Spoken(NamedTuple):
    first_ms: float
    gap_ms: float  # the longest in playback
    samples: np.ndarray


def spoken(chunks, *arguments):
    start, arrivals, parts = time.perf_counter(), [], []
    for samples in chunks(*arguments):
        arrivals.append(time.perf_counter() - start)
        parts.append(samples)
    due = arrivals[0] + np.cumsum([0, *(len(part) / RATE for part in parts[:-1])])
    return Spoken(1000 * arrivals[0], 1000 * max(arrivals - due), np.concatenate(parts))


def first_ms(runs):
    return np.median([each.first_ms for each in runs.results])


def word_errors(voxken, texts, runs):
    heard = [voxken.turn(each.samples, RATE, language="en").text for each in runs.results]
    return f"{word_error_percent(texts, heard):.1f}"


def peer_chunks(peer, text, voice):
    with asyncio.Runner() as runner:
        stream = peer.create_stream(text, voice, lang="en-gb" if voice[0] == "b" else "en-us")

        async def following():
            return await anext(stream, None)

        while chunk := runner.run(following()):
            yield chunk[0]


def log_mel_distance(engine, whole, text, voice):
    """Mean absolute difference over the speech, in 80 bands, down to 80 dB under the peak."""
    (ids,) = engine.batches(text, "en", voice)
    feeds = [0, *ids, 0], engine._style(voice)[len(ids) - 1][None], 1.0, CancelToken()
    frames, counts = pooled_silence(engine._network.model.prosody(*feeds)[2][0])
    ours = engine._network.model.audio(*feeds).reshape(len(frames), -1)[counts == 1]
    theirs = whole.audio(*feeds).reshape(-1, ours.shape[1])[frames[counts == 1]]
    spectra = [
        10 * np.log10(MelBank(80, kaldi=False).centred_power(audio.samples) + 1e-12)
        for audio in (decode.load(each.ravel(), RATE, 60) for each in (theirs, ours))
    ]
    return np.abs(np.subtract(*np.maximum(spectra, spectra[0].max() - 80))).mean()


def main(voxken, texts):
    def ours(text, voice):
        for chunk in voxken.say(text, voice=voice):
            phrases.append((chunk.text, voice))
            yield chunk.samples

    peer, phrases = installed(PEER, kokoro_onnx), []
    runners = {
        PEER: peer and (lambda reply: spoken(peer_chunks, peer, *reply)),
        "voxken": lambda reply: spoken(ours, *reply),
    }
    replies = [(text, VOICES[number % len(VOICES)]) for number, text in enumerate(texts)]
    runs = race(runners, replies, warm_up=("Warming up, with 2 clauses.", VOICES[0]))
    rows = [
        (
            label,
            f"{first_ms(own):.0f}",
            f"{first_ms(runs[PEER]) / first_ms(own):.1f}x" if peer else "",
            ms(own),
            ratio(runs[PEER], own),
            f"{max(each.gap_ms for each in own.results):.0f}",
            word_errors(voxken, texts, own),
        )
        for label, own in runs.items()
        if own
    ]
    engine = voxken._wiring().synthesizer().engines["kokoro"]
    whole = WholeKokoro(model_file("kokoro"), THREADS)
    distances = [log_mel_distance(engine, whole, *each) for each in phrases[::-4]]
    header = "First audio ms", "Ratio", "Whole reply ms", "Ratio", "Longest gap ms", "WER"
    publish(
        "speech",
        table([f"Medians of {len(texts)} replies", *header], rows),
        bullets(
            f"The log-mel distance to float32 on {len(distances)} phrases is "
            f"{np.mean(distances):.2f} dB on average, and {max(distances):.2f} at worst."
        ),
        skipped(PEER),
    )


if __name__ == "__main__":
    sized, _ = size_and_parts(__doc__)
    with TemporaryDirectory() as home, Voxken(home, THREADS, settings={"model": "small"}) as opened:
        main(opened, REPLIES[: sized(len(REPLIES))])
