"""A whole turn beside other Whispers, each followed by CAM++: interleaved, warm, five enrolled."""

import argparse

import numpy as np
from chart import bar_chart
from corpus import audio_of, clips, dev_other, error_percent, seconds_of, spread
from figures import (
    bullets,
    has_int8_dot_product,
    processor,
    publish,
    publish_file,
    publish_inline,
    table,
)
from peers import Campplus, FasterWhisper, installed, skipped
from rivals import RIVALS
from timing import (
    error_gap,
    errors,
    five_people,
    household,
    ms,
    race,
    ratio,
    seconds_and_peak_mib,
)


def lasting(chosen, least, most):
    return [clip for clip in chosen if least <= seconds_of(clip) < most]


SETS = {
    "English": lasting(dev_other(), 0, 6),
    "Korean": lasting(clips("korean", "test"), 0, 6),
    "words": clips("commands", "test"),
    "long": lasting(dev_other(), 10, 30),
}
PEER, EVERY = "faster-whisper", 1000
# How many clips each row takes. The peer takes most of the time, so only the rows whose errors
# matter most take every clip.
ROWS = {
    ("base", "English", "given"): EVERY,
    ("base", "Korean", "given"): EVERY,
    ("base", "words", "given"): 40,
    ("base", "long", "given"): EVERY,
    ("base", "English", "detected"): 24,
    ("base", "Korean", "detected"): 24,
    ("small", "English", "given"): 40,
    ("small", "Korean", "given"): 20,
    ("small", "long", "given"): 6,
}
RIVAL_CLIPS = {"English": 20, "Korean": 8, "long": 6}
MEMORY_TURNS = {"base": 370, "small": 40}


def measure(voice, rows, has_rivals):
    model, embed = voice.settings.model, Campplus()
    references = [np.mean([embed(a.samples) for a in sets], axis=0) for _, sets in five_people()]
    whispers = {name: installed(name, make) for name, make in RIVALS.items() if has_rivals}
    whispers[PEER] = installed(PEER, FasterWhisper, model)

    def with_speaker(whisper):
        def run(samples, language):
            np.dot(references, embed(samples)).argmax()
            return whisper(samples, language)

        return run

    def ours(**options):
        return lambda samples, code: voice.turn(samples, 16_000, language=code, **options).text

    runners = {name: whisper and with_speaker(whisper) for name, whisper in whispers.items()}
    runners |= {"voxken": ours(), "serial": ours(serial=True)}
    for run in filter(None, runners.values()):
        run(audio_of(SETS["English"][0]).samples, "en")

    def on_clips(run, mode):
        return lambda clip: run(audio_of(clip).samples, clip.language if mode == "given" else None)

    for (_, name, mode), count in rows.items():
        fewer = dict.fromkeys(RIVALS, RIVAL_CLIPS.get(name, 0) * (mode == "given"))
        if (name, mode) == ("long", "given"):
            fewer["OpenVINO GenAI"] = 32  # the nearest rival there
        fewer["serial"] = 6 if name == "long" else 20
        own = {label: run and on_clips(run, mode) for label, run in runners.items()}
        runs = race(own, spread(SETS[name], count), fewer)
        print(*row_of((model, name, mode), runs), sep=" | ", flush=True)
        yield (model, name, mode), runs


def row_of(key, runs):
    peer, own = runs[PEER], runs["voxken"]
    times = [(f"{ms(peer, p)} / {ms(own, p)}", ratio(peer, own, p)) for p in (50, 95)]
    accuracy = f"{errors(peer)} / {errors(own)}", error_gap(own, peer)
    return *key, len(own), *times[0], *times[1], *accuracy, ratio(runs["serial"], own)


def notes_on(voice, most):
    model, noises = voice.settings.model, spread(clips("noise", "noise"), most)
    short = spread(SETS["English"] + SETS["Korean"], min(most, MEMORY_TURNS[model]))
    long = spread(SETS["long"], min(most, 20 if model == "base" else 6))
    peaks = [seconds_and_peak_mib(voice, "turn", [c.path for c in own])[1] for own in (short, long)]
    yield (
        f"With `{model}`, memory peaks at {peaks[0]:.0f} MiB over {len(short)} short turns, "
        f"and at {peaks[1]:.0f} MiB over {len(long)} long ones."
    )
    if model == "base":
        publish_inline("turn-mib", f"{peaks[0]:.0f}")
        noisy = sum(bool(voice.turn(clip.path).text) for clip in noises)
        yield f"Of {len(noises)} clips of noise and music, {noisy} gave text."


def publish_turns(results, notes):
    header = "Model", "Clips", "Language", "n", "P50 ms", "Ratio", "P95 ms", "Ratio", "Errors %"
    turns = table([*header, "Gap", "`--serial`"], [row_of(*each) for each in results.items()])
    publish("turns", turns, bullets(*notes), skipped(PEER))
    if not has_int8_dot_product():
        publish("turns-without-vnni", turns)
    rows = []
    for (_, name, _), runs in results.items():
        for rival in filter(runs.get, RIVALS):
            theirs, own = runs[rival], runs["voxken"].beside(runs[rival])
            pairs = [f"{cell(theirs)} / {cell(own)}" for cell in (ms, errors)]
            rows.append((name, rival, len(own), pairs[0], ratio(theirs, own), pairs[1]))
    header = "Clips", "Runner", "n", "P50 ms", "Ratio", "Errors %"
    publish("rivals", table(header, rows), skipped(*RIVALS))


def publish_headlines(results):
    english, korean, long = (results["base", name, "given"] for name in RIVAL_CLIPS)
    for name, runs in (("english", english), ("korean", korean)):
        publish_inline(f"{name}-ms", ms(runs["voxken"]))
        publish_inline(f"{name}-ratio", ratio(runs[PEER], runs["voxken"]))
        publish_inline(f"{name}-errors", errors(runs["voxken"]))
        publish_inline(f"{name}-peer-errors", errors(runs[PEER]))
    publish_inline("long-ratio", ratio(long[PEER], long["voxken"]))
    publish_inline("processor", processor())
    if ("small", "Korean", "given") in results:
        publish_slowdown_of_small()
    publish_file("docs/images/peers.svg", chart_of(english))


def publish_slowdown_of_small():
    """From a race of its own, since the machine drifts between one model's rows and the other's."""
    chosen = list(map(audio_of, spread(SETS["Korean"], 20)))
    with household(model="base") as base, household(model="small") as small:
        runs = race({"base": base.turn, "small": small.turn}, chosen, warm_up=chosen[0])
    publish_inline("small-slowdown", ratio(runs["small"], runs["base"]).removesuffix("x"))


def chart_of(runs):
    bars = {"voxken": (1.0, "1.0x")}
    for name in filter(runs.get, [PEER, *RIVALS]):
        own = runs["voxken"].beside(runs[name])
        theirs, ours = (error_percent(each.inputs, each.results) for each in (runs[name], own))
        caption = ratio(runs[name], own) + ", with more errors" * bool(theirs > 1.2 * ours)
        bars[name] = runs[name].ms() / own.ms(), caption
    return bar_chart(
        "Time for one short English turn and its speaker, as a multiple of voxken's",
        dict(sorted(bars.items(), key=lambda bar: bar[1])),
        f"Medians. Whisper base at 8 bits and CAM++, on {processor()}",
    )


def main(arguments):
    results, notes = {}, []
    for model in arguments.models:
        rows = {
            key: arguments.clips or count
            for key, count in ROWS.items()
            if key[0] == model and key[1] in arguments.sets and key[2] in arguments.modes
        }
        with household(model=model, speaker_model="campplus") as voice:
            results |= measure(voice, rows, model == "base" and arguments.rivals)
            notes += notes_on(voice, arguments.clips or EVERY)
    publish_turns(results, notes)
    if all(results.get(("base", name, "given"), {}).get(PEER) for name in RIVAL_CLIPS):
        publish_headlines(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["base", "small"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--modes", nargs="+", default=["given", "detected"])
    parser.add_argument("--clips", type=int, help="at most, from each set")
    parser.add_argument("--rivals", action=argparse.BooleanOptionalAction, default=True)
    main(parser.parse_args())
