"""Runs one benchmark at its full size, and writes what it published into the docs.

    python benchmarks/figures.py turns

A benchmark that is run directly only prints, and one that fails changes nothing. Each figure
replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->`, on any of `PAGES`.
"""

import os
import re
import runpy
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = ("docs/performance.md", "README.md", "README.ko.md")
marked, files = {}, {}


def table(header, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def bullets(*lines):
    return "\n".join(f"- {line}" for line in lines)


def publish(name, *paragraphs):
    """A block of tables and sentences, signed with the benchmark and the processor."""
    source = f"`benchmarks/{Path(sys.argv[0]).name}` on {processor()}, {time.strftime('%Y-%m-%d')}"
    text = "\n\n".join([*filter(None, paragraphs), f"<sub>{source}</sub>"])
    print(text, end="\n\n", flush=True)
    marked[name] = f"\n{text}\n"


def publish_inline(name, value):
    """A figure in a README's sentence. Its mark cannot begin a line, or Markdown shows it raw."""
    print(f"{name}: {value}", flush=True)
    marked[name] = str(value)


def publish_file(path, text):
    files[path] = text


@cache
def _lscpu():
    text = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    return dict(re.findall(r"^\s*(.+?):\s+(.+)$", text, re.MULTILINE))


def has_int8_dot_product():
    return bool(re.search("vnni|asimddp", _lscpu()["Flags"]))


def processor():
    # A virtual machine often gives a bare brand, so the family tells the generation.
    family = f" family {_lscpu()['CPU family']}" if "CPU family" in _lscpu() else ""
    dot = "VNNI" if _lscpu()["Architecture"] == "x86_64" else "dot-product instructions"
    having = "with" if has_int8_dot_product() else "without"
    return (
        f"{len(os.sched_getaffinity(0))} cores of {_lscpu()['Model name']}{family} {having} {dot}"
    )


def write():
    """Everything that was published. Returns the names for which no page has a place."""
    missing = set(marked)

    def replaced(match):
        missing.discard(name := match[1])
        return f"<!-- {name} -->{marked.get(name, match[2])}<!-- /{name} -->"

    for page in PAGES:
        text = (ROOT / page).read_text("utf-8")
        files[page] = re.sub(r"<!-- ([\w-]+) -->(.*?)<!-- /\1 -->", replaced, text, flags=re.DOTALL)
    for path, text in files.items():
        (ROOT / path).write_text(text, "utf-8")
    return sorted(missing)


def main(name):
    start, sys.argv = time.perf_counter(), [name]
    runpy.run_module(name, run_name="__main__", alter_sys=True)
    if missing := write():
        sys.exit(f"{name}: no page has marks for {', '.join(missing)}")
    print(f"{name} took {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    import figures  # the benchmark publishes to that module, and not to `__main__`

    if len(sys.argv) != 2:
        sys.exit("Give one benchmark's name. To pass it arguments, run it directly.")
    figures.main(sys.argv[1])
