"""Deciding whose voice it is. Pure: no model runs here."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from voxken.core.audio import Floats, unit
from voxken.core.engines import Space
from voxken.core.profile import Profile
from voxken.core.turn import Basis, Explanation, Match, Reason, Speaker, SpeakerStatus
from voxken.speakers.calibration import RIVALS, Calibration
from voxken.speakers.diarization import SpeakerCluster, combined
from voxken.speakers.explanation import advice_for
from voxken.speakers.tuning import tuning_of

SHORTEST_SECONDS = 0.4
NEAR = 0.1  # under the bar, in cosine: not enough for a name, but few strangers come this close
HELPED = 0.13  # the furthest under the bar that earlier turns can still lift a voice from

_CLOSE = 2 * NEAR  # under the bar; 1 stranger in 100 comes this close
_LOOKALIKE_MARGIN = 2.0  # times the usual one
_EXPLAINED = 3  # people


@dataclass(frozen=True, slots=True, eq=False)
class Roster:
    """Everyone enrolled, as of one moment, with their references in one embedding space."""

    space: Space
    profiles: tuple[Profile, ...]
    references: Floats
    calibration: Calibration

    def scores(self, embedding: Floats) -> Floats:
        # Not `@`: with many profiles, BLAS would wake its threads.
        references = self.references.reshape(len(self.profiles), len(embedding))
        return np.asarray(np.einsum("pd,d->p", references, embedding), np.float32)

    def with_guests(self, guests: Mapping[str, Floats]) -> "Roster":
        """For one job. A guest replaces their own profile: two of one voice would name neither."""
        if not guests:
            return self
        likeness = np.max([self.scores(reference) for reference in guests.values()], axis=0)
        kept = np.flatnonzero(likeness < tuning_of(self.space).same_person)
        visitors = (Profile(f"guest-{number}", name) for number, name in enumerate(guests))
        return replace(
            self,
            profiles=(*(self.profiles[index] for index in kept), *visitors),
            references=np.array([*self.references[kept], *guests.values()], np.float32),
        )

    def nobody(self, status: SpeakerStatus) -> Speaker:
        is_calibrated = self.calibration.far is not None
        return Speaker(status, self.space.model, self.space.provider, is_calibrated)

    def identify(
        self,
        voice: SpeakerCluster | None,
        candidates: Collection[str] | None = None,
        recent: Mapping[str, Floats] | None = None,
    ) -> Speaker:
        """Only a candidate can be named, but anyone enrolled can be the better match.

        `recent` holds, by Voice ID, how people have just sounded in the same place.
        """
        if not any(candidates is None or each.voice_id in candidates for each in self.profiles):
            return self.nobody(SpeakerStatus.NO_PROFILES)
        if voice is None or voice.seconds < SHORTEST_SECONDS:
            seconds, lack = voice.seconds if voice else 0.0, Reason.TOO_LITTLE_SPEECH
            why = Explanation(lack, advice_for(lack, seconds), seconds)
            return replace(self.nobody(SpeakerStatus.TOO_SHORT), explanation=why)

        scores = self.scores(voice.embedding)
        nearest = np.argsort(-scores)[:_EXPLAINED]
        bars = self._bars(voice, scores, nearest)
        best, margins, basis = int(nearest[0]), scores[nearest] - bars, Basis.VOICE
        profile = self.profiles[best]
        if -HELPED < margins[0] < 0:  # the voice itself must come near: recency names nobody
            helped = self._score_with(voice, best, (recent or {}).get(profile.voice_id)) - bars[0]
            if helped >= 0:
                margins[0], basis = helped, Basis.CONVERSATION

        reason = None
        if not margins[0] >= 0:
            reason = Reason.WEAK_MATCH if margins[0] > -NEAR else Reason.NO_MATCH
        elif not self._leads(scores, best):
            reason = Reason.TWO_ALIKE
        elif candidates is not None and profile.voice_id not in candidates:
            reason = Reason.NOT_A_CANDIDATE
        confidences = self.calibration.confidences(margins)
        matches = tuple(
            Match(self.profiles[index].voice_id, self.profiles[index].name, float(scores[index]), p)
            for index, p in zip(nearest, confidences, strict=True)
        )
        at_bar = self.calibration.confidences(np.array([0, *margins[1:]], np.float32))[0]
        advice = advice_for(reason, voice.seconds)
        unknown = replace(
            self.nobody(SpeakerStatus.UNKNOWN),
            score=matches[0].score,
            confidence=matches[0].confidence,
            explanation=Explanation(reason, advice, voice.seconds, float(bars[0]), at_bar, matches),
        )
        if reason:
            return unknown
        return replace(
            unknown,
            status=SpeakerStatus.IDENTIFIED,
            voice_id=profile.voice_id,
            name=profile.name,
            attributes=deepcopy(profile.attributes),
            basis=basis,
        )

    def identify_main(
        self, voices: Sequence[SpeakerCluster], candidates: Collection[str] | None = None
    ) -> Speaker:
        voices = self.distinct(voices)
        others = sum(voice.seconds >= SHORTEST_SECONDS for voice in voices[1:])
        return replace(self.identify(next(iter(voices), None), candidates), other_voices=others)

    def nearest(self, voice: SpeakerCluster) -> int | None:
        """Who the voice is most like, if it comes `NEAR` to being named as them."""
        if not self.profiles:
            return None
        best = int(self.scores(voice.embedding).argmax())
        return best if self.margin(voice, best) > -NEAR else None

    def margin(self, voice: SpeakerCluster, person: int) -> float:
        """By how much the voice passes the bar for one person; negative if it falls short."""
        scores = self.scores(voice.embedding)
        return float(scores[person] - self._bars(voice, scores, np.array([person]))[0])

    def distinct(self, voices: Sequence[SpeakerCluster]) -> list[SpeakerCluster]:
        """A turn's voices, main one first, with those that are one enrolled person as one.

        From across a room, two seconds of one voice are often less alike than diarization asks.
        """
        result: list[SpeakerCluster] = []
        for voice in voices:
            own = next((n for n, other in enumerate(result) if self._are_one(voice, other)), None)
            if own is None:
                result.append(voice)
            else:
                result[own] = combined([result[own], voice])
        return sorted(result, key=lambda voice: -voice.weight)

    def _are_one(self, first: SpeakerCluster, second: SpeakerCluster) -> bool:
        """Both are most like one person, and the weaker is known as them or improves the match."""
        if not self.profiles:
            return False
        both = combined([first, second])
        scores = np.array([self.scores(voice.embedding) for voice in (first, second, both)])
        if len(people := set(scores.argmax(axis=1).tolist())) > 1:
            return False
        (person,) = people
        weaker = min(self.margin(voice, person) for voice in (first, second))
        return weaker >= 0 or (weaker > -_CLOSE and scores[:, person].argmax() == 2)

    def _bars(self, voice: SpeakerCluster, scores: Floats, people: NDArray[np.intp]) -> Floats:
        leading = np.sort(scores)[-RIVALS - 1 :]
        rivals = leading.sum() - np.maximum(scores[people], leading[0])  # without the person's own
        references = self.references[people]
        return self.calibration.bars(
            voice.embedding, references, voice.seconds, rivals, len(scores)
        )

    def _score_with(self, voice: SpeakerCluster, person: int, lately: Floats | None) -> float:
        if lately is None or self.calibration.conversation is None:
            return -np.inf
        score = float(voice.embedding @ unit(self.references[person] + lately))
        return score - self.calibration.conversation

    def _leads(self, scores: Floats, best: int) -> bool:
        margins = np.full(len(scores), tuning_of(self.space).margin)
        if alike := self.profiles[best].sounds_like:
            margins[[profile.voice_id in alike for profile in self.profiles]] *= _LOOKALIKE_MARGIN
        margins[best] = 0
        return bool((scores[best] - scores >= margins).all())
