"""Who is to be imported, from a folder or a CSV file."""

from dataclasses import dataclass
from pathlib import Path

from core import CheckpointError
from core.faces.photos import is_photo
from matcher.sheets import read_sheet, relative_path


@dataclass(frozen=True)
class Person:
    name: str
    photos: tuple[Path, ...]
    origin: str
    """Where the user finds this person in what they gave."""
    reason: str = ""


def read_roster(source: Path) -> list[Person]:
    if not source.exists():
        raise CheckpointError(f"There is no folder or CSV file at {source}")
    people = people_in_folder(source) if source.is_dir() else _people_in_sheet(source)
    if not people:
        raise CheckpointError(f"{source} holds no people: give a folder or a photo for each, or a CSV with rows")
    return people


def people_in_folder(folder: Path) -> list[Person]:
    """Each folder is one person, and so is each loose photo. Their names are the people's."""
    people = []
    for path in sorted(folder.iterdir()):
        if is_photo(path):
            people.append(Person(path.stem, (path,), str(path)))
        elif path.is_dir() and not path.name.startswith((".", "__MACOSX", "@eaDir")):
            people.append(Person(path.name, tuple(sorted(filter(is_photo, path.rglob("*")))), str(path)))
    return people


def _people_in_sheet(sheet: Path) -> list[Person]:
    """A row is one photo. Enrolment joins rows that have the same name and the same face."""
    return [
        Person(
            cells["name"],
            (relative_path(sheet, cells["photo"]),) if cells["photo"] else (),
            f"{sheet}, line {line}",
            cells.get("reason", ""),
        )
        for line, cells in read_sheet(sheet, ["name"], ["photo"])
    ]
