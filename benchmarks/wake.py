"""How often a wake phrase is found, and how often other speech wakes it.

Typed phrases are spoken by synthetic voices. For real voices, a clip's opening words are its
phrase. The matching rules were tuned on `--half tuning`: other phrases, voices and speakers.
"""

import argparse
from collections import defaultdict
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, clips, print_row, spread

from voxken import Voxken
from voxken.audio import decode
from voxken.core.audio import Audio
from voxken.listening.wake import WakePhrases
from voxken.speakers.augment import from_afar

PHRASES = {
    "tuning": ["hey robot", "Jarvis", "okay Nabu", "hey voxken", "Alexa", "hello Biscuit"],
    "report": ["hey Mycroft", "computer", "okay Rhasspy", "hey Juniper", "Athena", "hi Gizmo"],
}
KOREAN_PHRASES = {
    "tuning": ["자비스", "헤이 카카오", "안녕 로봇"],
    "report": ["아리아", "하이 빅스비", "친구야 안녕"],
}
REQUESTS = {
    "en": ["{}.", "{}, what time is it?", "Turn on the light, {}.", "{} set a timer."],
    "ko": ["{}.", "{}, 지금 몇 시야?", "불 좀 켜 줘, {}.", "{} 음악 틀어 줘."],
}
PIPER = [f"en_US-{name}-medium" for name in "ljspeech john bryce kristin norman".split()]
PIPER += ["en_GB-cori-high"]
KOKORO = "af_heart am_michael bf_emma bm_george am_puck af_nova".split()
KOREAN_VOICES = "hf_alpha hf_beta hm_omega hm_psi".split()
CORPORA = "english", "korean", "korean_rooms", "accents", "children"


def half_of(items, half):
    return items[half == "report" :: 2]


def spoken(voice, text, language, engine, name):
    reply = voice.say(text, language=language, engine=engine, voice=name)
    samples = np.concatenate([chunk.samples for chunk in reply])
    return decode.load(np.pad(samples, reply.sample_rate // 3), reply.sample_rate, 60)


def typed(voice, half):
    """(kind, phrase, audio), with each phrase alone, before a request, and after one."""
    english = [("piper", name) for name in half_of(PIPER, half)]
    english += [("kokoro", name) for name in half_of(KOKORO, half)]
    korean = [("kokoro", name) for name in half_of(KOREAN_VOICES, half)] * 2
    for language, phrases, voices in ("en", PHRASES, english), ("ko", KOREAN_PHRASES, korean):
        for row, phrase in enumerate(phrases[half]):
            for column, (engine, name) in enumerate(voices):
                text = REQUESTS[language][(row + column) % 4].format(phrase)
                yield f"typed, {language}", phrase, spoken(voice, text, language, engine, name)


@cache
def other_speech(folder, half):
    every = [clip for clip in clips(folder, "test", "enrol", "stranger") if clip.text]
    speakers = sorted({clip.speaker for clip in every})
    if len(speakers) == 1:
        return half_of(every, half)
    return [clip for clip in every if clip.speaker in half_of(speakers, half)]


def opening_words(half, count):
    for folder in CORPORA:
        brief = [clip for clip in other_speech(folder, half) if audio_of(clip).seconds < 6]
        for clip in spread(brief, count):
            words = clip.text.split()
            least = 4 if clip.language == "ko" else 9  # letters, as in "hey robot"
            ends = (n for n in range(1, len(words)) if len("".join(words[:n])) >= least)
            if length := next(ends, None):
                yield folder, " ".join(words[:length]), audio_of(clip)


def hearings(voice, half, count):
    """(kind, phrase, the texts near and far, the same with the phrase as vocabulary)."""
    for seed, (kind, phrase, audio) in enumerate(
        [*typed(voice, half), *opening_words(half, count)]
    ):
        places: list[Audio] = [audio, from_afar(audio, seed)]
        plain = [voice.turn(each).every_word for each in places]
        helped = [
            voice.turn(each, vocabulary=WakePhrases([phrase]).vocabulary).every_word
            for each in places
        ]
        yield kind, phrase, plain + helped


def finding(heard):
    print_row("Phrases", "n", "Found %: near", "far", "near, as vocabulary", "far, as vocabulary")
    found = defaultdict(list)
    for kind, phrase, texts in heard:
        wake = WakePhrases([phrase])
        found[kind].append([wake.after(text) is not None for text in texts])
    for kind, rows in found.items():
        print_row(kind, len(rows), *(f"{100 * share:.0f}" for share in np.mean(rows, axis=0)))


def false_wakes(half):
    """In the corpora's own texts; then with the phrase's greeting, if any, before each."""
    every = [clip for folder in CORPORA for clip in other_speech(folder, half)]
    hours = sum(audio_of(clip).seconds for clip in every) / 3600
    print_row(
        "Phrase", f"False wakes in {len(every)} sentences, {hours:.1f} h", "After its greeting"
    )
    for phrase in PHRASES[half] + KOREAN_PHRASES[half]:
        wake, greeting = WakePhrases([phrase]), phrase.rpartition(" ")[0]
        counts = (
            sum(wake.after(start + clip.text) is not None for clip in every)
            for start in ("", f"{greeting} ")
        )
        print_row(phrase, *counts)


def invented(voice, half, count):
    """Whether the recognizer writes a phrase that it was given as vocabulary, but nobody said."""
    chosen = [clip for folder in CORPORA for clip in spread(other_speech(folder, half), count)]
    chosen += spread(clips("commands", "test"), 2 * count) + half_of(clips("noise", "noise"), half)
    phrases, wakes = PHRASES[half] + KOREAN_PHRASES[half], 0
    for seed, clip in enumerate(chosen):
        phrase, audio = phrases[seed % len(phrases)], audio_of(clip)
        turn = voice.turn(
            from_afar(audio, seed) if seed % 2 else audio,
            vocabulary=WakePhrases([phrase]).vocabulary,
        )
        wakes += WakePhrases([phrase]).after(turn.every_word) is not None
    minutes = sum(audio_of(clip).seconds for clip in chosen) / 60
    print(f"As vocabulary: {wakes} false wakes in {len(chosen)} clips, {minutes:.0f} minutes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=PHRASES, default="report")
    parser.add_argument("--count", type=int, default=30, help="clips from each corpus")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home, Voxken(home) as opened:
        finding(hearings(opened, arguments.half, arguments.count))
        false_wakes(arguments.half)
        invented(opened, arguments.half, arguments.count)
