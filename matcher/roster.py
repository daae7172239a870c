"""Who is to be imported, from a folder or a CSV file."""

from dataclasses import dataclass, replace
from pathlib import Path

from core import CheckpointError
from core.faces.photos import is_photo
from core.records.dates import parse_expiry
from matcher.sheets import read_sheet, relative_path


@dataclass(frozen=True)
class Person:
    name: str
    photos: tuple[Path, ...]
    origin: str
    """Where the user finds this person in what they gave."""
    reason: str = ""
    instruction: str = ""
    external_id: str = ""
    expires_at: float | None = None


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
    """A row is one photo. Rows with one `id` are one person; without, enrolment goes by name and face."""
    people: dict[object, Person] = {}
    for line, cells in read_sheet(sheet, ["name"], ["photo"]):
        origin = f"{sheet}, line {line}"
        try:
            expires_at = parse_expiry(cells.get("expires", ""))
        except CheckpointError as error:
            raise CheckpointError(f"{origin}: {error}") from None
        photos = (relative_path(sheet, cells["photo"]),) if cells["photo"] else ()
        texts = (cells.get(column, "") for column in ("reason", "instruction", "id"))
        person = Person(cells["name"], photos, origin, *texts, expires_at=expires_at)  # type: ignore[misc, arg-type]
        key = person.external_id or line
        people[key] = _joined(people[key], person) if key in people else person
    return list(people.values())


def _joined(first: Person, later: Person) -> Person:
    details = {}
    for field in ("name", "reason", "instruction", "expires_at"):
        before, now = getattr(first, field), getattr(later, field)
        if before and now and before != now:
            what = field.removesuffix("_at")
            raise CheckpointError(
                f"{later.origin}: an earlier row has the id {later.external_id!r} and another {what!r}"
            )
        details[field] = before or now
    return replace(first, photos=first.photos + later.photos, **details)
