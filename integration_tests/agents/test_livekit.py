"""The plug-ins in a real AgentSession, with LiveKit's own VAD. Only the room is left out."""

import asyncio
import re
import threading

import numpy as np
import pytest
from livekit import rtc
from livekit.agents import Agent, AgentSession, APIError, inference, stt
from livekit.agents.voice import io
from livekit_agent import Greeter, session_with
from sounds import eventually, silence, turn_of

from voxken import PcmEncoder, Voxken
from voxken.core.audio import joined
from voxken.integrations.livekit import STT, TTS, SpeakerTagger

RATE = 24_000  # a room's usual rate
LOCALLY = {"turn_detection": "vad", "interruption": {"mode": "vad"}}
EXPECTED = [("John", "weather"), (None, "door"), ("Linda", "light")]


def frame_of(audio, rate=RATE, channels=1):
    pcm = PcmEncoder(16_000, rate, channels).push(audio.samples)
    return rtc.AudioFrame(pcm, rate, channels, len(pcm) // 2 // channels)


class Microphone(io.AudioInput):
    """In real time: the speech, and then silence."""

    def __init__(self, names):
        super().__init__(label="microphone")
        audio = joined([part for name in names for part in (turn_of(name), silence(1.5))])
        self._pcm = bytes(frame_of(audio).data)

    async def __anext__(self):
        await asyncio.sleep(0.02)
        piece, self._pcm = self._pcm[:960], self._pcm[960:]
        return rtc.AudioFrame(piece.ljust(960, b"\0"), RATE, 1, 480)


class Loudspeaker(io.AudioOutput):
    def __init__(self):
        super().__init__(label="loudspeaker", capabilities=io.AudioOutputCapabilities(pause=False))
        self.pcm, self.is_done = b"", False

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        self.pcm += bytes(frame.data)

    def flush(self):
        super().flush()
        self.on_playback_finished(playback_position=len(self.pcm) / 2 / RATE, interrupted=False)
        self.is_done = True

    def clear_buffer(self):
        pass


async def converse(session, agent, names, until):
    heard = []
    session.input.audio, session.output.audio = Microphone(names), Loudspeaker()
    session.on("user_input_transcribed", heard.append)
    await session.start(agent)
    try:
        async with asyncio.timeout(90):
            while not until(said_by(heard)):
                await asyncio.sleep(0.05)
    finally:
        await session.aclose()
    return said_by(heard)


def said_by(events):
    words = ((each.speaker_id, re.search("weather|light|door", each.transcript)) for each in events)
    return [(name, word[0]) for name, word in words if word]


@pytest.mark.parametrize("kind", ["own", "tagged", "tagged stream"])
def test_each_transcript_has_its_speaker_and_a_stranger_has_none(household, nobody, kind):
    async def main():
        recognizer = {
            "own": lambda: STT(household),
            "tagged": lambda: SpeakerTagger(household, STT(nobody)),
            "tagged stream": lambda: SpeakerTagger(
                household, stt.StreamAdapter(stt=STT(nobody), vad=inference.VAD())
            ),
        }[kind]()
        recognizer.on("metrics_collected", (metrics := []).append)
        session = AgentSession(stt=recognizer, turn_handling=LOCALLY)
        names = ["john", "cori", "linda"]
        said = await converse(session, Agent(instructions=""), names, lambda s: len(s) == 3)
        assert said == EXPECTED
        assert len({each.timestamp for each in metrics}) == len(metrics) in (3, 4)  # none twice
        await asyncio.sleep(0.1)
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(main())


def test_the_example_answers_by_name(household):
    async def main():
        session, outputs = session_with(household), []

        def has_answered(_):
            outputs.append(session.output.audio)
            return outputs[0].is_done

        await converse(session, Greeter(), ["john"], has_answered)
        return np.frombuffer(outputs[0].pcm, "<i2")

    assert "John" in household.turn(asyncio.run(main()), RATE).text


def test_stereo_silence_and_failures(household, nobody, tmp_path):
    (closed := Voxken(tmp_path)).close()
    john = frame_of(turn_of("john"), 48_000, 2)

    async def main():
        (said,) = (await STT(household).recognize([john], language="en-US")).alternatives
        assert (said.speaker_id, said.language, said.metadata["turn"].text) == (
            "John",
            "en",
            said.text,
        )
        assert (await STT(household).recognize(frame_of(silence(1)))).alternatives[0].text == ""
        with pytest.raises(APIError, match="no language 'xx'"):
            await STT(household, language="xx").recognize(john)
        (said,) = (await SpeakerTagger(closed, STT(nobody)).recognize(john)).alternatives
        assert (said.speaker_id, "weather" in said.text) == (None, True)
        both = frame_of(joined([turn_of("john"), turn_of("cori")]))
        (said,) = (await SpeakerTagger(household, STT(nobody)).recognize(both)).alternatives
        assert (said.speaker_id, "door" in said.text) == (None, True)

    asyncio.run(main())


def test_speech_begins_before_the_text_has_ended(household):
    async def main():
        async with TTS(household, voice="bm_george").stream() as stream:
            stream.push_text("Close the **window**. Then lock")
            first = await anext(stream)
            stream.push_text(" the door.")
            stream.end_input()
            return rtc.combine_audio_frames([first.frame, *[each.frame async for each in stream]])

    sound = asyncio.run(main())
    assert re.search("window.*door", household.turn(np.array(sound.data), sound.sample_rate).text)


def test_speech_that_is_cancelled_empty_or_in_a_wrong_voice(household):
    async def main():
        for text in ("This is one more sentence. " * 200, "One sentence. And a half"):
            async with TTS(household).stream() as stream:
                stream.push_text(text)
                await anext(stream)
        assert (await TTS(household).synthesize("🙂").collect()).duration < 0.2
        with pytest.raises(APIError, match="no voice"):
            await TTS(household, voice="nobody").synthesize("Hello.").collect()

    asyncio.run(main())
    eventually(lambda: all(each.name != "voxken-reply" for each in threading.enumerate()))
