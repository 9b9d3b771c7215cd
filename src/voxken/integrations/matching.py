"""Finding the speaker of a transcript that another recogniser made.

A transcript does not say which audio it came from, and it may arrive after the next person has
begun. So it gets a name only if every utterance that it could have come from has that name.
"""

import asyncio
from dataclasses import dataclass

import numpy as np

from voxken import Speaker, SpeakerStatus, Voxken

_LEAD_SECONDS = 0.5  # a VAD reports speech a little after it begins
_KEPT_SECONDS = 30  # of one utterance
_FIRST_TRANSCRIPT_SECONDS = 10  # how long after an utterance its transcript may come
_LATER_TRANSCRIPT_SECONDS = 1  # and how long a further part of it may


@dataclass(slots=True)
class _Utterance:
    end: float
    speaker: asyncio.Task[Speaker]
    is_transcribed: bool = False

    def is_candidate(self, now: float) -> bool:
        limit = _LATER_TRANSCRIPT_SECONDS if self.is_transcribed else _FIRST_TRANSCRIPT_SECONDS
        return now - self.end <= limit


class SpeakerMatcher:
    """Give it one stream's audio and VAD events. Its clock is the audio itself."""

    def __init__(self, voice: Voxken) -> None:
        self._voice = voice
        self._pcm, self._rate, self._channels = bytearray(), 16_000, 1
        self._now = 0.0
        self._is_speaking = False
        self._utterances: list[_Utterance] = []

    def push(self, pcm: bytes, sample_rate: int, channels: int) -> None:
        """16-bit samples."""
        self._rate, self._channels = sample_rate, channels
        self._now += len(pcm) / (2 * channels * sample_rate)
        self._pcm += pcm
        kept = _KEPT_SECONDS if self._is_speaking else _LEAD_SECONDS
        del self._pcm[: -2 * channels * round(kept * sample_rate)]

    def speech_started(self) -> None:
        self._is_speaking = True

    def speech_ended(self) -> None:
        """Identifying starts now, so that it is over before the recogniser is."""
        self._utterances = [*self._candidates(), _Utterance(self._now, self._identify())]
        self._is_speaking = False
        self._pcm.clear()

    def caught_up(self) -> None:
        """The recogniser has said that it owes no more text for the speech that has ended."""
        for utterance in self._utterances:
            utterance.is_transcribed = True

    async def speaker_of_transcript(self, *, is_last: bool = False) -> Speaker | None:
        """Call it once for each final transcript, in order. None if no speech was heard.

        `is_last` says that it covers all the speech that has ended.
        """
        ended = self._candidates()
        going_on = [self._identify()] if self._is_speaking else []
        shared = (asyncio.shield(each.speaker) for each in ended)  # a later call may need them
        speakers = await asyncio.gather(*shared, *going_on)
        # The transcript accounts for at least the oldest speech that had none.
        for utterance, speaker in zip(ended, speakers, strict=False):
            if not utterance.is_transcribed:
                utterance.is_transcribed = True
                if not is_last and speaker.status is not SpeakerStatus.NO_SPEECH:
                    break
        if going_on and speakers[-1].status is SpeakerStatus.TOO_SHORT:
            speakers.pop()  # it has only just begun, so none of its words are final yet
        return sole_speaker([s for s in speakers if s.status is not SpeakerStatus.NO_SPEECH])

    async def aclose(self) -> None:
        tasks = [utterance.speaker for utterance in self._utterances]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _candidates(self) -> list[_Utterance]:
        return [each for each in self._utterances if each.is_candidate(self._now)]

    def _identify(self) -> asyncio.Task[Speaker]:
        samples = np.frombuffer(bytes(self._pcm), "<i2").reshape(-1, self._channels)
        return asyncio.create_task(self._voice.aidentify(samples, self._rate))


def sole_speaker(speakers: list[Speaker]) -> Speaker | None:
    """Who can be given all the words of these utterances. Unknown if several people spoke."""
    if not speakers:
        return None
    first = speakers[0]
    if all(each.voice_id == first.voice_id and not each.other_voices for each in speakers):
        return first
    return Speaker(SpeakerStatus.UNKNOWN, first.model, first.provider, first.calibrated)
