import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
from sounds import encoded, silence, spoken, turn_of

from voxken import PcmEncoder
from voxken.audio import samples
from voxken.core.audio import joined

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(household, name, *arguments, stdin=b""):
    command = [sys.executable, EXAMPLES / name, *arguments]
    own = os.environ | {"VOXKEN_HOME": str(household.settings.home)}
    return subprocess.run(command, input=stdin, env=own, stdout=subprocess.PIPE, check=True).stdout


def talk(*parts):
    return joined(joined([part, silence(1)]) for part in parts)


def test_the_greeter_greets_each_person_once(household, tmp_path):
    audio = talk(*map(turn_of, ("john", "cori", "linda", "john")))
    (path := tmp_path / "talk.wav").write_bytes(encoded(audio, "wav", "pcm_s16le"))
    assert run(household, "greeter.py", path) == b"Welcome back, John.\nWelcome back, Linda.\n"


def test_the_voice_bot_keeps_each_persons_note_for_them(household):
    audio = talk(spoken("Remember to water the garden tonight."), turn_of("john"), turn_of("linda"))
    said = run(household, "voice_bot.py", stdin=PcmEncoder(16_000, 48_000, 2).push(audio.samples))
    text = household.turn(np.frombuffer(said, "<i2").reshape(-1, 2), 48_000).text.lower()
    assert text.index("nothing yet") < text.index("water the garden")
    assert text.count("garden") == 1


def test_the_front_door_opens_only_for_the_permitted_person_who_confirms(voice):
    for name in samples.ENROLLED:
        voice.enroll(name, samples.enrolment(name))
    voice.profiles.update("linda", attributes={"door": "yes"})
    unlocked, replies = [], []
    door = runpy.run_path(EXAMPLES / "front_door.py")["FrontDoor"](lambda: unlocked.append(1))
    ask, confirm = "Please unlock the front door.", "Yes I am sure about that."
    script = [
        ("Never unlock the front door.", "linda", None),
        ("Unlock the front door, please.", "john", "Sorry"),
        (ask, "linda", "To confirm"),
        (confirm, "john", "The door stays"),
        (ask, "linda", "To confirm"),
        (confirm, "linda", "The door is unlocked"),
    ]
    with voice.stream(reply=lambda heard: replies.append(door.answer(heard)), realtime=False) as s:
        s.push(talk(*(spoken(text, name) for text, name, _ in script)).samples)
        s.end()
        list(s)
    for reply, (*_, expected) in zip(replies, script, strict=True):
        assert reply.startswith(expected) if expected else reply is None
    assert unlocked == [1]
