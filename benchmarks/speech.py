"""Replies beside kokoro-onnx with the float32 model: interleaved, warm, the same voice."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import print_row
from peers import THREADS, kokoro_onnx, model_file

from voxken import CancelToken, Voxken
from voxken.audio import decode
from voxken.audio.spectrum import MelBank
from voxken.engines.tts.kokoro.network import RATE, WholeKokoro, pooled_silence
from voxken.evaluation.text_errors import errors_and_length

REPLIES = Path(__file__).with_name("replies.txt").read_text().splitlines()
VOICES = ["af_heart", "am_michael", "bf_emma"]


def timed(chunks):
    """Seconds to the first audio and to the last, the longest gap in playback, and the audio."""
    start, arrivals, parts = time.perf_counter(), [], []
    for samples in chunks():
        arrivals.append(time.perf_counter() - start)
        parts.append(samples)
    due = arrivals[0] + np.cumsum([0, *(len(part) / RATE for part in parts[:-1])])
    return arrivals[0], arrivals[-1], max(np.array(arrivals) - due), np.concatenate(parts)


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


def main():
    peer, rows, said = kokoro_onnx(), [], []
    with TemporaryDirectory() as home, Voxken(home, THREADS, settings={"model": "small"}) as voxken:

        def ours(text, voice):
            return (chunk.samples for chunk in voxken.say(text, voice=voice))

        runners = [lambda text, voice: peer_chunks(peer, text, voice), ours]
        for run in runners:
            list(run("Warming up, with 2 clauses.", VOICES[0]))
        for number, text in enumerate(REPLIES):
            voice = VOICES[number % len(VOICES)]
            rows.append([timed(lambda: run(text, voice)) for run in runners])  # noqa: B023
            said += [(chunk.text, voice) for chunk in voxken.say(text, voice=voice)]

        errors = [
            [
                errors_and_length(text, voxken.turn(own[3], RATE, language="en").text, "en")
                for own in row
            ]
            for text, row in zip(REPLIES, rows, strict=True)
        ]
        engine = voxken._wiring().synthesizer().engines["kokoro"]
        whole = WholeKokoro(model_file("kokoro"), THREADS)
        distances = [log_mel_distance(engine, whole, *each) for each in said[::2]]

    times = 1000 * np.array([[own[:3] for own in row] for row in rows])
    print_row("Measure", "kokoro-onnx", "voxken", "Ratio")
    for name, pair in (
        ("First audio, median ms", np.median(times[..., 0], axis=0)),
        ("Whole reply, median ms", np.median(times[..., 1], axis=0)),
        ("All replies, ms", times[..., 1].sum(axis=0)),
    ):
        print_row(name, *(f"{each:.0f}" for each in pair), f"{pair[0] / pair[1]:.1f}x")
    print_row("Longest gap, ms", *(f"{gap:.0f}" for gap in times[..., 2].max(axis=0)), "")
    print_row("Audio, s", *(sum(len(r[n][3]) for r in rows) // RATE for n in (0, 1)), "")
    print_row("WER %", *(f"{100 * wrong / all:.1f}" for wrong, all in np.sum(errors, axis=0)), "")
    print(f"Log-mel distance: mean {np.mean(distances):.2f} dB, worst {max(distances):.2f} dB")


if __name__ == "__main__":
    main()
