"""A LiveKit agent that answers each speaker by name. It needs no account and no language model.

python examples/livekit_agent.py console     # the microphone and the loudspeaker
python examples/livekit_agent.py dev         # a room on the server at LIVEKIT_URL
"""

from livekit.agents import Agent, AgentServer, AgentSession, StopResponse, cli

from voxken import Voxken
from voxken.integrations.livekit import STT, TTS


class Greeter(Agent):
    def __init__(self):
        super().__init__(instructions="")
        self.speakers = set()  # of the transcripts in this turn

    async def on_enter(self):
        self.session.on("user_input_transcribed", lambda said: self.speakers.add(said.speaker_id))

    async def on_user_turn_completed(self, turn_ctx, new_message):
        name = self.speakers.pop() if len(self.speakers) == 1 else None
        self.speakers.clear()
        self.session.say(f"Hello, {name or 'whoever you are'}.")
        raise StopResponse


def session_with(voice):
    locally = {"turn_detection": "vad", "interruption": {"mode": "vad"}}
    return AgentSession(stt=STT(voice), tts=TTS(voice), turn_handling=locally)


def load(process):
    process.userdata["voxken"] = voice = Voxken()
    voice.warm(speech=True)


# Each process loads the models, and the very first start downloads them.
server = AgentServer(setup_fnc=load, initialize_process_timeout=600, num_idle_processes=1)


@server.rtc_session()
async def join(job):
    await session_with(job.proc.userdata["voxken"]).start(Greeter(), room=job.room)


if __name__ == "__main__":
    cli.run_app(server)
