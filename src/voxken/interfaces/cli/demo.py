"""`demo`."""

from tempfile import TemporaryDirectory

from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import show, tell
from voxken.interfaces.cli.turns import describe


def demo(
    as_json: o.Json = False, model: o.Model = None, speaker_model: o.SpeakerModel = None
) -> None:
    """Enrol two sample voices in a temporary home, then hear them and a stranger."""
    from voxken.audio import samples

    tell("The sample voices are synthetic (Piper). Nothing here touches your own profiles.")
    with (
        TemporaryDirectory() as home,
        o.open_voxken(home=home, model=model, speaker_model=speaker_model) as voxken,
    ):
        for name in samples.ENROLLED:
            profile = voxken.enroll(name.title(), samples.enrolment(name))
            tell(f"Enrolled {profile.name} from five recordings.")
        voxken.warm()
        tell("Now one turn by each, and one by a stranger:")
        for name in (*samples.ENROLLED, samples.STRANGER):
            turn = voxken.turn(samples.turn(name))
            took = f"{turn.duration:.1f} s of audio in {turn.timings_ms['total']:.0f} ms"
            show(as_json, turn.to_dict(), f"{describe(turn)}  ({took})")
