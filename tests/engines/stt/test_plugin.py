"""An engine from outside the package: the one in docs/guides/recognizers.md, as it stands there."""

import re
import sys
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest
from sounds import silence, turn_of

from voxken import InvalidInput, ModelError, Voxken
from voxken.core.audio import Span, joined
from voxken.engines.loading import prepare

PAGE = (Path(__file__).parents[3] / "docs/guides/recognizers.md").read_text("utf-8")
LINDA, JOHN = turn_of("linda"), turn_of("john")
OTHERS = """
from voxken import Transcript

class Counting:
    languages, window = ("en", "ja"), 2
    def __init__(self, context):
        self.text = context.model
    def transcribe(self, audio, hints, cancel):
        assert audio.seconds <= self.window
        return Transcript.untimed(self.text, hints.likeliest_of(hints.languages or self.languages))

class Careless(Counting):
    def transcribe(self, audio, hints, cancel):
        return "a bare string"

class Incomplete:
    def __init__(self, context): ...
"""


@pytest.fixture(scope="module", autouse=True)
def _installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    untimed, timed = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    modules = {"sphinx_plugin": untimed, "timed_plugin": timed, "other_plugins": OTHERS}
    for name, code in modules.items():
        (folder / f"{name}.py").write_text(code)
    project = tomllib.loads(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])["project"]
    ((group, entries),) = project["entry-points"].items()
    entries["timed"] = "timed_plugin:TimedSphinx"
    entries |= {n.lower(): f"other_plugins:{n}" for n in ("Counting", "Careless", "Incomplete")}
    (info := folder / "sphinx_plugin-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: sphinx-plugin\nVersion: 1.0\n")
    lines = [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield
    for name in modules:
        sys.modules.pop(name, None)


@pytest.fixture
def using(household):
    return lambda model: Voxken(household.settings.home, settings={"model": model})


def test_an_engine_with_no_word_times_serves_several_voices(using):
    with using("sphinx") as voice:
        turn = voice.turn(joined([LINDA, silence(0.3), JOHN]))
        with pytest.raises(InvalidInput, match="no language 'ko'"):
            voice.turn(LINDA, language="ko")
    linda, john = turn.segments
    assert (linda.speaker, john.speaker) == ("Linda", "John")
    assert ("living room" in linda.text, "weather" in john.text) == (True, True)
    assert linda.end <= LINDA.seconds + 0.3 <= john.start + 0.3
    assert all(a.span.end <= b.span.start + 0.02 for a, b in pairwise(linda.words))


def test_an_engines_own_word_times_are_kept(using, household):
    with using("timed") as voice:
        last = voice.transcribe(joined([silence(2), LINDA])).segments[-1].words[-1]
    whispers = household.transcribe(LINDA).segments[-1].words[-1]
    assert last.text == " room"
    assert last.span.start == pytest.approx(2 + whispers.span.start, abs=0.15)


def test_an_engine_gets_its_model_and_no_more_than_its_window(using):
    with using("counting:はい") as voice:
        (segment,) = voice.transcribe(JOHN.cut(Span(0, 2.6)), language="ja").segments
    assert [word.text for word in segment.words] == ["は", "い"] * 2


def test_a_faulty_engine_is_named_and_the_speaker_still_is(using, sources):
    with using("careless") as voice:
        turn = voice.turn(LINDA)
    assert turn.speaker.name == "Linda"
    assert "'careless' gave a str" in turn.stt_failure.message
    with pytest.raises(ModelError, match=r"'incomplete'.*transcribe"):
        prepare("incomplete", sources)
