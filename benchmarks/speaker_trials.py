"""Every kind of voice in every condition, measured once for each speaker model and then kept."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import audio_of, clips, spread

from voxken import Voxken
from voxken.evaluation.trials import Condition, members_of, run_speaker_trial, run_trial
from voxken.speakers.matching import Roster

# Embeddings, which stay out of the repository. Delete them when a model or a recipe changes.
KEPT = Path(__file__).parent.parent / ".speaker-trials"
KINDS = ("english", "korean", "accents", "children")
TELEPHONE = "telephone"
CLIPS_EACH = {"korean": 16, "english": 8}  # and 6 for the rest
FAR = ", room, noise at 15 dB"
SCENES = 4


@dataclass
class Gathered:
    roster: Roster  # empty; it gives the space
    members: list
    trials: list
    scenes: list  # for each, trials that share one room and one noise
    rooms: tuple  # the member and the trials of `korean_rooms`


def gathered(model, share=1.0):
    """`share` of each speaker's clips are used. Only CAM++ is run through the whole turn."""
    path = KEPT / f"{Path(model).stem}-{share:g}.pickle"
    if not path.exists():
        with (
            TemporaryDirectory() as home,
            Voxken(home, settings={"speaker_model": model}) as voxken,
        ):
            result = _gather(voxken.inspector(), model == "campplus", share)
        KEPT.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(result))
    return pickle.loads(path.read_bytes())


def _gather(inspector, through_turn, share):
    rooms = [audio_of(clip) for clip in clips("rooms", "room")]
    noises = [audio_of(clip) for clip in clips("noise", "noise")]
    result = Gathered(inspector.roster(), [], [], [[] for _ in range(SCENES)], ())

    def trials(chosen, condition, group, *, is_reported=False):
        run = run_trial if through_turn and is_reported else run_speaker_trial
        ran = (run(inspector, clip, condition) for clip in chosen)
        return [replace(trial, group=group) for trial in ran if trial]

    for kind in KINDS:
        people = {}
        for clip in clips(kind, "test", "stranger"):
            people.setdefault(clip.speaker, []).append(clip)
        for telephone in (False, True):
            group = f"{kind} {TELEPHONE}" if telephone else kind
            # Half of the two large sets is enough for the telephone.
            speakers = list(people)[:: 2 if telephone and kind not in CLIPS_EACH else 1]
            enrolling = [clip for clip in clips(kind, "enrol") if clip.speaker in speakers]
            members = members_of(inspector, enrolling, telephone=telephone)
            result.members += [replace(member, group=group) for member in members]
            count = round(share * CLIPS_EACH.get(kind, 6))
            short = [clip for speaker in speakers for clip in spread(people[speaker], count)]
            long = [clip for speaker in speakers for clip in _longest(people[speaker], count)]
            for cut, chosen in ((3, long), (1, short)):
                near = Condition(cut, telephone=telephone)
                far = replace(near, rooms=rooms, noises=noises)
                result.trials += trials(chosen, near, group, is_reported=True)
                result.trials += trials(chosen[:: 1 + telephone], far, group, is_reported=True)
            result.trials += trials(short[::2], Condition(0.6, telephone=telephone), group)
            print(f"measured {group}", flush=True)
        for number, scene in enumerate(result.scenes):
            place = rooms[2 * number :][:1], noises[number * len(noises) // SCENES + 3 :][:1]
            for speaker in list(people)[number % 2 :: 1 if kind == "korean" else 2]:
                if len(own := people[speaker]) > 3:
                    first = _longest(own, SCENES)[number]
                    answers = [clip for clip in own[number:] + own if clip != first][:2]
                    scene += trials([first], Condition(3, *place), kind)
                    scene += trials(answers, Condition(1, *place), kind)
    result.rooms = (
        members_of(inspector, clips("korean_rooms", "enrol"))[0],
        trials(clips("korean_rooms", "test"), Condition(), "korean", is_reported=True),
    )
    return result


def _longest(own, count):
    return sorted(own, key=lambda clip: -float(clip.cells["seconds"]))[:count]
