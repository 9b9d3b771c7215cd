"""How a benchmark's figures reach the docs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = ("docs/performance.md", "README.md", "README.ko.md")
OLD = "Method.\n\n<!-- turns -->\nold\n<!-- /turns -->\n\nIt takes <!-- ms -->52<!-- /ms --> ms.\n"
KEPT = "<!-- other -->\nkept\n<!-- /other -->\n"
BENCHMARK = r"""
from figures import publish, publish_file, publish_inline, table
publish("turns", table(["Clips", "ms"], [[r"한국어\1", 40]]))
publish_inline("ms", 40)
publish_file("chart.svg", "new")
"""


@pytest.fixture
def run(tmp_path):
    if sys.platform != "linux":
        pytest.skip("the benchmarks need Linux")
    for folder in ("docs", "benchmarks"):
        (tmp_path / folder).mkdir()
    for page in PAGES:
        (tmp_path / page).write_text(OLD + KEPT)
    shutil.copy(ROOT / "benchmarks/figures.py", tmp_path / "benchmarks")

    def run(source, *command):
        (tmp_path / "benchmarks/toy.py").write_text(source)
        options = {"cwd": tmp_path / "benchmarks", "capture_output": True, "text": True}
        return subprocess.run([sys.executable, *command], **options)

    return run


def test_a_full_run_replaces_its_own_figures_and_nothing_else(run, tmp_path):
    assert run(BENCHMARK, "figures.py", "toy").returncode == 0
    for page in PAGES:
        assert re.fullmatch(
            re.escape(
                "Method.\n\n<!-- turns -->\n| Clips | ms |\n|---|---|\n| 한국어\\1 | 40 |\n\n"
            )
            + r"<sub>`benchmarks/toy.py` on \d+ cores of .+</sub>\n"
            + re.escape(f"<!-- /turns -->\n\nIt takes <!-- ms -->40<!-- /ms --> ms.\n{KEPT}"),
            (tmp_path / page).read_text(),
        )
    assert (tmp_path / "chart.svg").read_text() == "new"


@pytest.mark.parametrize(
    ("ending", "command"),
    [
        ("", ["toy.py"]),
        ("", ["figures.py", "toy", "--size", "0.1"]),
        ("1 / 0", ["figures.py", "toy"]),
    ],
    ids=["direct", "reduced", "failed"],
)
def test_other_runs_change_nothing(run, tmp_path, ending, command):
    assert bool(run(BENCHMARK + ending, *command).returncode) == ("figures.py" in command)
    assert {(tmp_path / page).read_text() for page in PAGES} == {OLD + KEPT}
    assert not (tmp_path / "chart.svg").exists()


def test_a_figure_with_no_place_is_an_error(run):
    result = run(BENCHMARK + "publish('lost', 'x')", "figures.py", "toy")
    assert (result.returncode, result.stderr) == (1, "toy: no page has marks for lost\n")


def test_every_figure_that_a_benchmark_names_has_its_marks():
    code = "".join(path.read_text() for path in ROOT.glob("benchmarks/*.py"))
    pages = "".join((ROOT / page).read_text() for page in PAGES)
    published = set(re.findall(r'publish(?:_inline)?\(\s*"([\w-]+)"', code))
    assert published
    assert published - set(re.findall(r"<!-- ([\w-]+) -->.*?<!-- /\1 -->", pages, re.S)) == set()
