"""The watchlist's entries as records. Listing and removing them needs no model."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from core import CheckpointError
from core.records.tables import Entry, Flag, FlagState, Photo, WatchlistChange


class Listed(NamedTuple):
    id: int
    name: str
    reason: str
    added_at: float
    photos: int


def list_entries(session: Session) -> Iterator[Listed]:
    photos = select(func.count()).where(Photo.entry_id == Entry.id).scalar_subquery()
    query = select(Entry.id, Entry.name, Entry.reason, Entry.added_at, photos).order_by(Entry.id)
    return map(Listed._make, session.connection().execute(query))


def find_entry(session: Session, id_or_name: str) -> Entry:
    found = list(session.scalars(select(Entry).where(Entry.name == id_or_name)))
    number = id_or_name.removeprefix("#")
    if number.isdecimal() and len(number) < 18 and (entry := session.get(Entry, int(number))):
        found = [entry] if number != id_or_name or entry in found else [entry, *found]
    if not found:
        raise CheckpointError(f"No entry has the id or name {id_or_name!r}. See `checkpoint watchlist list`")
    if len(found) > 1:
        ids = ", ".join(f"'#{entry.id}'" for entry in found)
        raise CheckpointError(f"{id_or_name!r} could mean {len(found)} entries. Give one of these ids: {ids}")
    return found[0]


def remove_entry(session: Session, entry_id: int, now: float) -> None:
    """Its photos go with it, and its waiting flags are cancelled."""
    waiting = update(Flag).where(Flag.entry_id == entry_id, Flag.state == FlagState.WAITING)
    session.execute(waiting.values(state=FlagState.CANCELLED, decided_at=now))
    session.execute(delete(Entry).where(Entry.id == entry_id))
    session.add(WatchlistChange(entry_id=entry_id))


def remove_expired(session: Session, now: float) -> int:
    expired = session.scalars(select(Entry.id).where(Entry.expires_at <= now)).all()
    for entry_id in expired:
        remove_entry(session, entry_id, now)
    return len(expired)
