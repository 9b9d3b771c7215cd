"""Several voices: a stranger beside the owner, diarization beside its peer, counts, subtitles."""

from tempfile import TemporaryDirectory

import numpy as np
from corpus import FOLDERS, audio_of, by_speaker, clips, enrolment_sets, size_and_parts, trimmed
from figures import bullets, publish
from peers import THREADS, installed, sherpa_diarizer, skipped
from sounds import silence

from voxken import Voxken
from voxken.core.audio import Span, joined
from voxken.evaluation.diarization_error import read_rttm, wrong_and_spoken_seconds
from voxken.evaluation.text_errors import units
from voxken.interfaces.subtitles import cues_of

PEER = "sherpa-onnx"
SHERPA_THRESHOLDS = (0.5, 0.7, 0.9)  # its default, and others; the best one counts


def listed(items):
    return ", ".join(map(str, items))


def is_only(text, owner, stranger):
    """The owner's words mostly, and no run of words that only the stranger said."""
    language, size = owner.language, 3 if owner.language == "ko" else 2
    heard, own, other = (units(t, language) for t in (text, owner.text, stranger.text))
    runs = [{tuple(u[n : n + size]) for n in range(len(u) - size + 1)} for u in (heard, own, other)]
    return not (runs[0] & runs[2]) - runs[1] and 0.6 <= len(heard) / len(own) <= 1.4


def interruptions(voice, sized):
    random, trials = np.random.default_rng(2), sized(100)
    for language, folder in FOLDERS.items():
        people = dict(list(enrolment_sets(language).items())[2:7])
        names = [voice.enroll(name, sets).name for name, sets in people.items()]
        usable = [c for c in clips(folder, "test") if c.text and 2 <= audio_of(c).seconds < 6]
        owners, strangers = (
            [c for c in usable if (c.speaker in people) == k] for k in (True, False)
        )
        right = 0
        for trial in range(trials):
            owner, stranger = random.choice(owners), random.choice(strangers)
            near, far = (trimmed(voice, audio_of(clip)) for clip in (owner, stranger))
            parts = [near, silence(0.2), far.scaled(near.rms / far.rms * 10**-0.5)]
            turn = voice.turn(joined(parts[:: 1 if trial % 2 else -1]))
            right += turn.speaker.name == owner.speaker and is_only(turn.text, owner, stranger)
        yield (
            f"Beside a stranger's sentence at -10 dB, the owner is named, with only their own "
            f"words, in {right} of {trials} {folder.title()} trials."
        )
        for name in names:
            voice.profiles.forget(name)


def meetings(voice, sized):
    def activity_of(diarizer, audio):
        segments = diarizer.process(audio.samples).sort_by_start_time()
        return [(Span(each.start, each.end), each.speaker) for each in segments]

    def error(activities):
        pairs = zip(truths, activities, strict=True)
        wrong, spoken = np.sum([wrong_and_spoken_seconds(*pair) for pair in pairs], axis=0)
        return 100 * wrong / spoken

    def people_in(activity):
        return len({who for _, who in activity})

    chosen = clips("conversations", "conversation")[: sized(6)]
    truths = [read_rttm(clip.path.with_suffix(".rttm")) for clip in chosen]
    free = [voice.transcribe(clip.path, language="en") for clip in chosen]
    told = [
        voice.transcribe(clip.path, language="en", speakers=people_in(truth))
        for clip, truth in zip(chosen, truths, strict=True)
    ]
    own, own_told = (error([each.activity for each in results]) for results in (free, told))
    yield (
        f"On {len(chosen)} AMI excerpts of 30 s, the diarization error with no collar is "
        f"{own:.1f}%, or {own_told:.1f}% when voxken is told the number of speakers."
    )
    diarizers = filter(None, (installed(PEER, sherpa_diarizer, t) for t in SHERPA_THRESHOLDS))
    if theirs := [error([activity_of(d, audio_of(clip)) for clip in chosen]) for d in diarizers]:
        yield f"sherpa-onnx has {min(theirs):.1f}% on them, at the best of three thresholds."
    yield (
        f"They have {listed(map(people_in, truths))} speakers, and voxken finds "
        f"{listed(people_in(each.activity) for each in free)}."
    )
    cues = [cue for each in free for cue in cues_of(each.segments)]
    seconds = [cue.span.seconds for cue in cues]
    yield (
        f"They give {len(cues)} subtitle cues, which last from {min(seconds):.1f} to "
        f"{max(seconds):.1f} s. The longest line has "
        f"{max(len(line) for cue in cues for line in cue.lines)} characters."
    )


def people_of(folder, random, is_wanted):
    people = by_speaker(filter(is_wanted, clips(folder, "enrol", "test")))
    return [people[name] for name in random.permutation(list(people))]


def other_children(voice, sized):
    random, minutes = np.random.default_rng(5), sized(60)
    people = people_of("children", random, lambda clip: int(clip.cells["session"][1:]) <= 9)
    for own in people[:5]:
        sets = [clip.path for clip in own if clip.role == "enrol"]
        voice.enroll(own[0].speaker, sets, different_person=True)
    talk = [audio_of(clip) for own in people[5:17] for clip in own]
    order = random.integers(
        len(talk), size=round(60 * minutes / np.mean([a.seconds for a in talk]))
    )
    segments = voice.transcribe(joined(talk[n] for n in order), language="en").segments
    named = sum(bool(segment.voice_id) for segment in segments)
    yield (
        f"In {minutes} minutes of talk by twelve children of 6 to 9, with five others enrolled, "
        f"{named} of {len(segments)} segments got a name."
    )


def counts(voice, sized):
    """Two to six people of one kind take four turns each."""
    random, kinds = np.random.default_rng(6), []
    for folder in ("english", "korean", "accents", "children"):
        found = []
        for count in (2, 4, 6):
            people = people_of(folder, random, lambda clip: clip.role == "test")[:count]
            turns = (audio_of(own[n]).cut(Span(0, 5)) for n in range(sized(4)) for own in people)
            audio = joined(part for turn in turns for part in (turn, silence(0.4)))
            found.append(len({who for _, who in voice.transcribe(audio).activity}))
        kinds.append(f"{listed(found)} in `{folder}`")
    yield f"Among 2, 4 and 6 people who take turns, it counts {'; '.join(kinds)}."


if __name__ == "__main__":
    size, parts = size_and_parts(__doc__, meetings, counts, other_children, interruptions)
    findings = []
    for part in parts:
        with TemporaryDirectory() as home, Voxken(home, THREADS) as opened:
            findings += part(opened, size)
    publish("recordings", bullets(*findings), skipped(PEER))
