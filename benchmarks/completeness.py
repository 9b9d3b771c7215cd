"""What `completeness` says of the words so far: at true ends, and at pauses inside a turn."""

import argparse
from collections import Counter
from tempfile import TemporaryDirectory

from corpus import audio_of, clips, print_row

from voxken import Voxken
from voxken.audio.speech import find_speech
from voxken.core.audio import Span, merged, spans_where
from voxken.listening.completeness import Completeness, completeness

PAUSE = 0.2  # seconds


def stops(voice, folder, half):
    """(whether it is the end, the turn so far) at each pause."""
    for clip in clips(folder, "test", "enrol")[half == "report" :: 2]:
        speech = find_speech(audio_of(clip), voice._wiring().backend().detector)
        spans = merged(spans_where(speech.probabilities > 0.35, speech.step), PAUSE)
        for span in spans:
            turn = voice.turn(audio_of(clip).cut(Span(0, span.end + PAUSE)), language=clip.language)
            if turn.text:
                yield span == spans[-1], turn


def rates(folder, heard):
    for is_end, place in (True, "true ends"), (False, "inner pauses"):
        said = Counter(completeness(t.every_word, t.language) for end, t in heard if end == is_end)
        print_row(folder, place, said.total(), *(said[kind] for kind in Completeness))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("tuning", "report"), default="report")
    chosen = parser.parse_args().half
    print_row("Clips", "At", "n", *(kind.value.capitalize() for kind in Completeness))
    with TemporaryDirectory() as home, Voxken(home) as opened:
        for name in "orders", "korean_rooms":
            rates(name, list(stops(opened, name, chosen)))
