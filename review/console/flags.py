"""Reviewing flags, and looking back at them."""

import time
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Path, Query, Response
from fastapi.responses import RedirectResponse
from prometheus_client import Counter
from sqlalchemy import select

from core.records.tables import Answer, Flag, FlagShot, FlagState, Photo
from review import gate, queue
from review.console.context import LoggedIn, Posting, TheConsole, page
from review.console.live import overview

PAGE_SIZE = 50
MAX_ID = 2**62

router = APIRouter()
Id = Annotated[int, Path(ge=1, le=MAX_ID)]
VERDICTS = Counter("checkpoint_verdicts", "Verdicts given", ["answer"])


@router.get("/")
def review_next(console: TheConsole, visitor: LoggedIn) -> Response:
    with console.database.read() as session:
        flag = queue.next_flag(session, visitor.user)
        return page("review.html", visitor, flag=flag, **overview(session, console, visitor))


@router.get("/flags")
def history(
    console: TheConsole, visitor: LoggedIn, before: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None
) -> Response:
    with console.database.read() as session:
        flags = queue.answered_flags(session, visitor.user, before, PAGE_SIZE)
        more = len(flags) == PAGE_SIZE
        return page("history.html", visitor, flags=flags, more=more, **overview(session, console, visitor))


@router.get("/flags/{flag_id}")
def show_flag(console: TheConsole, visitor: LoggedIn, flag_id: Id) -> Response:
    with console.database.read() as session:
        if (flag := session.get(Flag, flag_id)) is None:
            raise HTTPException(404, f"There is no flag {flag_id}")
        answered = any(verdict.user_id == visitor.user.id for verdict in flag.verdicts)
        blind = flag.state is FlagState.WAITING and not answered
        template = "review.html" if blind else "result.html"
        return page(template, visitor, flag=flag, **overview(session, console, visitor))


@router.post("/flags/{flag_id}/verdict")
def give_verdict(console: TheConsole, visitor: Posting, flag_id: Id, answer: Annotated[Answer, Form()]) -> Response:
    with console.database.write() as session:
        flag = gate.give_verdict(session, flag_id, visitor.user, answer, time.time())
    VERDICTS.labels(answer).inc()
    if flag.state is FlagState.CONFIRMED:
        console.on_confirmed()
    return RedirectResponse(f"/flags/{flag_id}", 303)


@router.get("/shots/{shot_id}.jpg")
def shot(console: TheConsole, _: LoggedIn, shot_id: Id) -> Response:
    with console.database.read() as session:
        return _jpeg(session.scalar(select(FlagShot.jpeg).where(FlagShot.id == shot_id)))


@router.get("/photos/{photo_id}.jpg")
def photo(console: TheConsole, _: LoggedIn, photo_id: Id) -> Response:
    with console.database.read() as session:
        return _jpeg(session.scalar(select(Photo.jpeg).where(Photo.id == photo_id)))


def _jpeg(data: bytes | None) -> Response:
    if data is None:
        raise HTTPException(404, "There is no such image")
    return Response(data, media_type="image/jpeg")
