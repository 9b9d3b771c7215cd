import contextlib
import io
import re
import struct
from functools import cache
from tempfile import NamedTemporaryFile

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sounds import RATE, encoded, hiss, silence, turn_of

from voxken import AudioError, AudioTooLong, PcmDecoder
from voxken.audio import decode
from voxken.audio.encode import float_wav
from voxken.core.audio import Span, joined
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
    "one channel inverted": encoded(
        [CLEAN.samples, -CLEAN.samples], "ipod", "aac", 44_100, "stereo"
    ),
    "video": video(with_sound=True),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_decodes_to_the_clean_audio_whatever_its_name(kind, tmp_path, caplog):
    (path := tmp_path / "blob.txt").write_bytes(FILES[kind])
    for source in (path, FILES[kind]):
        audio = decode.load(source, None, 30)
        assert audio.seconds == pytest.approx(CLEAN.seconds, abs=0.1)
        assert audio.rms == pytest.approx(CLEAN.rms, rel=0.1)
        assert waveform_correlation(audio, CLEAN) > 0.85
    assert not caplog.text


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
        (FILES["m4a"][:-2000], "index is cut off"),
        (wav()[:44], "no sound"),
        (encoded(np.full(RATE, np.nan), "wav", "pcm_f32le"), "NaN"),
    ],
    ids=["empty", "text", "video", "cut header", "cut index", "only a header", "NaN"],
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
        np.stack([CLEAN.samples, -CLEAN.samples]),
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


LONG = joined([CLEAN] * 4)
CODECS = {
    "mp3": "libmp3lame", "adts": "aac", "ipod": "aac", "flac": "flac", "ogg": "libopus",
    "webm": "libopus", "matroska": "flac", "mpegts": "mp2",
}  # fmt: skip


def muxed(container, *tracks, gap=0, at=0):
    """Packets after `at` seconds come `gap` later. An MP4 has its index first, as on the web."""
    with NamedTemporaryFile() as saved:
        options = {"movflags": "faststart"} if container == "ipod" else {}
        with av.open(saved.name, "w", format=container, options=options) as file:
            streams = [file.add_stream(CODECS[container], rate=RATE, layout="mono") for _ in tracks]
            for stream, audio in zip(streams, tracks, strict=True):
                frame = av.AudioFrame.from_ndarray(audio.samples[None].copy(), "fltp", "mono")
                frame.sample_rate, frame.pts = RATE, 0
                for packet in stream.encode(frame) + stream.encode(None):
                    if gap and packet.pts * packet.time_base >= at:
                        packet.pts = packet.dts = packet.pts + int(gap / packet.time_base)
                    file.mux(packet)
        return saved.read()


@cache
def whole(container):
    return muxed(container, LONG)


def decoded(content, **options):
    warnings = []
    audio = joined(decode.stream(content, on_warning=warnings.append, **options))
    return audio, " ".join(warnings)


@pytest.mark.parametrize("container", ["mp3", "adts", "ipod", "flac", "ogg"])
@given(place=st.floats(0.2, 0.7), seed=st.integers(0, 99))
@settings(max_examples=8)
def test_junk_inside_a_file_costs_only_its_place(container, place, seed):
    content = bytearray(whole(container))
    start = int(place * len(content))
    content[start : start + 200] = np.random.default_rng(seed).bytes(200)
    audio, _ = decoded(bytes(content))
    assert audio.seconds == pytest.approx(LONG.seconds, abs=0.5)
    last = Span(audio.seconds - 1.5, audio.seconds)
    assert waveform_correlation(audio.cut(last), CLEAN) > 0.8


@pytest.mark.parametrize("container", ["mp3", "adts", "ipod", "ogg"])
def test_what_damage_cost_is_said(container, caplog):
    content = whole(container)
    start = len(content) // 2
    _, warning = decoded(content[:start] + b"\x55" * 1000 + content[start + 1000 :])
    assert 0 < float(re.match(r"([\d.]+) s is damaged", warning)[1]) <= 2.1
    assert warning[:20] in caplog.text


@pytest.mark.parametrize("container", ["mp3", "adts", "ipod", "flac", "webm"])
def test_a_file_that_is_cut_off_gives_its_start_and_says_so(container):
    audio, warning = decoded(whole(container)[: len(whole(container)) * 9 // 10])
    assert audio.seconds == pytest.approx(0.9 * LONG.seconds, abs=0.4)
    assert re.search(rf"cut off.* at {audio.seconds:.1f} s", warning)
    if container != "adts":  # it does not state its length
        lost = float(re.search(r"([\d.]+) s early", warning)[1])
        assert lost == pytest.approx(LONG.seconds - audio.seconds, abs=0.2)


@pytest.mark.parametrize("container", ["mp3", "adts", "ogg", "mpegts"])
def test_files_joined_with_cat_are_heard_to_the_end(container):
    audio, _ = decoded(2 * whole(container))
    assert audio.seconds == pytest.approx(2 * LONG.seconds, abs=0.35)


@pytest.mark.parametrize("container", ["ipod", "ogg", "webm", "matroska", "mpegts"])
def test_a_gap_in_the_timestamps_keeps_its_length(container):
    audio, warning = decoded(content := muxed(container, LONG, gap=5, at=4))
    assert audio.seconds == pytest.approx(LONG.seconds + 5, abs=0.15)
    assert audio.cut(Span(5, 8)).rms == 0
    assert float(warning.split()[0]) == pytest.approx(5, abs=0.05)
    assert decode.counted_seconds(io.BytesIO(content), 99) == pytest.approx(audio.seconds, abs=0.15)
    with pytest.raises(AudioTooLong):
        decode.load(content, None, LONG.seconds + 1)


def test_a_silent_first_track_is_passed_over_and_any_can_be_chosen():
    content = muxed("matroska", silence(3), CLEAN, hiss(1, 0.1))
    audio, warning = decoded(content)
    assert waveform_correlation(audio, CLEAN) > 0.99
    assert "track 2 of 3" in warning
    assert [decoded(content, track=n)[0].seconds for n in (1, 3)] == [3, 1]
    assert decoded(content, track=2)[1] == ""
    for number in (0, 4):
        with pytest.raises(AudioError, match=f"no audio track {number}; the file has 3"):
            decoded(content, track=number)


def test_raw_pcm_with_a_channel_inverted_gives_the_mono_samples():
    pcm = np.frombuffer(PCM, "<i2")
    stereo, decoder = np.stack([pcm, -pcm], axis=1).tobytes(), PcmDecoder(RATE, 2)
    pieces = [decoder.push(stereo[n : n + 1283]) for n in range(0, len(stereo), 1283)]
    assert np.allclose(np.concatenate(pieces), CLEAN.samples, atol=1e-3)


def test_a_different_person_on_each_channel_is_mixed_as_it_is():
    both = np.stack([CLEAN.samples[:30_000], turn_of("john").samples[:30_000]])
    assert np.allclose(decode.load(both, RATE, 30).samples, both.mean(axis=0))


def test_a_pipe_with_a_title_in_cp949_is_decoded():
    title = chunk(b"LIST", b"INFO" + chunk(b"INAM", "회의 녹음".encode("cp949") + b"\0"))
    audio = joined(decode.as_it_arrives(io.BytesIO(wav(extra=title))))
    assert np.allclose(audio.samples, CLEAN.samples, atol=1e-3)
