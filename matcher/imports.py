"""Enrolling many people. Each is stored as they are done, so an import can be stopped and run again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.faces.methods import Method
from core.faces.photos import PhotoError
from core.faces.pool import on_all_cores
from core.settings import Faces
from matcher.enrolment import Enrolled, Enrolment, EnrolmentError
from matcher.portraits import Portrait, digest_of, read_portrait
from matcher.roster import Person


@dataclass
class Imported:
    person: Person
    portraits: list[Portrait] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    entry_id: int | None = None
    """The entry that already had one of these photos."""
    enrolled: Enrolled | None = None


def import_people(
    people: Sequence[Person],
    enrolment: Enrolment,
    faces: Faces,
    reason: str,
    now: float,
    anyway: bool = False,
) -> Iterator[Imported]:
    known = enrolment.known_photos()

    def examine(person: Person, method: Method) -> Imported:
        result = Imported(person, refusals=[] if person.photos else [f"{person.origin}: there is no photo"])
        for path in person.photos:
            try:
                if entry_id := known.get((person.name.strip(), digest_of(path))):
                    result.entry_id = entry_id
                else:
                    result.portraits.append(read_portrait(path, method))
            except PhotoError as error:
                result.refusals.append(f"{path}: {error}")
        return result

    for result in on_all_cores(examine, people, faces):
        person = result.person
        if result.portraits:
            try:
                result.enrolled = enrolment.enrol(
                    person.name,
                    person.reason or reason,
                    result.portraits,
                    now,
                    entry_id=result.entry_id,
                    anyway=anyway,
                )
            except EnrolmentError as error:
                result.refusals.append(f"{person.origin}: {error}")
        yield result
