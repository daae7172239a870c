"""The only way from a flag to an action: enough different people, all answering "same"."""

import secrets

from sqlalchemy.orm import Session

from core import CheckpointError
from core.records.tables import Action, Answer, Delivery, Flag, FlagState, User, Verdict


class VerdictError(CheckpointError):
    """The verdict was not recorded."""


def give_verdict(session: Session, flag_id: int, user: User, answer: Answer, now: float) -> Flag:
    """Call it in a write transaction, so that two reviewers at once take turns."""
    flag = session.get(Flag, flag_id, with_for_update=True)
    if flag is None:
        raise VerdictError(f"There is no flag {flag_id}")
    if any(verdict.user_id == user.id for verdict in flag.verdicts):
        raise VerdictError("You have already answered this flag. It needs a different person")
    if flag.state is not FlagState.WAITING:
        raise VerdictError(f"This flag was already {flag.state}, so your answer was not needed")
    flag.verdicts.append(Verdict(user_id=user.id, answer=answer, given_at=now))
    if answer is not Answer.SAME:
        flag.state, flag.decided_at = FlagState.REJECTED, now
    elif len(flag.verdicts) >= flag.verdicts_required:
        flag.state, flag.decided_at = FlagState.CONFIRMED, now
        action_id = f"act_{secrets.token_hex(12)}"
        session.add(Action(id=action_id, flag=flag, created_at=now, next_attempt_at=now, delivery=Delivery.PENDING))
    return flag
