"""The installed command, run as a user runs it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import av
import huggingface_hub.constants
import pytest
from sounds import encoded, fan, load, silence, turn_of

from voxken import Rejection, Settings, advice
from voxken.audio import samples
from voxken.audio.resample import frame_of
from voxken.core.audio import joined
from voxken.runtime.cache import Cache

LINDA, JOHN, CORI = map(samples.turn, ("linda", "john", "cori"))


@pytest.fixture
def run(tmp_path):
    def run(*arguments, status=0, stdin=b"", fault=None, **environment):
        """`fault` is Python that runs first."""
        program = [Path(sys.executable).with_name("voxken")]
        if fault:
            program = [sys.executable, "-c", f"{fault}\nimport voxken.__main__"]
        command = [*program, *map(str, arguments)]
        environment = os.environ | {"VOXKEN_HOME": str(tmp_path / "home")} | environment
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        if "--json" in arguments:
            done.lines = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return run


def manifest(folder, rows):
    (path := folder / "clips.tsv").write_text(
        "path\tspeaker\tlanguage\ttext\trole\n"
        + "".join("\t".join(map(str, r)) + "\n" for r in rows)
    )
    return path


@pytest.mark.parametrize("model", ["campplus", "ge2e"])
def test_the_demo_names_two_voices_and_not_the_stranger(run, model, tmp_path):
    turns = run("demo", "--json", "--speaker-model", model).lines
    assert [turn["speaker"]["name"] for turn in turns] == ["Linda", "John", None]
    assert not (tmp_path / "home").exists()


def test_a_person_from_enrolment_to_being_forgotten(run, tmp_path):
    [enrolled] = run("enroll", "민아", *samples.enrolment("linda"), "--json").lines
    assert enrolled.items() >= {"ok": True, "code": None, "name": "민아"}.items()
    run("profiles", "update", "민아", "--spoken", "en=Meena", "--attribute", "role=owner")
    assert run("profiles", "list", "--json").lines[0]["spoken_names"] == {
        "en": "Meena",
        "ko": "민아",
    }

    [turn] = run("turn", "-", "--json", stdin=encoded(turn_of("linda"), "ipod", "aac")).lines
    assert {"text", "language", "duration", "speaker", "timings_ms", "errors"} <= turn.keys()
    assert {"stt", "speaker", "join"} <= turn["timings_ms"].keys()
    expected = {"status": "identified", "name": "민아", "model": "campplus", "provider": "cpu"}
    assert turn["speaker"].items() >= expected.items()
    assert turn["speaker"]["attributes"] == {"role": "owner"}
    assert run("transcribe", LINDA).stdout.startswith("[00:00:00] 민아: Turn off")

    run("profiles", "rename", enrolled["voice_id"], "[b]Sora")
    assert "[b]Sora" in run("profiles", "list").stdout
    assert "Meena" in run("profiles", "list").stdout
    run("profiles", "export", tmp_path / "backup")
    assert "--yes" in run("profiles", "forget", "[b]sora", status=1).stderr
    run("profiles", "forget", "[b]sora", "--yes")
    assert run("profiles", "list", "--json").lines == []
    [back] = run("profiles", "import", tmp_path / "backup", "--json").lines
    assert (back["voice_id"], back["name"]) == (enrolled["voice_id"], "[b]Sora")


def test_a_bad_file_is_reported_and_the_rest_still_run(run, tmp_path):
    (tmp_path / "empty.wav").touch()
    done = run(
        "turn", LINDA, tmp_path / "empty.wav", tmp_path, JOHN, "--json", "--serial", status=1
    )
    assert [turn["file"] for turn in done.lines] == [str(LINDA), str(JOHN)]
    assert len(done.stderr.splitlines()) == 2
    assert "empty.wav: the file is empty" in done.stderr


def test_refusals_give_a_code_and_advice(run, tmp_path):
    (noise := tmp_path / "fan.wav").write_bytes(encoded(fan(5), "wav", "pcm_s16le"))
    sets = samples.enrolment("john")
    good, bad = run("check", sets[0], noise, "--json", status=1).lines
    assert (good["ok"], good["code"], bad["code"]) == (True, None, "NO_SPEECH")
    assert good["measures"]["snr_db"] > 5
    done = run("enroll", "John", *sets[:4], noise, "--json", "--language", "ko", status=1)
    assert (done.lines[0]["ok"], done.lines[0]["code"]) == (False, "NO_SPEECH")
    assert "fan.wav" in done.stderr
    assert advice(Rejection.NO_SPEECH, "ko") in done.stderr


def test_wrong_usage_exits_2_and_a_wrong_setting_is_named(run, tmp_path):
    run("turn", status=2)
    assert "'threads'" in run("turn", LINDA, status=1, VOXKEN_THREADS="many").stderr
    (tmp_path / "home").mkdir()
    (tmp_path / "home/settings.toml").write_text('modle = "tiny"')
    assert "'modle'" in run("turn", LINDA, status=1).stderr


def test_cached_models_need_no_network(run, household):
    run("models", "fetch")
    assert "lights" in run("turn", LINDA, HF_HUB_OFFLINE="1", PIP_NO_INDEX="1").stdout
    assert {m["name"] for m in run("models", "list", "--json").lines if m["path"]} >= {
        "base",
        "silero",
    }
    assert all(model["ok"] for model in run("models", "verify", "--json").lines)


def test_the_model_runtime_keeps_no_telemetry(run, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    own = {"VOXKEN_CACHE": str(Settings().cache), "HF_HOME": huggingface_hub.constants.HF_HOME}
    run("turn", LINDA, HOME=str(tmp_path), XDG_CACHE_HOME=str(tmp_path), CI="", **own)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize("arguments", [["--help"], ["profiles", "list"]])
def test_light_commands_load_no_model_runtime(run, arguments):
    imported = run(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "voxken" in imported
    assert "onnxruntime" not in imported


def test_doctor_and_bench_describe_this_machine(run):
    findings = {line["check"]: line["detail"] for line in run("doctor", "--json").lines}
    assert "campplus on cpu, built-in thresholds" in findings["speaker"]
    assert "FAILED" in run("doctor", "--speaker-model", "absent", status=1).stdout
    modes = run("bench", "--rounds", "1", "--json").lines
    assert [mode["mode"] for mode in modes] == ["parallel", "serial"]
    assert modes[0]["timings_ms"]["join"].keys() == {"p50", "p95"}


def test_identify_says_who_and_why(run, household):
    home = {"VOXKEN_HOME": str(household.settings.home)}
    linda, cori = run("identify", LINDA, CORI, "--json", **home).lines
    assert (linda["name"], cori["status"], "explanation" in cori) == ("Linda", "unknown", False)
    shown = run("turn", CORI, "--explain", **home).stdout
    assert all(part in shown for part in ("a name needs a score of 0.", "Linda: score", "enrol"))


def test_eval_counts_errors_and_writes_one_page(run, tmp_path):
    rows = [(path, n, "en", "", "enrol") for n in samples.ENROLLED for path in samples.enrolment(n)]
    rows += [
        (LINDA, "linda", "en", "turn off the lights in the dining room", "test"),
        (JOHN, "linda", "en", "", "test"),  # mislabelled, so it counts as a confusion
        (CORI, "", "en", "", "stranger"),
    ]
    table = manifest(tmp_path, rows).rename(tmp_path / "<script>.tsv")
    options = "--json", "--cut", "1", "--by", "Role", "--report", tmp_path / "out"
    overall, *others = run("eval", table, *options).lines
    measures = ("wer", "text_wer", "strangers_named", "owners_missed", "owners_confused")
    assert [overall[name]["value"] for name in measures] == [1 / 8, 1 / 8, 0, 0, 0.5]
    by_role = [(row["by"]["role"], row["clips"]) for row in others if "by" in row]
    assert by_role[:2] == [("stranger", 1), ("test", 2)]
    assert "only path, speaker" in run("eval", table, "--by", "session", status=1).stderr
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("<svg") == 2
    assert not any(outside in page for outside in ("<script", "<link", "src="))
    assert "too little data" in run("calibrate", table, status=1).stderr


def test_calibration_is_stored_for_its_own_space_and_can_be_reset(run, corpus, tmp_path):
    long_enough = [clip for clip in corpus("korean", "test") if 3 < load(clip.path).seconds < 4.5]
    clips = corpus("korean", "enrol") + long_enough[::2]
    table = manifest(tmp_path, [(c.path, c.speaker, c.language, "", c.role) for c in clips])
    [fitted] = run("calibrate", table, "--far", "0.05", "--json", "--model", "tiny").lines
    assert all(0.3 < bar < 0.6 for bar in fitted["thresholds"].values())
    assert "your thresholds" in run("doctor").stdout
    assert "built-in" in run("doctor", "--speaker-model", "ge2e").stdout
    run("calibrate", "--reset")
    assert "built-in" in run("doctor").stdout


def test_say_writes_what_it_reports(run, tmp_path):
    done = run("say", "Close the **window**.", "-o", path := tmp_path / "out.opus", "--json")
    assert (done.lines[0]["engine"], done.lines[0]["spoken_text"]) == (
        "kokoro",
        "Close the window.",
    )
    assert "window" in run("turn", path).stdout
    raw = ("-o", tmp_path / "out.pcm", "--rate", 48_000, "--channels", 2, "--json")
    seconds = run("say", "-", *raw, stdin=b"Close the window.").lines[0]["duration"]
    assert (tmp_path / "out.pcm").stat().st_size == pytest.approx(seconds * 192_000, rel=0.01)


def test_a_failed_say_leaves_the_old_file(run, tmp_path):
    (path := tmp_path / "out.wav").write_text("old")
    assert "cannot speak 'th'" in run("say", "สวัสดี", "-o", path, status=1).stderr
    assert "no text" in run("say", "", "-o", path, status=1).stderr
    assert [each.read_text() for each in tmp_path.glob("*.*")] == ["old"]


def test_listen_takes_a_file_a_piped_container_and_raw_pcm(run, tmp_path):
    audio = joined([turn_of("john"), silence(1), turn_of("cori")])
    (path := tmp_path / "talk.wav").write_bytes(wav := encoded(audio, "wav", "pcm_s16le"))
    for arguments, stdin in (([path], b""), (["-"], wav), (["-", "--rate", 16_000], wav[78:])):
        first, second = run("listen", "--json", "--input", *arguments, stdin=stdin).lines
        assert ("weather" in first["text"], "door" in second["text"]) == (True, True)
        assert first["start"] < first["end"] < second["start"] < 4 < second["end"]
    assert "not audio" in run("listen", "--input", __file__, status=1).stderr


def test_listen_answers_each_turn_of_a_file(run, tmp_path):
    replies = tmp_path / "replies.wav"
    done = run("listen", "--input", JOHN, "--reply", "echo It will rain.", "-o", replies, "--json")
    assert len(done.lines) == 1
    assert "rain" in run("turn", replies).stdout


BROKEN_LANE = """
from voxken.engines.speaker.fbank.embedder import FbankEmbedder
FbankEmbedder.voiceprint = lambda *_: {}["private"]
"""


def test_listen_with_a_broken_lane_keeps_the_words_and_exits_1(run, household):
    home = {"VOXKEN_HOME": str(household.settings.home)}
    done = run("listen", "--input", JOHN, "--verbose", status=1, fault=BROKEN_LANE, **home)
    assert "weather" in done.stdout
    assert "1 of the turns failed" in done.stderr
    assert re.search(r"KeyError at voxken/\w+/\w+\.py:\d+", done.stderr)


def test_transcribe_says_which_track_it_used_and_takes_another(run, tmp_path):
    with av.open(path := tmp_path / "film.mka", "w") as file:
        tracks = [file.add_stream("pcm_s16le", rate=16_000, layout="mono") for _ in range(3)]
        for track, audio in zip(
            tracks, (silence(1), turn_of("linda"), turn_of("john")), strict=True
        ):
            file.mux(track.encode(frame_of(audio.samples, 16_000)) + track.encode(None))
    done = run("transcribe", path, "--json")
    assert ("lights" in done.stdout, "track 2 of 3" in done.stderr) == (True, True)
    assert "track 2 of 3" in done.lines[0]["warnings"][0]
    assert "weather" in run("transcribe", path, "--track", 3).stdout


def test_a_fault_shows_its_place_and_with_verbose_its_stack(run):
    fault = "import voxken.store.profiles as p; p.connect = lambda *_, **__: {}['pri' + 'vate']"
    plain = run("profiles", "list", status=1, fault=fault).stderr
    assert re.search(r"KeyError at voxken/store/profiles\.py:\d+", plain)
    for arguments in (["--verbose", "profiles", "list"], ["profiles", "list", "--verbose"]):
        verbose = run(*arguments, status=1, fault=fault).stderr
        assert ("in _open" in verbose, "in _open" in plain) == (True, False)
        assert "private" not in plain + verbose


@pytest.mark.parametrize("command", [["models", "verify"], ["doctor"]])
def test_a_damaged_converted_model_is_reported_and_discarded(run, command, tmp_path):
    cache = Cache(tmp_path / "cache")
    folder = cache.built("graphs", lambda folder: (folder / "weights").write_text("1234"))
    (folder / "weights").write_text("12")
    # Without models, so that the rest is quick.
    bare = {"VOXKEN_MODELS": "", "HF_HUB_CACHE": str(tmp_path), "VOXKEN_CACHE": str(cache.root)}
    done = run(*command, status=1, HF_HUB_OFFLINE="1", PIP_NO_INDEX="1", **bare)
    assert re.search("graphs: damaged|FAILED: damaged.*graphs", done.stdout)
    assert not folder.exists()
