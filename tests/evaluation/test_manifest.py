import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxken import InvalidInput
from voxken.evaluation.manifest import Clip, read_manifest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    (folder / "sub").mkdir()
    for name in ("a.wav", "sub/민아 1.wav"):
        (folder / name).touch()
    return folder


def read(folder, content):
    (folder / "m.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_manifest(folder / "m.csv")


@given(
    separator=st.sampled_from("\t,;|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp949"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], [["Kitchen recordings"], []], [["Made", "in March"]]]),
    case=st.sampled_from([str.lower, str.upper, lambda text: f" {text.title()} "]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    text=st.sampled_from(['"Stop," she said; twice.', "불을 꺼 주세요", "=1+1"]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    folder, separator, encoding, newline, title, case, quoting, text
):
    rows = [
        *title,
        [*map(case, ["role", "path", "notes", "speaker", "text", "language"]), ""],
        [case("enroll"), "a.wav", "", case("ann"), "", case("en-us"), ""],
        [""] * 7,
        ["", "sub\\민아 1.wav", "x", "민아", text, "ko"],
        [],
    ]
    csv.writer(
        out := io.StringIO(), delimiter=separator, lineterminator=newline, quoting=quoting
    ).writerows(rows)
    assert read(folder, out.getvalue().encode(encoding)) == [
        Clip(folder / "a.wav", "ann", "en", "", "enrol"),
        Clip(folder / "sub/민아 1.wav", "민아", "ko", text, "test"),
    ]


def test_a_stray_quotation_mark_in_plain_tsv_swallows_no_rows(folder):
    clips = read(folder, 'path\ttext\na.wav\t"Well, he\na.wav\twent home."\n')
    assert [clip.text for clip in clips] == ['"Well, he', 'went home."']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "'path' column"),
        (b"PK\x03\x04\x00\xff", "CSV or TSV"),
        ("path\n", "no recordings"),
        ("path\na.wav\nb.wav\n", "line 3: b.wav does not exist"),
        ("path,text\na.wav,yes, please\n", "line 2: more cells"),
        ('path,text\na.wav,"yes\na.wav,no\n', "quotation"),
        ("path,role\na.wav,train\n", "'train'"),
        ("path,role\na.wav,enrol\n", "needs a speaker"),
        ("path,language\na.wav,Klingon\n", "such as en"),
        ("path,text,Text\na.wav,a,b\n", "twice"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(folder, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(folder, content)
