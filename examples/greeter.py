"""Greets each enrolled person by name, in their language, the first time that they speak.

python examples/greeter.py              # the microphone and the loudspeaker
python examples/greeter.py talk.wav     # a recording; the greetings are printed
"""

import sys

from voxken import Voxken

GREETINGS = {"en": "Welcome back, {name}.", "ko": "{name} 님, 어서 오세요."}


def greeting(voice, person, language):
    language = language if language in GREETINGS else "en"
    return voice.say(GREETINGS[language], language=language, to=person)


def from_recording(voice, path):
    speakers = {s.voice_id: s.language for s in voice.transcribe(path).segments if s.voice_id}
    for person, language in speakers.items():
        print(*(chunk.text for chunk in greeting(voice, person, language)))


def from_microphone(voice):
    greeted = set()
    with voice.listen(only_enrolled=True) as stream:
        for event in stream:
            turn = getattr(event, "turn", None)
            if turn and turn.speaker.voice_id not in greeted:
                greeted.add(turn.speaker.voice_id)
                voice.play(greeting(voice, turn.speaker.voice_id, turn.language))


with Voxken() as voxken:
    from_recording(voxken, sys.argv[1]) if sys.argv[1:] else from_microphone(voxken)
