"""Speaker decisions over many households, with everyone outside each as its strangers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb

import numpy as np

from voxken.evaluation.rates import Rate, rate
from voxken.evaluation.trials import Member, Trial, roster_of
from voxken.speakers.matching import Roster

_HOUSEHOLDS = 100  # for each group


def random_households(members: Sequence[Member], size: int) -> list[Sequence[Member]]:
    """Each is of one group, as real ones do; mixed ones would be easier."""
    if len(members) <= size:
        return [members] if members else []
    random, households = np.random.default_rng(0), list[Sequence[Member]]()
    for group in sorted({member.group for member in members}):
        pool = [member for member in members if member.group == group]
        if comb(len(pool), size) <= _HOUSEHOLDS:
            households += combinations(pool, min(size, len(pool)))
        else:
            draws = (random.choice(len(pool), size=False) for _ in range(_HOUSEHOLDS))
            households += [[pool[index] for index in draw] for draw in draws]
    return households


@dataclass(slots=True)
class Decisions:
    """For each trial, how often it was tried as an owner or a stranger, and how that went."""

    counts: dict[Trial, Counter[str]] = field(default_factory=dict)

    def add(self, household: Sequence[Member], trials: Iterable[Trial], like: Roster) -> None:
        """`like` gives the space and the calibration."""
        speakers = [member.speaker for member in household]
        groups = {member.group for member in household}
        roster = roster_of(household, like)
        for trial in trials:
            is_owner = trial.clip.speaker in speakers
            if not (is_owner or groups & {"", trial.group}):
                continue
            named = roster.identify_main(trial.voices).name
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
