"""How often a wake phrase is found in a live stream, and how often other speech wakes it.

Typed phrases are spoken by synthetic voices. For most real voices, a clip's opening words are its
phrase. The score was fitted on `--half tuning`: other phrases, voices and speakers.
"""

import argparse
from collections import defaultdict
from contextlib import suppress
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
from corpus import audio_of, clips, spread
from figures import bullets, publish, table

from voxken import HeardTurn, Ignored, InvalidInput, Voxken
from voxken.audio import decode
from voxken.speakers.augment import from_afar

# Each with sentences that begin or end much like it, and should wake nothing.
PHRASES = {
    "tuning": {
        "hey robot": "Hey, how about lunch? / Hey Rob, come here. / It is over there, Robin.",
        "Jarvis": "Service was slow. / Travis is late. / Put them in the jars.",
        "okay Nabu": "Okay, now what? / Okay, no problem. / It is time to go, okay now?",
        "hey voxken": "Hey, what's up? / Hey folks, can we go? / Put it in the box, Ken.",
        "Alexa": "Alex, come here. / Elections are in May. / You should relax a bit.",
        "hello Biscuit": "Hello, this is Kate. / Hello, is it you? / I want a biscuit.",
        "자비스": "서비스가 좋네요. / 잡지 어디 있어?",
        "헤이 카카오": "회의 가까워요. / 여기서 가까워.",
        "안녕 로봇": "안녕, 오랜만이야. / 안녕하세요.",
    },
    "report": {
        "hey Mycroft": "Hey, my coffee is cold. / Hey Mike, come here. / He plays Minecraft.",
        "computer": "Come here, Peter. / Compare the two. / She is a commuter.",
        "okay Rhasspy": "Okay, that's me. / Okay, pass it over. / It is late, okay Ross?",
        "hey Juniper": "Hey, do you need help? / Hey Julia, come here. / We go in June, I hope.",
        "Athena": "I think not. / Athens is warm. / Have you seen her?",
        "hi Gizmo": "Hi, is Mum there? / Hi guys! / I guess so.",
        "아리아": "아니야, 괜찮아. / 다리 아파.",
        "하이 빅스비": "하이, 잘 지냈어? / 택시비 얼마야?",
        "친구야 안녕": "친구가 안 왔어. / 친구야, 밥 먹자.",
    },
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
NEAR_MISS = "near miss"


def half_of(items, half):
    return items[half == "report" :: 2]


def spoken(voice, text, language, engine, name):
    reply = voice.say(text, language=language, engine=engine, voice=name)
    samples = np.concatenate([chunk.samples for chunk in reply])
    return decode.load(np.pad(samples, reply.sample_rate // 3), reply.sample_rate, 60)


def synthetic(voice, half):
    """(kind, phrase, audio): each phrase alone, before and after a request, and its near misses."""
    english = [("piper", name) for name in half_of(PIPER, half)]
    english += [("kokoro", name) for name in half_of(KOKORO, half)]
    korean = [("kokoro", name) for name in half_of(KOREAN_VOICES, half)] * 2
    for row, (phrase, near_misses) in enumerate(PHRASES[half].items()):
        language, voices = ("en", english) if phrase.isascii() else ("ko", korean)
        others = near_misses.split(" / ")
        for column, name in enumerate(voices):
            text = REQUESTS[language][(row + column) % 4].format(phrase)
            yield f"Typed, `{language}`", phrase, spoken(voice, text, language, *name)
            yield NEAR_MISS, phrase, spoken(voice, others[column % len(others)], language, *name)


@cache
def other_speech(folder, half):
    every = [clip for clip in clips(folder, "test", "enrol", "stranger") if clip.text]
    speakers = sorted({clip.speaker for clip in every})
    if len(speakers) == 1:
        return half_of(every, half)
    return [clip for clip in every if clip.speaker in half_of(speakers, half)]


def recorded(half, count):
    for clip in clips("commands", "test"):
        if clip.text in ("marvin", "sheila"):
            yield '"Marvin" or "Sheila", in `commands`', clip.text.title(), audio_of(clip)
    for folder in CORPORA:
        brief = [clip for clip in other_speech(folder, half) if audio_of(clip).seconds < 6]
        for clip in spread(brief, count):
            words = clip.text.split()
            least = 4 if clip.language == "ko" else 9  # letters, as in "hey robot"
            ends = (n for n in range(1, len(words)) if len("".join(words[:n])) >= least)
            if length := next(ends, None):
                yield f"`{folder}`", " ".join(words[:length]), audio_of(clip)


def wakes(voice, phrases, audio):
    with voice.stream(wake=phrases, follow_up=0, realtime=False, partials=False) as stream:
        stream.push(audio.samples)
        stream.end()
        return any(
            isinstance(e, HeardTurn) or (isinstance(e, Ignored) and e.reason == "wake_phrase")
            for e in stream
        )


def finding(voice, trials):
    """For each kind and each clip: whether it woke near, and far."""
    found = defaultdict(list)
    for seed, (kind, phrase, audio) in enumerate(trials):
        with suppress(InvalidInput):  # the phrase is too short
            found[kind].append([wakes(voice, phrase, a) for a in (audio, from_afar(audio, seed))])
    return found


def false_wakes(voice, half, count):
    """With all the phrases at once, on speech of which half is far, on words and on noise."""
    chosen = [clip for folder in CORPORA for clip in spread(other_speech(folder, half), count)]
    chosen += spread(clips("commands", "test"), count) + half_of(clips("noise", "noise"), half)
    phrases = tuple(PHRASES[half])
    total = sum(
        wakes(voice, phrases, from_afar(audio, seed) if seed % 2 else audio)
        for seed, audio in enumerate(map(audio_of, chosen))
    )
    hours = sum(audio_of(clip).seconds for clip in chosen) / 3600
    return (
        f"With {len(phrases)} phrases at once, {total} of {len(chosen)} clips of other speech and "
        f"noise ({60 * hours:.0f} minutes) woke it: {total / hours / len(phrases):.1f} an hour "
        "for each phrase."
    )


def main(voice, half, count):
    found = finding(voice, [*synthetic(voice, half), *recorded(half, count)])
    near_misses = np.ravel(found.pop(NEAR_MISS))
    found["All"] = [row for rows in found.values() for row in rows]
    rows = [
        (kind, len(rows), *(f"{share:.0%}" for share in np.mean(rows, axis=0)))
        for kind, rows in found.items()
    ]
    publish(
        "wake",
        table(["Phrases", "n", "Found near", "Found far"], rows),
        bullets(
            false_wakes(voice, half, 2 * count),
            f"{near_misses.sum()} of {len(near_misses)} sentences that were written to sound like "
            'the phrase woke it, such as "I think not" for "Athena".',
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=PHRASES, default="report")
    parser.add_argument("--count", type=int, default=30, help="clips from each corpus")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home, Voxken(home) as opened:
        main(opened, arguments.half, arguments.count)
