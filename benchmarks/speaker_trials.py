"""Every kind of voice in every condition, measured once for each speaker model and then kept."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, by_speaker, clips, seconds_of, spread
from scipy.signal import butter, resample_poly, sosfilt

from voxken import Voxken
from voxken.core.audio import SAMPLE_RATE, Audio
from voxken.evaluation.trials import Condition, members_of, run_speaker_trial, run_trial
from voxken.speakers.augment import telephone_band
from voxken.speakers.cohort import KINDS
from voxken.speakers.matching import Roster

# Embeddings, which stay out of the repository. Delete them when a model or a recipe changes.
KEPT = Path(__file__).parent.parent / ".speaker-trials"
CLIPS_EACH = {"korean": 16, "english": 8}  # and 6 for the rest
FAR = ", room, noise at 15 dB"
SCENES = 4


def butterworth(audio):
    band = butter(8, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    return Audio(sosfilt(band, audio.samples).astype(np.float32))


def at_8_khz(audio, coded=lambda samples: samples):
    narrow = resample_poly(audio.samples, 1, 2)
    wide = resample_poly(coded(narrow * 0.5 / max(np.abs(narrow).max(), 1e-6)), 2, 1)
    return Audio((np.round(wide * 32767) / 32767).astype(np.float32))


def mu_law(samples):
    steps = np.round(np.log1p(255 * np.abs(samples)) / np.log(256) * 127)
    return np.sign(samples) * (256 ** (steps / 127) - 1) / 255


# Each pushes all voices its own way, so one does not stand for the others. With each is the share
# of clips that it gets.
CHANNELS = {
    "": (None, 1.0),
    "butterworth": (butterworth, 1.0),
    "brick-wall": (telephone_band, 0.5),
    "G.711": (lambda audio: at_8_khz(telephone_band(audio), mu_law), 0.5),
    "8kHz": (at_8_khz, 0.5),
}


@dataclass
class Gathered:
    roster: Roster  # empty; it gives the space
    members: list  # each one's group is a kind of voice, and then any channel
    trials: list
    scenes: list  # for each, trials that share one room and one noise
    rooms: tuple  # the member and the trials of `korean_rooms`


def channel_of(group):
    return group.partition(" ")[2]


def gathered(model, share=1.0):
    """`share` of each speaker's clips are used. Only CAM++ is run through the whole turn."""
    result, *others = (_kept(model, share, channel) for channel in CHANNELS)
    for other in others:
        result.members += other.members
        result.trials += other.trials
    return result


def _kept(model, share, channel):
    if Path(model).suffix and CHANNELS[channel][1] < 1:  # the quantised model is slow on a CPU
        model, share = "campplus", 1
    if not (path := KEPT / f"{Path(model).stem}-{share:g}-{channel}.pickle").exists():
        with (
            TemporaryDirectory() as home,
            Voxken(home, settings={"speaker_model": model}) as voxken,
        ):
            through_turn = model == "campplus" and CHANNELS[channel][1] == 1
            result = _gather(voxken.inspector(), through_turn, share, channel)
        KEPT.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(result))
    return pickle.loads(path.read_bytes())


def _gather(inspector, through_turn, share, channel):
    rooms = [audio_of(clip) for clip in clips("rooms", "room")]
    noises = [audio_of(clip) for clip in clips("noise", "noise")]
    result = Gathered(inspector.roster(), [], [], [[] for _ in range(SCENES)], ())
    line, own_share = CHANNELS[channel]

    def trials(chosen, condition, group, *, is_reported=False):
        run = run_trial if through_turn and is_reported else run_speaker_trial
        ran = (run(inspector, clip, condition) for clip in chosen)
        return [replace(trial, group=group) for trial in ran if trial]

    for kind in KINDS:
        people, group = by_speaker(clips(kind, "test", "stranger")), f"{kind} {channel}".strip()
        # Half of the two large sets is enough for a channel.
        speakers = list(people)[:: 2 if channel and kind not in CLIPS_EACH else 1]
        enrolling = [clip for clip in clips(kind, "enrol") if clip.speaker in speakers]
        result.members += [replace(m, group=group) for m in members_of(inspector, enrolling, line)]
        count = round(share * own_share * CLIPS_EACH.get(kind, 6))
        short = [clip for speaker in speakers for clip in spread(people[speaker], count)]
        long = [clip for speaker in speakers for clip in _longest(people[speaker], count)]
        for cut, chosen in ((3, long), (1, short)):
            near = Condition(cut, channel=line)
            far = replace(near, rooms=rooms, noises=noises)
            result.trials += trials(chosen, near, group, is_reported=True)
            result.trials += trials(chosen[:: 2 if channel else 1], far, group, is_reported=True)
        result.trials += trials(short[::2], Condition(0.6, channel=line), group)
        for number, scene in enumerate(() if channel else result.scenes):
            place = place_of(number)
            for speaker in speakers[number % 2 :: 1 if kind == "korean" else 2]:
                if len(own := people[speaker]) > 3:
                    first = _longest(own, SCENES)[number]
                    answers = [clip for clip in own[number:] + own if clip != first][:2]
                    scene += trials([first], Condition(3, *place), kind)
                    scene += trials(answers, Condition(1, *place), kind)
        print(f"measured {group}", flush=True)
    if not channel:
        result.rooms = (
            members_of(inspector, clips("korean_rooms", "enrol"))[0],
            trials(clips("korean_rooms", "test"), Condition(), "korean", is_reported=True),
        )
    return result


def place_of(scene):
    """One room and one noise."""
    rooms, noises = clips("rooms", "room"), clips("noise", "noise")
    return [audio_of(rooms[2 * scene])], [audio_of(noises[scene * len(noises) // SCENES + 3])]


def _longest(own, count):
    return sorted(own, key=lambda clip: -seconds_of(clip))[:count]
