"""Error rates on a manifest, by condition, language and duration."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from voxken.app import Voxken
from voxken.core.audio import Floats
from voxken.core.errors import InvalidInput
from voxken.evaluation.diarization_error import read_rttm, wrong_and_spoken_seconds
from voxken.evaluation.households import Decisions, random_households
from voxken.evaluation.manifest import Clip, Role
from voxken.evaluation.rates import Rate, equal_error_threshold, rate
from voxken.evaluation.text_errors import errors_and_length, unit_of
from voxken.evaluation.trials import Condition, Member, Trial, members_of, run_trial
from voxken.speakers.matching import Roster

Track = Callable[[Sequence[Clip], str], Iterable[Clip]]  # shows progress through the clips

HEADINGS = {
    "wer": "WER",
    "cer": "CER",
    "strangers_named": "Strangers named",
    "owners_missed": "Owners missed",
    "owners_confused": "Owners confused",
    "far": "FAR",
    "frr": "FRR",
    "eer": "EER",
    "noise_with_text": "Noise that gave text",
    "der": "Diarization error",
}

_DURATIONS = {"under 2 s": (0, 2), "2 to 5 s": (2, 5), "over 5 s": (5, np.inf)}


@dataclass(frozen=True, slots=True)
class Row:
    condition: str
    language: str
    duration: str
    clips: int
    rates: dict[str, Rate]
    owner_scores: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    stranger_scores: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    def to_dict(self) -> dict[str, Any]:
        group = {"condition": self.condition, "language": self.language, "duration": self.duration}
        return {**group, "clips": self.clips, **{k: asdict(v) for k, v in self.rates.items()}}


def evaluate(
    voxken: Voxken,
    clips: Sequence[Clip],
    conditions: Sequence[Condition],
    household: int,
    track: Track,
) -> list[Row]:
    spoken = spoken_clips(clips)
    members = members_of(voxken, clips) if spoken else []
    roster = voxken.inspector().roster()
    households, rows = random_households(members, household), list[Row]()
    for condition in conditions:
        trials = [
            t for c in track(spoken, condition.name) if (t := run_trial(voxken, c, condition))
        ]
        decisions = Decisions()
        for people in households:
            decisions.add(people, filter(has_known_speaker, trials), roster)
        for language, duration, group in _groups(trials, condition):
            pair_rates, *scores = _pairs(group, members, roster, household)
            rates = {**_text_rates(group, condition), **decisions.rates(group), **pair_rates}
            rows.append(
                Row(condition.name, language, duration, len(group), _present(rates), *scores)
            )
    rows += [*_noise_rows(voxken, clips, track), *_conversation_rows(voxken, clips, track)]
    if not rows:
        raise InvalidInput("the manifest has no test, stranger, noise or conversation clips to run")
    return rows


def spoken_clips(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if clip.role in (Role.TEST, Role.STRANGER)]


def has_known_speaker(trial: Trial) -> bool:
    return bool(trial.clip.speaker) or trial.clip.role is Role.STRANGER


def _groups(
    trials: Sequence[Trial], condition: Condition
) -> Iterator[tuple[str, str, list[Trial]]]:
    for language in sorted({trial.language for trial in trials}):
        own = [trial for trial in trials if trial.language == language]
        yield language, "all", own
        for duration, (least, most) in _DURATIONS.items():
            group = [trial for trial in own if least <= trial.seconds < most]
            if 0 < len(group) < len(own) and not condition.cut:
                yield language, duration, group


def _text_rates(trials: Sequence[Trial], condition: Condition) -> dict[str, Rate | None]:
    labelled = [trial for trial in trials if trial.clip.text and not condition.cut]
    tallies = (
        (t.clip.speaker, *errors_and_length(t.clip.text, t.text, t.language)) for t in labelled
    )
    return {unit_of(trials[0].language).lower(): rate(tallies)}


def _pairs(
    trials: Sequence[Trial], members: Sequence[Member], roster: Roster, household: int
) -> tuple[dict[str, Rate | None], Floats, Floats]:
    """One clip against one reference, as speaker verification is usually reported."""
    pairs = []
    for trial in filter(has_known_speaker, trials):
        if voice := trial.voice:
            bar = roster.required(trial.clear_language, voice.seconds, np.zeros(0, "f"), household)
            pairs += [
                (trial.clip.speaker, member.speaker, float(member.reference @ voice.embedding), bar)
                for member in members
                if member.language in ("", trial.language) or member.speaker == trial.clip.speaker
            ]
    own = [(speaker, score, bar) for speaker, claimed, score, bar in pairs if speaker == claimed]
    other = [(speaker, score, bar) for speaker, claimed, score, bar in pairs if speaker != claimed]
    owners, strangers = (np.array([pair[1] for pair in kind], np.float32) for kind in (own, other))
    rates = {
        "far": rate((speaker, score >= bar, 1) for speaker, score, bar in other),
        "frr": rate((speaker, score < bar, 1) for speaker, score, bar in own),
    }
    if own and other:
        equal, weight = equal_error_threshold(owners, strangers), len(own) / len(other)
        rejects = [(speaker, score < equal, 1.0) for speaker, score, _ in own]
        accepts = [(speaker, weight * (score >= equal), weight) for speaker, score, _ in other]
        rates["eer"] = rate([*rejects, *accepts])
    return rates, owners, strangers


def _noise_rows(voxken: Voxken, clips: Sequence[Clip], track: Track) -> Iterator[Row]:
    if noises := [clip for clip in clips if clip.role is Role.NOISE]:
        tallies = [(str(c.path), bool(voxken.turn(c.path).text), 1) for c in track(noises, "noise")]
        yield Row("no speech", "", "all", len(noises), _present({"noise_with_text": rate(tallies)}))


def _conversation_rows(voxken: Voxken, clips: Sequence[Clip], track: Track) -> Iterator[Row]:
    if talks := [clip for clip in clips if clip.role is Role.CONVERSATION]:
        truths = {clip: read_rttm(clip.path.with_suffix(".rttm")) for clip in talks}
        tallies = [
            (str(c.path), *wrong_and_spoken_seconds(truths[c], voxken.transcribe(c.path).activity))
            for c in track(talks, "conversations")
        ]
        yield Row("conversations", "", "all", len(talks), _present({"der": rate(tallies)}))


def _present(rates: dict[str, Rate | None]) -> dict[str, Rate]:
    return {name: found for name, found in rates.items() if found}
