"""Putting people on the watchlist: no photo twice, namesakes apart, and no face under two names unnoticed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from core import CheckpointError
from core.faces.methods import Method
from core.records.database import Database
from core.records.tables import Entry, Photo, PhotoDescriptor, WalkTest, WatchlistChange
from matcher.portraits import Portrait
from matcher.table import table_for
from matcher.watchlist import Progress, Watchlist

MAX_NAME, MAX_REASON = 200, 2000
# The shares of different people who may be mistaken for a namesake's face, and for any listed face.
NAMESAKE_RATE, DUPLICATE_RATE = 1e-3, 1e-4


class EnrolmentError(CheckpointError):
    """This person was not enrolled."""


@dataclass(frozen=True)
class Enrolled:
    entry_id: int
    is_new: bool
    photos_added: int
    namesakes: int


def check_text(what: str, text: str, limit: int) -> str:
    if not text.strip():
        raise EnrolmentError(f"The {what} is empty")
    if len(text) > limit:
        raise EnrolmentError(f"The {what} is longer than {limit} characters")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise EnrolmentError(f"The {what} is not valid text; rename the file or retype it")
    return text.strip()


class Enrolment:
    def __init__(
        self, database: Database, method: Method, progress: Progress = iter, test: WalkTest | None = None
    ) -> None:
        """With a `test`, those enrolled are its volunteers."""
        self._test_id = test.id if test else None
        self._expires_at = test.ends_at if test else None
        self._database, self._model = database, method.model
        self._watchlist = Watchlist(database, method, keep=True, progress=progress)

    def enrol(
        self,
        name: str,
        reason: str,
        portraits: Sequence[Portrait],
        now: float,
        *,
        entry_id: int | None = None,
        anyway: bool = False,
    ) -> Enrolled:
        """The photos join `entry_id` or an entry with this name and face; failing that, they make a new one.

        A face that is listed under another name is refused, unless `anyway` is set.
        """
        name, reason = check_text("name", name, MAX_NAME), check_text("reason", reason, MAX_REASON)
        self._watchlist.refresh()
        with self._database.write() as session:
            namesakes = list(
                session.scalars(select(Entry.id).where(Entry.name == name, Entry.walk_test_id == self._test_id))
            )
            if entry_id not in namesakes:
                entry_id = self._same_person(namesakes, portraits)
            if is_new := entry_id is None:
                if not anyway:
                    self._refuse_listed_face(session, portraits)
                entry = Entry(
                    name=name, reason=reason, added_at=now, expires_at=self._expires_at, walk_test_id=self._test_id
                )
                if self._test_id is not None:
                    session.get_one(WalkTest, self._test_id).volunteers += 1
                session.add(entry)
                session.flush()
                entry_id = entry.id
            assert entry_id is not None
            added = self._add_photos(session, entry_id, portraits)
        return Enrolled(entry_id, is_new, added, len(namesakes) - (not is_new))

    def known_photos(self) -> dict[tuple[str, str], int]:
        """Entry ids by name and the digest of a photo."""
        query = select(Entry.name, Photo.digest, Entry.id).join(Photo).where(Entry.walk_test_id == self._test_id)
        with self._database.read() as session:
            return {(name, digest): entry_id for name, digest, entry_id in session.execute(query)}

    def _same_person(self, namesakes: list[int], portraits: Sequence[Portrait]) -> int | None:
        if not namesakes:
            return None
        matches = [self._watchlist.index.search(each.vector, among=namesakes) for each in portraits]
        best = max(filter(None, matches), key=lambda match: match.score, default=None)
        alike = table_for(self._model).score(NAMESAKE_RATE, self._watchlist.entries, len(namesakes))
        return best.entry_id if best and best.score > alike else None

    def _refuse_listed_face(self, session: Session, portraits: Sequence[Portrait]) -> None:
        index = self._watchlist.index
        alike = table_for(self._model).score(DUPLICATE_RATE, self._watchlist.entries, index.photos * len(portraits))
        for portrait in portraits:
            match = index.search(portrait.vector)
            if match and match.score > alike and (entry := session.get(Entry, match.entry_id)):
                raise EnrolmentError(
                    f"This face seems to be listed already, as {entry.name!r} (entry {entry.id}). "
                    "If it is someone else, use --anyway"
                )

    def _add_photos(self, session: Session, entry_id: int, portraits: Sequence[Portrait]) -> int:
        known = set(session.scalars(select(Photo.digest).where(Photo.entry_id == entry_id)))
        fresh = {each.digest: each for each in portraits if each.digest not in known}
        for portrait in fresh.values():
            photo = Photo(entry_id=entry_id, digest=portrait.digest, jpeg=portrait.jpeg)
            session.add(photo)
            session.flush()
            vector = np.asarray(portrait.vector, "<f4").tobytes()
            session.add(PhotoDescriptor(photo_id=photo.id, model=self._model, vector=vector))
        if fresh:
            session.add(WatchlistChange(entry_id=entry_id))
        return len(fresh)
