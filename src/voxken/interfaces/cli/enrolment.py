"""`enroll` and `check`."""

import sys
import time
from collections.abc import Iterable
from typing import Annotated

import typer
from typer import Argument, Option

from voxken.core.enrolment import Progress, Rejection, Skipped, Stage
from voxken.core.errors import EnrollmentRejected
from voxken.enrolment.prompts import SENTENCES, advice
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import complain, for_each, meter, show, tell

_METER_WIDTH = 30
_READING_SECONDS = 1.5


def enroll(
    nickname: str,
    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE...]", help="Several, or one long one. None: the microphone."),
    ] = None,
    as_json: o.Json = False,
    replace: Annotated[
        bool, Option("--replace", help="Record this person's voice afresh.")
    ] = False,
    add: Annotated[
        bool, Option("--add", help="Add recordings, even short ones, to this person.")
    ] = False,
    different_person: o.DifferentPerson = False,
    language: Annotated[str | None, Option(help="en or ko, for sentences and advice.")] = None,
    require_sentences: Annotated[
        bool, Option("--require-sentences", help="Check that the shown sentences were read.")
    ] = False,
    challenge: Annotated[
        bool | None, Option(help="Ask for random words. Default: with a microphone.")
    ] = None,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
) -> None:
    """Enrol a voice under a nickname."""
    from voxken.enrolment.enroller import Prompter
    from voxken.settings import language_code, system_language

    if add and replace:
        raise typer.BadParameter("choose one of --add and --replace")
    usual = system_language() if system_language() in SENTENCES else "en"
    code = language_code(language or usual)
    with o.open_voxken(model=model, speaker_model=speaker_model) as voxken:
        try:
            profile = voxken.enroll(
                nickname,
                [o.source_of(file) for file in files] if files else None,
                prompter=Prompter(lambda progress: _prompt(progress, code), _draw_meter),
                replace=replace,
                add=add,
                different_person=different_person,
                language=code,
                require_sentences=require_sentences,
                challenge=challenge,
            )
        except EnrollmentRejected as rejection:
            list_skipped(rejection.skipped, code)
            if as_json:
                fields = {"ok": False, "code": rejection.code, "voice_id": None, "name": nickname}
                skipped = [each.to_dict() for each in rejection.skipped]
                show(True, fields | {"skipped": skipped, "enrolled_as": rejection.enrolled_as}, "")
            way_out = " (--different-person)" * (rejection.code is Rejection.ALREADY_ENROLLED)
            complain(f"{rejection}. {advice(rejection.code, code)}{way_out}")
            raise typer.Exit(1) from None
    list_skipped(profile.skipped, code)
    fields = {"ok": True, "code": None, "voice_id": profile.voice_id, "name": profile.name}
    skipped = [each.to_dict() for each in profile.skipped]
    text = f"Added to {profile.name}." if add else f"Enrolled {profile.name} as {profile.voice_id}."
    show(as_json, fields | {"skipped": skipped, "enrolled_as": None}, text)


def list_skipped(files: Iterable[Skipped], language: str = "en") -> None:
    for each in files:
        tell(f"skipped {each.detail or each.file}: {each.code}. {advice(each.code, language)}")


def check(files: o.Files, as_json: o.Json = False, speaker_model: o.SpeakerModel = None) -> None:
    """Run the enrolment gates on each file, and print what they measured."""
    from voxken.settings import system_language

    def run(file: str) -> bool:
        report = voxken.check(o.source_of(file))
        measures = "".join(f" {name}={value:.3g}" for name, value in report.measures.items())
        show(
            as_json, {"file": file, **report.to_dict()}, f"{file}: {report.code or 'OK'}{measures}"
        )
        if report.detail:
            complain(report.detail)
        elif report.code and not as_json:
            tell(f"  {advice(report.code, system_language() or 'en')}")
        return report.ok

    with o.open_voxken(speaker_model=speaker_model) as voxken:
        for_each(files, run)


def _prompt(progress: Progress, language: str) -> None:
    is_korean = language == "ko"
    if progress.code:
        tries = ("Tries left", "남은 기회")[is_korean]
        tell(f"{progress.code}: {advice(progress.code, language)} ({tries}: {progress.tries_left})")
    if progress.dropped:
        dropped = (
            "Earlier recordings by another voice were dropped",
            "목소리가 다른 앞의 녹음을 뺐습니다",
        )
        tell(f"{dropped[is_korean]}: {progress.dropped}")
    step = f"{progress.accepted + 1}/{progress.needed}"
    asks = (f"{step} Read aloud:", f"{step} 소리 내어 읽어 주세요:")
    if progress.stage is Stage.CHALLENGE:
        asks = ("Last, say these words:", "마지막으로 다음 단어를 말해 주세요:")
    tell(f"\n{asks[is_korean]}\n    {'  '.join(progress.prompt)}")
    if sys.stderr.isatty():
        time.sleep(_READING_SECONDS)


def _draw_meter(rms: float, share_recorded: float) -> None:
    if sys.stderr.isatty():
        line = f"\r    ● {meter(rms, _METER_WIDTH)} {share_recorded:4.0%}"
        print(line, end="\n" if share_recorded == 1 else "", file=sys.stderr, flush=True)
