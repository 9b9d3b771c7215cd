import contextlib
import io
import struct

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, encoded, turn_of

from voxken import AudioError, AudioTooLong
from voxken.audio import decode
from voxken.audio.encode import float_wav
from voxken.enrolment.duplicates import waveform_correlation

CLEAN = turn_of("linda")
PCM = (CLEAN.samples * 32767).astype("<i2").tobytes()
FORMAT = struct.pack("<HHIIHH", 1, 1, RATE, 2 * RATE, 2, 16)
EXTENSIBLE = (
    b"\xfe\xff" + FORMAT[2:] + struct.pack("<HHI", 22, 16, 4)
    + bytes.fromhex("0100000000001000800000aa00389b71")
)  # fmt: skip


def chunk(name, content, size=None):
    return name + struct.pack("<I", len(content) if size is None else size) + content


def wav(form=FORMAT, extra=b"", size=None):
    return chunk(b"RIFF", b"WAVE" + extra + chunk(b"fmt ", form) + chunk(b"data", PCM, size), size)


def video(with_sound):
    with av.open(buffer := io.BytesIO(), "w", format="matroska") as file:
        picture = file.add_stream("mpeg4", rate=1, width=64, height=64)
        sound = file.add_stream("aac", rate=RATE, layout="mono") if with_sound else None
        file.mux(picture.encode(av.VideoFrame(64, 64, "yuv420p")) + picture.encode(None))
        if sound:
            frame = av.AudioFrame.from_ndarray(CLEAN.samples[None].copy(), "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux(sound.encode(frame) + sound.encode(None))
    return buffer.getvalue()


FILES = {
    "18-byte fmt": wav(FORMAT + b"\0\0"),
    "40-byte fmt": wav(EXTENSIBLE),
    "JUNK and LIST": wav(
        extra=chunk(b"JUNK", bytes(28)) + chunk(b"LIST", b"INFOINAM\2\0\0\0\xff\0")
    ),
    "sizes of 0": wav(size=0),
    "sizes of 0xFFFFFFFF": wav(size=0xFFFFFFFF),
    "8 bit": encoded(CLEAN, "wav", "pcm_u8"),
    "24 bit, 96 kHz": encoded(CLEAN, "wav", "pcm_s24le", 96_000),
    "32 bit, 8 kHz": encoded(CLEAN, "wav", "pcm_s32le", 8_000),
    "stereo": encoded([CLEAN.samples] * 2, "flac", "flac", 44_100, "stereo"),
    "browser webm": encoded(CLEAN, "webm", "libopus", 48_000, live="1"),
    "m4a": encoded(CLEAN, "ipod", "aac", 44_100),
    "mp3": encoded(CLEAN, "mp3", "libmp3lame", 22_050),
    "video": video(with_sound=True),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_decodes_to_the_clean_audio_whatever_its_name(kind, tmp_path):
    (path := tmp_path / "blob.txt").write_bytes(FILES[kind])
    for source in (path, FILES[kind]):
        audio = decode.load(source, None, 30)
        assert audio.seconds == pytest.approx(CLEAN.seconds, abs=0.1)
        assert audio.rms == pytest.approx(CLEAN.rms, rel=0.1)
        assert waveform_correlation(audio, CLEAN) > 0.85


def test_files_joined_at_different_rates_lose_nothing():
    parts = b"".join(encoded(CLEAN, "adts", "aac", rate) for rate in (16_000, 44_100))
    assert decode.load(parts, None, 30).seconds == pytest.approx(2 * CLEAN.seconds, abs=0.3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"This is a letter, not a recording.\n" * 40, "not audio"),
        (video(with_sound=False), "no audio track"),
        (wav()[:30], "damaged"),
        (wav()[:44], "no sound"),
        (encoded(np.full(RATE, np.nan), "wav", "pcm_f32le"), "NaN"),
    ],
    ids=["empty", "text", "video", "cut header", "only a header", "NaN"],
)
def test_a_bad_file_is_named_with_its_cause(content, cause, tmp_path):
    (path := tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(AudioError, match=rf"bad\.wav: .*{cause}"):
        decode.load(path, None, 30)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(wav())
    with pytest.raises(AudioError):
        decode.load(b"ffconcat version 1.0\nfile private.wav\n", None, 30)


@pytest.mark.parametrize(
    "array",
    [
        CLEAN.samples.astype(np.float64),
        (CLEAN.samples * 2**15).astype(np.int16),
        (CLEAN.samples * 2.0**31).astype(np.int32),
        np.round(CLEAN.samples * 128 + 128).astype(np.uint8),
        np.stack([CLEAN.samples] * 2),
        np.stack([CLEAN.samples] * 2, axis=1),
    ],
    ids=lambda array: f"{array.dtype}{array.shape}",
)
def test_arrays_are_scaled_by_their_type(array):
    assert np.allclose(decode.load(array, RATE, 30).samples, CLEAN.samples, atol=0.005)
    assert array.flags.writeable


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (CLEAN.samples * 32768, RATE, "within ±1"),
        (CLEAN.samples, None, "sample_rate"),
        (CLEAN.samples, 16, "sample_rate"),
        (np.zeros((2, 2, 2)), RATE, "by channels"),
        ([0.0, 0.1], RATE, "not list"),
    ],
)
def test_a_doubtful_array_is_refused(array, rate, cause):
    with pytest.raises(AudioError, match=cause):
        decode.load(array, rate, 30)


def test_a_long_file_is_refused_before_it_is_all_read():
    file = io.BytesIO(encoded(np.zeros(600 * RATE), "wav", "pcm_s16le"))
    with pytest.raises(AudioTooLong, match="10 s"):
        decode.load(file, None, 10)
    assert file.tell() < len(file.getvalue()) / 4


def test_float_wav_is_lossless():
    assert np.array_equal(decode.load(float_wav(CLEAN), None, 30).samples, CLEAN.samples)


@given(st.sampled_from(list(FILES)), st.integers(0, 200), st.binary(min_size=1, max_size=8))
def test_a_damaged_header_gives_finite_audio_or_our_error(kind, offset, junk):
    with contextlib.suppress(AudioError):
        damaged = FILES[kind][:offset] + junk + FILES[kind][offset + len(junk) :]
        assert np.isfinite(decode.load(damaged, None, 30).samples).all()
