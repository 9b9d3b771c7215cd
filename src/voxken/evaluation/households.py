"""Speaker decisions over many households, with everyone outside each as its strangers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import comb

import numpy as np

from voxken.core.profile import Profile
from voxken.evaluation.rates import Rate, rate
from voxken.evaluation.trials import Member, Trial
from voxken.speakers.matching import Roster

_HOUSEHOLDS = 100  # for each language


def random_households(members: Sequence[Member], size: int) -> list[Sequence[Member]]:
    """Each shares a language, as real ones do; mixed ones would be easier."""
    if len(members) <= size:
        return [members] if members else []
    random, households = np.random.default_rng(0), list[Sequence[Member]]()
    for language in sorted({member.language for member in members}):
        pool = [member for member in members if member.language == language]
        if comb(len(pool), size) <= _HOUSEHOLDS:
            households += combinations(pool, min(size, len(pool)))
        else:
            draws = (random.choice(len(pool), size, replace=False) for _ in range(_HOUSEHOLDS))
            households += [[pool[index] for index in draw] for draw in draws]
    return households


@dataclass(slots=True)
class Decisions:
    """For each trial, how often it was tried as an owner or a stranger, and how that went."""

    counts: dict[Trial, Counter[str]] = field(default_factory=dict)

    def add(self, household: Sequence[Member], trials: Iterable[Trial], like: Roster) -> None:
        """`like` gives the space and the thresholds."""
        speakers = [member.speaker for member in household]
        languages = {member.language for member in household}
        roster = replace(
            like,
            profiles=tuple(Profile(speaker, speaker) for speaker in speakers),
            references=np.array([member.reference for member in household]),
        )
        for trial in trials:
            is_owner = trial.clip.speaker in speakers
            if not (is_owner or languages & {"", trial.language}):
                continue
            named = None
            if voice := trial.voice:
                named = roster.identify(voice.embedding, voice.seconds, trial.clear_language).name
            counts = self.counts.setdefault(trial, Counter())
            counts["owner" if is_owner else "stranger"] += 1
            counts["missed"] += is_owner and named is None
            counts["confused"] += is_owner and named not in (None, trial.clip.speaker)
            counts["named"] += not is_owner and named is not None

    def rates(self, trials: Sequence[Trial]) -> dict[str, Rate | None]:
        """A clip counts once, however many households heard it."""

        def share(event: str, chances: str) -> Rate | None:
            counted = ((trial, self.counts.get(trial, Counter())) for trial in trials)
            return rate(
                (trial.clip.speaker or str(trial.clip.path), counts[event] / counts[chances], 1)
                for trial, counts in counted
                if counts[chances]
            )

        return {
            "strangers_named": share("named", "stranger"),
            "owners_missed": share("missed", "owner"),
            "owners_confused": share("confused", "owner"),
        }
