"""The parts of a page that change while it is open, sent as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse
from sqlalchemy.orm import Session

from core.records.status import passage_counts, read_status
from core.records.tables import Flag
from review import accounts, queue
from review.console.context import Console, LoggedIn, TheConsole, Visitor, templates
from review.problems import problems

POLL_S = 0.3

router = APIRouter()


def overview(session: Session, console: Console, visitor: Visitor) -> dict[str, Any]:
    """What surrounds every page."""
    now = time.time()
    status = read_status(session, now)
    return {
        "status": status,
        "problems": [problem.text for problem in problems(session, status, console.site.settings, now)],
        "passages": passage_counts(session, since=now - 24 * 3600),
        "waiting": queue.waiting_for(session, visitor.user),
    }


@router.get("/events", response_class=EventSourceResponse)
async def events(
    console: TheConsole, visitor: LoggedIn, flag: Annotated[int | None, Query(ge=1, le=2**62)] = None
) -> AsyncIterator[dict[str, Any]]:
    sent = None
    while not console.stop.is_set() and (update := await run_in_threadpool(_update, console, visitor, flag)):
        if update != sent:
            yield (sent := update)
        await asyncio.sleep(POLL_S)


def _update(console: Console, visitor: Visitor, flag_id: int | None) -> dict[str, Any] | None:
    """Pieces of HTML by the id of the element that they fill. Nothing once the login has ended."""
    with console.database.read() as session:
        if accounts.logged_in_user(session, visitor.token, time.time()) is None:
            return None
        values = overview(session, console, visitor)
        parts: Any = templates.get_template("parts.html").module
        update = {
            "waiting": values["waiting"],
            "parts": {
                "problems": parts.problems(values["problems"]),
                "summary": parts.summary(values["status"], values["passages"]),
            },
        }
        if flag_id and (flag := session.get(Flag, flag_id)):
            update["state"] = parts.state_of(flag)
            update["parts"]["shots"] = parts.shots(flag)
        return update
