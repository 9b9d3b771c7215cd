"""The parsers that we wrote, on damaged input: each must answer or refuse, in time and memory."""

import io
import json
import os
import resource
import struct
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voxken import Settings, VoxkenError
from voxken.audio import decode, samples
from voxken.engines.speaker.npu.bundle import FILES, Bundle
from voxken.engines.tts.scripts.framing import Pipes
from voxken.engines.tts.sidecar import read_reply
from voxken.evaluation.manifest import read_manifest
from voxken.store.exchange import read_export
from voxken.tts.text.reading import read_aloud

fuzz = settings(
    max_examples=int(os.environ.get("VOXKEN_TEST_EXAMPLES", 3000)),
    deadline=2000,
    database=None,
    suppress_health_check=list(HealthCheck),
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=6,
)
PROFILE = {
    "format": 1, "voice_id": "7f3a9c21", "name": "Mina", "spoken_names": {"en": "Mina"},
    "attributes": {}, "sounds_like": [], "sets": ["set-1.wav"],
}  # fmt: skip
BUNDLE = {"format": 1, "htp_arch": 68, "family": "campplus", "sha256": dict.fromkeys(FILES, "0")}
MANIFEST = 'path\tspeaker\tlanguage\tseconds\ttext\trole\na.wav\t민아\tko\t1.5\t"hi, you"\ttest\n'


@pytest.fixture(autouse=True, scope="module")
def _capped_memory():
    with open("/proc/self/statm") as status:
        limit = int(status.read().split()[0]) * resource.getpagesize() + (1 << 30)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


@st.composite
def damaged(draw, whole):
    data = bytearray(whole)
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(data)))
        filler = st.sampled_from([b"\xff" * 4, b"\0", b'"', b"\n", b"[" * 5000, b"9" * 5000, b"\t"])
        data[start : start + draw(st.integers(0, 8))] = draw(filler | st.binary(max_size=6))
    return bytes(data)


def damaged_json(fields):
    changed = st.dictionaries(st.sampled_from(list(fields)), VALUES, max_size=2)
    return damaged(json.dumps(fields).encode()) | changed.map(
        lambda c: json.dumps(fields | c).encode()
    )


@fuzz
@given(damaged(2 * (struct.pack(">II", 1, 8) + b"a phrase")), st.sampled_from([1, 4]))
def test_sidecar_requests(data, unit):
    pipes = object.__new__(Pipes)
    pipes._in, pipes._out = io.BytesIO(data), io.BytesIO()
    assert sum(len(body or b"") for _, body in pipes.requests(unit, 1000)) <= len(data)


@fuzz
@given(damaged(struct.pack(">IIII", 1, 1, 2, 24_000) + b'abcd{"id": 1, "ok": true}\n'))
def test_sidecar_replies(data):
    with suppress(EOFError, ValueError):
        assert sys.getsizeof(read_reply(io.BytesIO(data), 1)) < 1000


@fuzz
@given(damaged(MANIFEST.encode()))
def test_manifests(tmp_path, data):
    (tmp_path / "a.wav").touch()
    (path := tmp_path / "clips.tsv").write_bytes(data)
    with suppress(VoxkenError):
        assert len(read_manifest(path)) <= len(data)


@fuzz
@given(damaged_json(PROFILE))
def test_profile_imports(tmp_path, data):
    (tmp_path / "set-1.wav").touch()
    (tmp_path / "profile.json").write_bytes(data)
    with suppress(VoxkenError):
        assert {path.parent for path in read_export(tmp_path).recordings} <= {tmp_path}


@fuzz
@given(damaged_json(BUNDLE))
def test_npu_manifests(tmp_path, data):
    (tmp_path / "manifest.json").write_bytes(data)
    with suppress(VoxkenError):
        assert len(Bundle.at(tmp_path).damaged_files()) == len(FILES)


@fuzz
@given(damaged(b'languages = ["en", "ko"]\n[listen]\npause = 0.5\n[speech.routes]\nko = ["piper"]'))
def test_settings_files(tmp_path, data):
    (tmp_path / "settings.toml").write_bytes(data)
    with suppress(VoxkenError):
        assert 0.1 <= (Settings(home=tmp_path).listen.pause or 0.1) <= 10


@settings(fuzz, max_examples=fuzz.max_examples // 5)
@given(damaged(samples.SHORT_SENTENCE.read_bytes()))
def test_recordings(data):
    with suppress(VoxkenError):
        assert abs(decode.load(data, None, 30).samples).max(initial=0) <= 8


@settings(fuzz, max_examples=fuzz.max_examples // 20, deadline=10_000)
@given(
    st.text("[]()*_`<>.,:-/$%~#|{}\n 019aA가번월", min_size=1, max_size=6),
    st.sampled_from(["en", "ko"]),
)
def test_the_longest_text_for_speech(pattern, language):
    assert all(text for text, _ in read_aloud([(pattern * 20_000)[:20_000]], language))
