"""Each job on a small input and a large one, through each interface that has it."""

import os
import subprocess
import sys
import wave
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from clients import realtime
from corpus import audio_of, by_speaker, clips, reading, seconds_of, size_and_parts, spread
from figures import bullets, publish, table
from serving import served, wav
from sounds import silence
from timing import THREADS, five_people, household, race, seconds_and_peak_mib, timed
from turns import SETS

from voxken import Profile, Voxken
from voxken.audio.pcm import pcm16
from voxken.core.audio import SAMPLE_RATE, Audio, Span, joined, unit
from voxken.interfaces.transcripts import as_srt

WAKE = "hey robot"


class Jobs:
    """A job gives its name, a small and a large input with their sizes, and its interfaces."""

    def __init__(self, voice, server, sized):
        self.voice, self.server, self.sized = voice, server, sized
        self.home = Path(voice.settings.home)
        self.people = by_speaker(clips("english", "enrol", "test"))
        self.member = five_people()[0][0]
        # From one chapter: short clips from several sittings can be refused as several people's.
        chapters = groupby(clips("english", "enrol", "test"), lambda c: c.path.stem.split("-")[:2])
        self.guest = max(
            (list(own) for _, own in chapters), key=lambda own: sum(map(seconds_of, own))
        )

    def talk_of(self, own):
        return joined(map(audio_of, own))

    def saved(self, audio):
        (path := Path(mkdtemp(dir=self.home), "a.wav")).write_bytes(wav(audio))
        return path

    def recordings(self, audio, *lengths):
        return {f"{n} s": (n, self.saved(audio.cut(Span(0, n)))) for n in lengths}

    def pieces(self, own, *counts):
        """Files of 2 s."""
        talk = self.talk_of(own)
        files = [self.saved(talk.cut(Span(2 * n, 2 * n + 2))) for n in range(max(counts))]
        return {f"{count} files": (count, files[:count]) for count in counts}

    def post(self, route, files, **fields):
        parts = [("file", path.read_bytes()) for path in np.atleast_1d(files)]
        answer = self.server.http.post(route, files=parts, data=fields, headers=self.server.key)
        assert '"ok":false' not in answer.raise_for_status().text

    def command(self, *words):
        line = [sys.executable, "-m", "voxken", *map(str, words)]
        own = os.environ | {"VOXKEN_HOME": str(self.home)}
        subprocess.run(line, env=own, capture_output=True, check=True)

    def listen(self, path, **options):
        with self.voice.stream(realtime=False, partials=False, language="en", **options) as stream:
            stream.push(samples_in(path))
            stream.end()
            list(stream)

    def listen_over_realtime(self, path):
        with realtime(self.server.port, Audio(samples_in(path)), "en") as commit:
            assert commit()

    def hearing(self):
        voice, long = self.voice, max(20, self.sized(60))
        alone = self.recordings(self.talk_of(self.people[self.member]), 10, long)
        several = self.recordings(reading(40)[0], 15, long)
        yield "`identify`", alone, (
            voice.identify,
            partial(self.post, "/v1/identify"),
            partial(self.command, "identify"),
        )  # fmt: skip
        turn = (
            partial(voice.turn, language="en"),
            partial(self.post, "/v1/turns", language="en"),
            partial(self.command, "turn", "--language", "en"),
        )
        yield "A turn, one voice", alone, turn
        yield "A turn, several voices", several, turn
        yield "Subtitles", several, (
            lambda path: as_srt(voice.transcribe(path, language="en"), ""),
            partial(self.post, "/v1/audio/transcriptions", language="en", response_format="srt"),
            partial(self.command, "transcribe", "--language", "en", "--format", "srt"),
        )  # fmt: skip
        listen = partial(self.command, "listen", "--language", "en")
        yield "A stream, fed at full speed", several, (
            self.listen,
            self.listen_over_realtime,
            partial(listen, "--input"),
        )  # fmt: skip
        yield "The same, with a wake phrase", several, (
            partial(self.listen, wake=WAKE),
            None,
            partial(listen, "--wake", WAKE, "--input"),
        )  # fmt: skip

    def enrolling(self):
        voice, large = self.voice, max(20, self.sized(60))
        enrol = (
            partial(voice.enroll, "Guest", replace=True),
            None,
            lambda files: self.command("enroll", "Guest", *np.atleast_1d(files), "--replace"),
        )
        yield "Enrol from clips of 2 s", self.pieces(self.guest, 16, large), enrol
        talk = self.talk_of(self.guest)
        yield "Enrol from one recording", self.recordings(talk, 45, int(talk.seconds)), enrol
        sets = [clip.path for clip in self.guest[:5]]

        def afresh(add):
            """A recording that a profile already holds would be refused."""

            def run(files):
                voice.enroll("Guest", sets, replace=True)
                return timed(add, files)

            return run

        adding = (
            partial(voice.enroll, "Guest", add=True),
            partial(self.post, "/v1/profiles/Guest/recordings"),
            lambda files: self.command("enroll", "Guest", "--add", *files),
        )
        files = self.pieces(self.guest[5:], 2, large // 2)
        yield "`--add`, clips of 2 s", files, [*map(afresh, adding)]

    def moving(self):
        voice, exports = self.voice, {}
        for own in (self.guest[:5], self.guest[: max(6, self.sized(25))]):
            voice.enroll("Guest", [clip.path for clip in own], replace=True)
            folder = voice.profiles.export("Guest", mkdtemp(dir=self.home))
            exports[f"{len(own)} sets"] = self.talk_of(own).seconds, folder
        import_ = partial(voice.profiles.import_, replace=True)
        yield "Import a person", exports, (
            import_,
            None,
            partial(self.command, "profiles", "import", "--replace"),
        )  # fmt: skip

        def once_imported(export):
            return lambda folder: import_(folder) and timed(export, mkdtemp(dir=self.home))

        yield "Export a person", exports, (
            once_imported(partial(voice.profiles.export, "Guest")),
            None,
            once_imported(lambda folder: self.command("profiles", "export", folder, "Guest")),
        )  # fmt: skip


def samples_in(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(-1), "<i2") / np.float32(32768)


def row_of(job, inputs, interfaces):
    (small_size, small), (large_size, large) = inputs.values()
    runs = race(dict(enumerate(interfaces)), [small, large])
    seconds = [[each.seconds for _, each in own.values()] for own in runs.values()]
    growth = seconds[0][1] / seconds[0][0] / (large_size / small_size)
    cells = ("; ".join(f"{1000 * each:.0f}" for each in pair) for pair in seconds)
    print(*(row := (job, "; ".join(inputs), *cells, f"{growth:.1f}")), sep=" | ", flush=True)
    return row


def long_recordings(voice, sized):
    path, samples, costs = Path(voice.settings.home, "long.wav"), reading(1000)[0].samples, []
    for minutes in (sized(2), sized(20)):
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes(pcm16(np.resize(samples, minutes * 60 * SAMPLE_RATE)))
        seconds, peak = seconds_and_peak_mib(voice, "transcribe", [path])
        costs.append(f"{seconds:.1f} s and {peak:.0f} MiB for {minutes} minutes")
    return f"`transcribe` takes {', and '.join(costs)}."


def many_profiles(voice, sized):
    random, space = np.random.default_rng(4), voice._wiring().backend().maker.space_id
    with TemporaryDirectory() as home, Voxken(home, THREADS) as crowded:
        for n in range(count := sized(1000)):
            reference = unit(random.standard_normal(192, np.float32))
            person = Profile(f"{n:08x}", f"person {n}")
            crowded.store.create(person, [silence(0.1)], space, reference)
        turns = [audio_of(clip) for clip in spread(SETS["English"], sized(50))]
        runs = race({"few": voice.turn, "many": crowded.turn}, turns, warm_up=turns[0])
    return (
        f"With {count:,} profiles a short turn takes {runs['many'].ms():.0f} ms, against "
        f"{runs['few'].ms():.0f} ms with {len(voice.profiles.list())}."
    )


if __name__ == "__main__":
    size, parts = size_and_parts(
        __doc__, long_recordings, many_profiles, Jobs.hearing, Jobs.enrolling, Jobs.moving
    )
    rows, notes = [], []
    with household() as opened, served(opened.settings.home) as serving:
        jobs = Jobs(opened, serving, size)
        for part in parts:
            if part in (long_recordings, many_profiles):
                notes.append(part(opened, size))
            else:
                rows += [row_of(*job) for job in part(jobs)]
    header = "Job", "Small; large input", "Library ms", "Server ms", "Command ms", "Growth"
    publish("scale", table(header, rows), bullets(*notes))
