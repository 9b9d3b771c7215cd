"""A voice-chat bot's audio loop: 48 kHz stereo 16-bit frames in, and the same out.

It keeps a note for each enrolled person: say "remember ...", and later anything else.

    arecord -f dat -t raw | python examples/voice_bot.py --live | aplay -f dat
"""

import sys
import threading

from voxken import HeardTurn, Notice, PcmDecoder, PcmEncoder, ReplyAudio, Voxken

FRAME_BYTES = 3840  # 20 ms
notes = {}


def answer(heard):
    speaker, text = heard.turn.speaker, heard.turn.text
    if speaker.voice_id is None:
        return "I do not know your voice."
    name = voice.profiles.get(speaker.voice_id).spoken_names.get("en") or "Friend"
    if text.lower().startswith("remember"):
        notes[speaker.voice_id] = text.partition(" ")[2]
        return f"Noted, {name}."
    return f"{name}, your note says: {notes.get(speaker.voice_id, 'nothing yet.')}"


def receive(stream):
    decoder = PcmDecoder(48_000, channels=2)
    while frame := sys.stdin.buffer.read(FRAME_BYTES):
        stream.push(decoder.push(frame))
    stream.end()


with Voxken() as voice, voice.stream(reply=answer, realtime="--live" in sys.argv) as line:
    threading.Thread(target=receive, args=(line,), daemon=True).start()
    for event in line:
        if isinstance(event, HeardTurn):
            print(f"{event.turn.speaker.name}: {event.turn.text}", file=sys.stderr)
        elif isinstance(event, Notice):
            print(event.message, file=sys.stderr)
        elif isinstance(event, ReplyAudio):
            encoder = PcmEncoder(event.chunk.sample_rate, 48_000, channels=2)
            sys.stdout.buffer.write(encoder.push(event.chunk.samples) + encoder.flush())
            sys.stdout.buffer.flush()
