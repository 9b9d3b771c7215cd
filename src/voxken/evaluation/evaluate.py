"""Error rates on a manifest, by condition, language and duration."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from voxken.app import Voxken
from voxken.core.audio import Floats
from voxken.core.errors import InvalidInput
from voxken.core.names import name_key
from voxken.evaluation.diarization_error import read_rttm, wrong_and_spoken_seconds
from voxken.evaluation.households import Decisions, random_households
from voxken.evaluation.manifest import Clip, Role
from voxken.evaluation.rates import Rate, equal_error_threshold, rate
from voxken.evaluation.text_errors import errors_and_length, unit_of
from voxken.evaluation.trials import Condition, Member, Trial, members_of, roster_of, run_trial
from voxken.speakers.matching import Roster

Track = Callable[[Sequence[Clip], str], Iterable[Clip]]  # shows progress through the clips

HEADINGS = {
    "wer": "WER",
    "cer": "CER",
    "text_wer": "WER of text",
    "text_cer": "CER of text",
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
    by: dict[str, str] = field(default_factory=dict)  # a column of the manifest, and its value
    owner_scores: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    stranger_scores: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    def to_dict(self) -> dict[str, Any]:
        group = {"condition": self.condition, "language": self.language, "duration": self.duration}
        rates = {name: asdict(value) for name, value in self.rates.items()}
        return {**group, **({"by": self.by} if self.by else {}), "clips": self.clips, **rates}


def evaluate(
    voxken: Voxken,
    clips: Sequence[Clip],
    conditions: Sequence[Condition],
    household: int,
    track: Track,
    by: Sequence[str] = (),
) -> list[Row]:
    """`by` names columns of the manifest; each of their values gets rows of its own."""
    by = [column.strip().casefold() for column in by]
    columns = dict.fromkeys(column for clip in clips for column in clip.cells if column)
    if absent := [column for column in by if column not in columns]:
        raise InvalidInput(f"the manifest has no column '{absent[0]}', only {', '.join(columns)}")
    spoken, inspector = spoken_clips(clips), voxken.inspector()
    members = members_of(inspector, clips) if spoken else []
    roster, households = inspector.roster(), random_households(members, household)
    # A named speaker's text leaves out other voices, so each clip is heard in its speaker's home.
    homes = {
        member.speaker: roster_of(people, roster) for people in households for member in people
    }
    rows = list[Row]()
    for condition in conditions:
        ran = (
            run_trial(inspector, clip, condition, homes.get(clip.speaker, roster_of((), roster)))
            for clip in track(spoken, condition.name)
        )
        trials, decisions = [trial for trial in ran if trial], Decisions()
        for people in households:
            decisions.add(people, filter(has_known_speaker, trials), roster)
        for row, group in _groups(trials, condition, by):
            pair_rates, owners, strangers = _pairs(group, members, roster)
            rates = _present(
                {**_text_rates(group, condition), **decisions.rates(group), **pair_rates}
            )
            rows.append(replace(row, rates=rates, owner_scores=owners, stranger_scores=strangers))
    rows += [*_noise_rows(voxken, clips, track), *_conversation_rows(voxken, clips, track)]
    if not rows:
        raise InvalidInput("the manifest has no test, stranger, noise or conversation clips to run")
    return rows


def spoken_clips(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if clip.role in (Role.TEST, Role.STRANGER)]


def has_known_speaker(trial: Trial) -> bool:
    return bool(trial.clip.speaker) or trial.clip.role is Role.STRANGER


def _groups(
    trials: Sequence[Trial], condition: Condition, by: Sequence[str]
) -> Iterator[tuple[Row, list[Trial]]]:
    """Each row, as yet without its rates, and its trials."""
    for language in sorted({trial.group for trial in trials}):
        own = [trial for trial in trials if trial.group == language]
        yield (whole := Row(condition.name, language, "all", len(own), {})), own
        for duration, (least, most) in _DURATIONS.items():
            group = [trial for trial in own if least <= trial.seconds < most]
            if 0 < len(group) < len(own) and not condition.cut:
                yield replace(whole, duration=duration, clips=len(group)), group
        for column in by:
            values: dict[str, list[Trial]] = {}
            for trial in own:
                values.setdefault(name_key(trial.clip.cells.get(column, "")), []).append(trial)
            for _, group in sorted(values.items()):
                value = group[0].clip.cells.get(column, "")
                yield replace(whole, by={column: value}, clips=len(group)), group


def _text_rates(trials: Sequence[Trial], condition: Condition) -> dict[str, Rate | None]:
    labelled = [trial for trial in trials if trial.clip.text and not condition.cut]

    def errors(heard: Callable[[Trial], str]) -> Rate | None:
        return rate(
            (t.clip.speaker, *errors_and_length(t.clip.text, heard(t), t.group)) for t in labelled
        )

    unit = unit_of(trials[0].group).lower()
    return {unit: errors(lambda t: t.every_word), f"text_{unit}": errors(lambda t: t.text)}


def _pairs(
    trials: Sequence[Trial], members: Sequence[Member], roster: Roster
) -> tuple[dict[str, Rate | None], Floats, Floats]:
    """One clip against one reference, as speaker verification is usually reported."""
    pairs: list[tuple[str, str, float, float]] = []
    for trial in filter(has_known_speaker, trials):
        speaker = trial.clip.speaker
        claimed = [m for m in members if m.group in ("", trial.group) or m.speaker == speaker]
        if claimed and trial.voices:
            voice, references = trial.voices[0], np.array([m.reference for m in claimed])
            bars = roster.calibration.bars(voice.embedding, references, voice.seconds, 0, 1)
            scores = (references @ voice.embedding).tolist()
            pairs += [
                (speaker, m.speaker, s, bar)
                for m, s, bar in zip(claimed, scores, bars, strict=True)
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
