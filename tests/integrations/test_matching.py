"""Which speaker another recogniser's transcript gets, whenever it arrives."""

import asyncio

import pytest
from sounds import hiss, silence, turn_of

from voxken.audio.pcm import pcm16
from voxken.integrations.matching import SpeakerMatcher


async def names(voice, script):
    """A name is an utterance, and with "..." one that is still going on. A number is a pause."""
    matcher, found = SpeakerMatcher(voice), []
    for step in script.split():
        if step in ("text", "last"):
            speaker = await matcher.speaker_of_transcript(is_last=step == "last")
            found.append(speaker and speaker.name)
        elif step[0].isdigit():
            matcher.push(pcm16(silence(float(step)).samples), 16_000, 1)
        else:
            matcher.speech_started()
            audio = hiss(0.5, 0.05) if step == "noise" else turn_of(step.rstrip("."))
            matcher.push(pcm16(audio.samples), 16_000, 1)
            if not step.endswith("..."):
                matcher.speech_ended()
    await matcher.aclose()
    return found


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("john text 0.2 linda text cori text", ["John", "Linda", None]),
        ("john... text", ["John"]),
        ("john 0.2 text 0.5 text", ["John", "John"]),
        ("john john last linda last", ["John", "Linda"]),
        ("noise 0.5 john text linda text", ["John", "Linda"]),
        ("john linda... text", [None]),  # the next person has begun
        ("john linda text cori text", [None, None]),  # a recogniser that is one behind
        ("cori john text", [None]),
        ("john... cori text", [None]),  # two people, with no pause between them
        ("john 11 text", [None]),
        ("text", [None]),
    ],
)
def test_a_name_needs_every_possible_source_to_agree(household, script, expected):
    assert asyncio.run(names(household, script)) == expected
