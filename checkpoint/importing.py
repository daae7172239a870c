"""An import as the terminal shows it."""

import time
from collections import Counter
from collections.abc import Sequence

from checkpoint.terminal import counted, note, track
from core.settings import Faces
from matcher.enrolment import Enrolment
from matcher.imports import import_people
from matcher.roster import Person


def import_and_tell(people: Sequence[Person], enrolment: Enrolment, faces: Faces, reason: str, anyway: bool) -> bool:
    """Returns whether nothing was refused. What was done is told after Ctrl-C too."""
    counts: Counter[str] = Counter()
    try:
        for result in track(
            import_people(people, enrolment, faces, reason, time.time(), anyway), "Importing", len(people)
        ):
            for refusal in result.refusals:
                note(f"Refused {refusal}.")
            counts["refused"] += len(result.refusals)
            if result.enrolled:
                counts.update(entries=int(result.enrolled.is_new), photos=result.enrolled.photos_added)
            elif result.entry_id:
                counts["known"] += 1
    finally:
        added = f"{counted(counts['entries'], 'new entry', 'new entries')} and {counted(counts['photos'], 'photo')}"
        print(f"Enrolled {added}; {counts['known']:,} already listed; {counts['refused']:,} refused.")
    return not counts["refused"]
