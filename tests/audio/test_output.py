import gc
import io
import os
import sys

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import InvalidInput, PcmDecoder, PcmEncoder, Sound
from voxken.audio import decode, encode
from voxken.audio.resample import resampled, stretched


def tone(hertz, rate, seconds=1.0):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(int(rate * seconds)) / rate)).astype("f4")


def level_at(samples, hertz, rate):
    window = np.hanning(len(samples))
    return abs(np.fft.rfft(samples * window)[round(hertz * len(samples) / rate)]) * 2 / window.sum()


@pytest.mark.parametrize("name", ["wav", "flac", "opus", "mp3", "aac", "m4a"])
@pytest.mark.parametrize("seconds", [0, 1])
def test_every_format_plays_back(name, seconds):
    encoder = encode.Encoder(file := io.BytesIO(), encode.format_named(name), 48_000, 2)
    for part in np.array_split(tone(440, 22_050, seconds), 7):
        encoder.write(Sound(part, 22_050))
    encoder.close()
    with av.open(io.BytesIO(file.getvalue())) as played:
        track = played.streams.audio[0].codec_context
        assert (track.sample_rate, track.channels) == (48_000, 2)
    if seconds:
        audio = decode.load(file.getvalue(), None, 10)
        assert audio.seconds == pytest.approx(1, abs=0.06)
        assert audio.rms == pytest.approx(0.354, abs=0.02)


def test_a_stream_has_bytes_before_it_ends():
    encoder = encode.Encoder(spool := encode.Spool(), encode.format_named("wav"), 24_000)
    encoder.write(Sound(tone(440, 24_000), 24_000))
    assert len(start := spool.take()) > 47_000
    assert start[4:8] == b"\xff" * 4


def test_a_rate_that_a_codec_lacks_is_refused():
    opus = encode.format_named(".OPUS")
    assert encode.rate_for(opus, 44_100, exactly=False) == 48_000
    with pytest.raises(InvalidInput, match="48000"):
        encode.rate_for(opus, 44_100, exactly=True)


def test_discord_audio_comes_in_without_aliases():
    stereo = np.repeat((tone(1000, 48_000) + tone(13_000, 48_000)) * 30_000, 2).astype("<i2")
    decoder = PcmDecoder(48_000, 2)
    heard = np.concatenate([decoder.push(stereo.tobytes()), decoder.flush()])
    assert len(heard) == 16_000
    assert level_at(heard, 1000, 16_000) == pytest.approx(0.458, abs=0.01)
    assert level_at(heard, 3000, 16_000) < 1e-4


def test_discord_audio_goes_out_without_images():
    encoder = PcmEncoder(24_000, 48_000, 2)
    left, right = (
        np.frombuffer(encoder.push(tone(5000, 24_000)) + encoder.flush(), "<i2").reshape(-1, 2).T
    )
    assert np.array_equal(left, right)
    assert level_at(left / 32768, 5000, 48_000) == pytest.approx(0.5, abs=0.01)
    assert level_at(left / 32768, 19_000, 48_000) < 1e-4


@given(st.integers(1, 4000), st.sampled_from([1, 2, 3, 4]))
def test_pcm_in_any_pieces_is_the_same_sound(size, width):
    data = np.random.default_rng(0).bytes(2400 * width)
    whole, pieces = PcmDecoder(48_000, 2, width), PcmDecoder(48_000, 2, width)
    parts = [pieces.push(data[start : start + size]) for start in range(0, len(data), size)]
    expected = np.concatenate([whole.push(data), whole.flush()])
    np.testing.assert_allclose(np.concatenate([*parts, pieces.flush()]), expected, atol=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_converting_sound_leaves_no_threads_for_the_collector():
    before = len(os.listdir("/proc/self/task"))
    gc.disable()
    try:
        for _ in range(20):
            decode.load(tone(440, 24_000), 24_000, 9)
            stretched(resampled(Sound(tone(440, 24_000), 24_000), 16_000), 2)
        assert len(os.listdir("/proc/self/task")) <= before
    finally:
        gc.enable()
