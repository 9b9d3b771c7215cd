"""`profiles ...`"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from voxken.core.errors import EnrollmentRejected, InvalidInput, ProfileNotFound
from voxken.core.profile import Profile
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import for_each, print_table, show, tell
from voxken.interfaces.cli.enrolment import list_skipped

app = typer.Typer(help="List, change, forget and move enrolled people.", no_args_is_help=True)

_Pairs = list[str] | None


@app.command("list")
def list_profiles(as_json: o.Json = False) -> None:
    """List everyone enrolled."""
    with o.open_voxken() as voxken:
        profiles = voxken.profiles.list()
    if as_json:
        for profile in profiles:
            show(True, profile.to_dict(), "")
    elif profiles:
        rows = [(p.voice_id, p.name, _spoken_names(p)) for p in profiles]
        print_table(("Voice ID", "Name", "Spoken as"), rows)
    else:
        tell("Nobody is enrolled. Start with `voxken enroll NICKNAME`.")


@app.command()
def rename(person: o.Person, name: str, as_json: o.Json = False) -> None:
    """Give someone a new name. Spoken names follow it, unless they were set by hand."""
    with o.open_voxken() as voxken:
        profile = voxken.profiles.rename(person, name)
    spoken = f" (spoken as {names})" if (names := _spoken_names(profile)) else ""
    show(as_json, profile.to_dict(), f"{profile.voice_id} is now {profile.name}{spoken}.")


@app.command()
def update(
    person: o.Person,
    spoken: Annotated[
        _Pairs, Option(metavar="LANGUAGE=NAME", help="Empty: omit it in speech.")
    ] = None,
    attribute: Annotated[_Pairs, Option(metavar="KEY=TEXT", help="Empty: remove it.")] = None,
    as_json: o.Json = False,
) -> None:
    """Set how a name is spoken, or attributes that come back with each turn."""
    spoken_names, attributes = _mapping(spoken), _mapping(attribute)
    with o.open_voxken() as voxken:
        profile = voxken.profiles.update(person, spoken_names=spoken_names, attributes=attributes)
    show(as_json, profile.to_dict(), f"Updated {profile.name}.")


@app.command()
def forget(
    person: o.Person,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: o.Json = False,
) -> None:
    """Erase someone's profile and recordings for good."""
    with o.open_voxken() as voxken:
        profile = voxken.profiles.get(person)
        if not yes and not sys.stdin.isatty():
            raise InvalidInput("forgetting cannot be undone; confirm it with --yes")
        if not yes:
            typer.confirm(f"Forget {profile.name} for good?", abort=True, err=True)
        voxken.profiles.forget(profile.voice_id)
    show(as_json, {"voice_id": profile.voice_id, "name": profile.name}, f"Forgot {profile.name}.")


@app.command()
def export(
    folder: Path,
    people: Annotated[
        _Pairs, Argument(metavar="[NAME_OR_ID...]", help="Default: everyone.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Write profiles, with their recordings, to FOLDER/VOICE_ID/."""

    def run(person: str) -> None:
        written = voxken.profiles.export(person, folder)
        show(as_json, {"voice_id": written.name, "folder": str(written)}, str(written))

    with o.open_voxken() as voxken:
        if not people and voxken.store.find(str(folder)):
            raise typer.BadParameter(f"'{folder}' is a person; the folder comes first")
        everyone = [profile.voice_id for profile in voxken.profiles.list()]
        for_each(people or everyone, run, InvalidInput, ProfileNotFound)


@app.command("import")
def import_profiles(
    folder: Path,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite people already enrolled.")
    ] = False,
    different_person: o.DifferentPerson = False,
    as_json: o.Json = False,
) -> None:
    """Read exported profiles, or folders that hold only one person's recordings."""
    from voxken.store.exchange import export_folders

    def run(export: Path) -> None:
        try:
            profile = voxken.profiles.import_(
                export, replace=replace, different_person=different_person
            )
        except (InvalidInput, EnrollmentRejected) as error:
            list_skipped(error.skipped if isinstance(error, EnrollmentRejected) else ())
            raise InvalidInput(f"{export}: {error}") from error
        list_skipped(profile.skipped)
        show(as_json, profile.to_dict(), f"Imported {profile.name} as {profile.voice_id}.")

    with o.open_voxken() as voxken:
        for_each(export_folders(folder), run, InvalidInput)


def _spoken_names(profile: Profile) -> str:
    return ", ".join(f"{code}: {name}" for code, name in profile.spoken_names.items() if name)


def _mapping(pairs: _Pairs) -> dict[str, str | None]:
    if wrong := [pair for pair in pairs or () if "=" not in pair]:
        raise typer.BadParameter(f"{wrong[0]!r} is not of the form KEY=VALUE")
    return {key: value or None for key, value in (pair.split("=", 1) for pair in pairs or ())}
