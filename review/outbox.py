"""Which actions are due, what is sent for each, and what became of it."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from core.records.tables import Action, Delivery

MAX_RETRY_GAP_S = 30


def due_actions(session: Session, now: float) -> list[str]:
    due = select(Action.id).where(Action.delivery == Delivery.PENDING, Action.next_attempt_at <= now)
    return list(session.scalars(due.order_by(Action.next_attempt_at)))


def claim(session: Session, action_id: str, now: float, stale_after_s: float, lease_s: float) -> dict[str, Any] | None:
    """The payload, if it should be sent now. Should the sender die, the action falls due after the lease."""
    action = session.get_one(Action, action_id, with_for_update=True)
    if action.delivery is not Delivery.PENDING or action.next_attempt_at > now:
        return None
    flag = action.flag
    if flag.entry is None:
        action.delivery, action.last_error = Delivery.UNDELIVERED, "the entry was removed first"
        return None
    if now - action.created_at > stale_after_s:  # the person is long gone, and someone else is there now
        action.delivery, action.last_error = (
            Delivery.UNDELIVERED,
            action.last_error or "it grew too old to send",
        )
        return None
    action.attempts += 1
    action.next_attempt_at = now + lease_s
    return {
        "type": "action.confirmed",
        "timestamp": _iso(action.created_at),
        "data": {
            "id": action.id,
            "flag": flag.id,
            "entry": {"id": flag.entry.id, "name": flag.entry.name, "reason": flag.entry.reason},
            "camera": flag.camera,
            "seen_at": _iso(flag.seen_at),
            "confirmed_by": [verdict.user.name for verdict in flag.verdicts],
        },
    }


def record_attempt(session: Session, action_id: str, error: str | None, now: float) -> None:
    action = session.get_one(Action, action_id)
    action.last_error = error
    if error is None:
        action.delivery = Delivery.DELIVERED
    else:
        action.next_attempt_at = now + min(2 ** min(action.attempts - 1, 10), MAX_RETRY_GAP_S)


def keep_in_console(session: Session, action_id: str) -> None:
    """For a site with no webhook. One that is set later must not receive old actions."""
    session.get_one(Action, action_id).delivery = Delivery.CONSOLE_ONLY


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
