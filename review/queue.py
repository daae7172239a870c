"""Questions that the console asks about flags."""

from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.orm import Session, selectinload

from core.records.tables import Action, Flag, FlagState, User, Verdict


def _awaits(user: User) -> ColumnElement[bool]:
    return and_(Flag.state == FlagState.WAITING, ~Flag.verdicts.any(Verdict.user_id == user.id))


def next_flag(session: Session, user: User) -> Flag | None:
    """The newest: that person is the likeliest to be still within reach."""
    return session.scalar(select(Flag).where(_awaits(user)).order_by(Flag.id.desc()).limit(1))


def waiting_for(session: Session, user: User) -> int:
    return session.scalar(select(func.count()).select_from(Flag).where(_awaits(user))) or 0


def answered_flags(session: Session, user: User, before: int | None, limit: int) -> list[Flag]:
    """Newest first, without those that this user has yet to judge blind."""
    query = select(Flag).where(~_awaits(user)).order_by(Flag.id.desc()).limit(limit)
    query = query.options(selectinload(Flag.entry), selectinload(Flag.shots), selectinload(Flag.action))
    return list(session.scalars(query if before is None else query.where(Flag.id < before)))


def flag_counts(session: Session) -> dict[FlagState, int]:
    rows = session.execute(select(Flag.state, func.count()).group_by(Flag.state))
    return dict.fromkeys(FlagState, 0) | dict(rows.all())


def failing_actions(session: Session, since: float) -> int:
    failing = select(func.count()).where(Action.last_error.is_not(None), Action.created_at >= since)
    return session.scalar(failing) or 0


def unconfirmed_flags(session: Session, since: float, undecided_before: float) -> int:
    """Flags that reviewers rejected, or have left waiting."""
    left = and_(Flag.state == FlagState.WAITING, Flag.raised_at < undecided_before)
    query = select(func.count()).where(Flag.raised_at >= since, or_(Flag.state == FlagState.REJECTED, left))
    return session.scalar(query) or 0
