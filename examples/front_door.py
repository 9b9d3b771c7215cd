"""A sensitive action: checked in code against the speaker's profile, and then confirmed.

    voxken profiles update Mina --attribute door=yes
    python examples/front_door.py    # say "Please unlock the front door."

A recording or a cloned voice passes these checks. For a real lock, confirm on a phone as well.
"""

import re

from voxken import ReplyAudio, Voxken

SURE = 0.99
SECONDS_TO_CONFIRM = 15


class FrontDoor:
    def __init__(self, unlock):
        self.unlock, self.request = unlock, None

    def answer(self, heard):
        speaker = heard.turn.speaker
        words = " ".join(re.findall(r"\w+", heard.turn.text.lower()))
        request, self.request = self.request, None  # any other turn withdraws it
        may_unlock = speaker.attributes.get("door") == "yes" and (speaker.confidence or 0) >= SURE

        # The whole sentence must match, or "Never unlock the front door" would.
        if re.fullmatch("(please )?unlock the front door( please)?", words):
            if not may_unlock:
                return "Sorry, I cannot unlock the door for you."
            self.request = heard
            return "To confirm, say: yes, I am sure about that."  # one word is too short to be sure
        if request and re.fullmatch("yes i (a)?m sure about that", words):
            is_same_person = speaker.voice_id == request.turn.speaker.voice_id
            if may_unlock and is_same_person and heard.start < request.end + SECONDS_TO_CONFIRM:
                self.unlock()
                return "The door is unlocked."
        return "The door stays locked." if request else None


if __name__ == "__main__":
    door = FrontDoor(unlock=lambda: print("Click."))
    with Voxken() as voice, voice.listen(reply=door.answer) as stream:
        for event in stream:
            if isinstance(event, ReplyAudio):
                voice.play([event.chunk])
