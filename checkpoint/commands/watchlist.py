"""`checkpoint watchlist`."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from checkpoint.commands.options import DEFAULT_SITE, JsonOption, SiteOption, group, open_site

app = group("Add, import, list and remove the people watched for.")
Anyway = Annotated[bool, typer.Option("--anyway", help="Enrol a face that seems listed under another name.")]


@app.command()
def add(
    name: str,
    photos: list[Path],
    reason: Annotated[str, typer.Option(help="Why this person is listed.")],
    face: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="In a photo of several people, the Nth from the left."),
    ] = None,
    anyway: Anyway = False,
    folder: SiteOption = DEFAULT_SITE,
) -> None:
    """Enrol one person. If any photo is refused, nothing is enrolled."""
    from checkpoint.terminal import counted, describing, note, printable
    from core.faces.methods import load_method
    from core.faces.photos import PhotoError
    from matcher.enrolment import Enrolment
    from matcher.portraits import read_portrait

    site, database = open_site(folder)
    method, portraits = load_method(site.settings.faces), []
    for path in photos:
        try:
            portraits.append(read_portrait(path, method, face))
        except PhotoError as error:
            note(f"Error: {path}: {error}.")
    if len(portraits) < len(photos):
        raise typer.Exit(1)
    enrolled = Enrolment(database, method, describing).enrol(name, reason, portraits, time.time(), anyway=anyway)
    who, photos_added = printable(name.strip()), counted(enrolled.photos_added, "photo")
    if enrolled.is_new:
        print(f"Enrolled {who} as entry {enrolled.entry_id}, with {photos_added}.")
    else:
        print(f"{who} is already entry {enrolled.entry_id}. Added {photos_added} to it; its reason is unchanged.")
    if enrolled.is_new and enrolled.namesakes:
        note("An entry with this name but a different face exists. The two are kept apart.")


@app.command("import")
def import_(
    source: Annotated[Path, typer.Argument(metavar="FOLDER-OR-CSV")],
    reason: Annotated[str, typer.Option(help="Why these people are listed, where a CSV's row does not say.")] = "",
    anyway: Anyway = False,
    folder: SiteOption = DEFAULT_SITE,
) -> None:
    """Enrol many people.

    Give a folder with a folder or a photo for each person, or a CSV file with the columns name and photo.
    Good photos are kept and refused ones are listed. Running it again adds no duplicates.
    """
    from checkpoint.importing import import_and_tell
    from checkpoint.terminal import describing
    from core.faces.methods import load_method
    from matcher.enrolment import Enrolment
    from matcher.roster import read_roster

    site, database = open_site(folder)
    people = read_roster(source)
    if not reason.strip() and not any(person.reason for person in people):
        raise typer.BadParameter("say why these people are listed", param_hint="--reason")
    enrolment = Enrolment(database, load_method(site.settings.faces), describing)
    raise typer.Exit(not import_and_tell(people, enrolment, site.settings.faces, reason, anyway))


@app.command("list")
def list_(as_json: JsonOption = False, folder: SiteOption = DEFAULT_SITE) -> None:
    """Show every entry."""
    from checkpoint.terminal import note, print_json, print_table
    from matcher.entries import list_entries

    with open_site(folder)[1].read() as session:
        entries = list(list_entries(session))
    if as_json:
        for entry in entries:
            added_at = datetime.fromtimestamp(entry.added_at, UTC).isoformat(timespec="seconds")
            print_json(entry._asdict() | {"added_at": added_at})
    elif entries:
        print_table(("id", "name", "photos", "reason"), ((e.id, e.name, e.photos, e.reason) for e in entries))
    else:
        note("The watchlist is empty. Enrol someone with `checkpoint watchlist add`.")


@app.command()
def remove(
    entries: Annotated[list[str], typer.Argument(metavar="ID-OR-NAME...")], folder: SiteOption = DEFAULT_SITE
) -> None:
    """Remove entries with their photos, and cancel their waiting flags."""
    from checkpoint.terminal import printable
    from matcher.entries import find_entry, remove_entry

    database = open_site(folder)[1]
    with database.write() as session:
        names = {entry.id: entry.name for entry in (find_entry(session, each) for each in entries)}
        for entry_id in names:
            remove_entry(session, entry_id, time.time())
    database.scrub()
    for entry_id, name in names.items():
        print(f"Removed entry {entry_id}, {printable(name)}.")
