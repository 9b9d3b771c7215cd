"""What would help a voice that got no name. It never says who the voice came near."""

from voxken.core.turn import Reason

_ENOUGH_SECONDS = 2.0

_ADVICE = {
    Reason.TOO_LITTLE_SPEECH: "There was too little speech to tell a voice by. Say a little more.",
    Reason.NO_MATCH: "The voice is not like anyone's who is enrolled. If it is a new person, enrol "
    "them. If not, add recordings from this microphone with `voxken enroll NAME FILE --add`.",
    Reason.WEAK_MATCH: "The voice is like an enrolled one, but not enough to be sure. {tip}If it "
    "is theirs, add this recording with `voxken enroll NAME FILE --add`.",
    Reason.TWO_ALIKE: "Two enrolled voices match almost equally. {tip}More recordings of both "
    "people help too.",
    Reason.NOT_A_CANDIDATE: "The nearest enrolled voice is not among the candidates.",
}


def advice_for(reason: Reason | None, seconds: float) -> str:
    tip = (
        "Say a longer sentence. " if seconds < _ENOUGH_SECONDS else "Speak nearer the microphone. "
    )
    return _ADVICE[reason].format(tip=tip) if reason else ""
